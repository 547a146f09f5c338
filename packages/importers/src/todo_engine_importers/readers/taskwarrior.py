"""What Taskwarrior's `task export` writes."""

from collections.abc import Iterable

from todo_engine import Source, Status
from todo_engine_importers.drafts import Draft, as_comment, as_text
from todo_engine_importers.json_records import JsonObject
from todo_engine_importers.vocabulary import plain

# A recurring task is only the pattern for others, which are in the file too.
_STATUSES: dict[str, Status] = {"waiting": "todo", "recurring": "backlog"}


def recognises(record: JsonObject) -> bool:
    return "description" in record and "title" not in record and ("uuid" in record or "entry" in record)


def read(records: Iterable[JsonObject]) -> Source:
    source = Source(format="taskwarrior")
    for record in records:
        draft = Draft(record, record.pop("uuid", None), record.pop("description", ""), source.warnings)
        if record.get("status") == "deleted":
            source.skipped.append(f"{draft.name}: It was deleted.")
            continue
        item = draft.item
        # These two change from one export to the next although the task does not.
        record.pop("id", None)
        record.pop("urgency", None)
        item.created_at, item.updated_at = draft.time("entry"), draft.time("modified")
        item.started_at, item.finished_at = draft.time("start"), draft.time("end")
        name = draft.text("status")
        draft.status("active" if plain(name) == "pending" and item.started_at else name, _STATUSES)
        draft.priority("priority")
        draft.add("labels", draft.names("tags"))
        for field, key in (("due_date", "due"), ("start_date", "scheduled"), ("defer_until", "wait")):
            # It keeps a day as the local midnight, and exports that in UTC.
            draft.day(field, key, is_local=True)
        item.project = as_text(record.get("project")).partition(".")[0] or None
        item.depends_on = tuple(draft.names("depends"))
        item.comments = tuple(
            as_comment(each.get("description"), None, each.get("entry"))
            for each in draft.several("annotations")
        )
        source.items.append(draft.finish())
    return source
