"""Task Master's tasks.json, with tags or from before them."""

from collections.abc import Iterable, Iterator

from todo_engine import Source
from todo_engine_importers.dates import read_time
from todo_engine_importers.drafts import Draft, as_list, as_text
from todo_engine_importers.files import check_count
from todo_engine_importers.json_records import JsonObject

_DEFAULT_TAG = "master"
_SECTIONS = {"details": "Details", "testStrategy": "Test strategy"}


def recognises(record: JsonObject) -> bool:
    return bool(_tags(record))


def _tags(document: JsonObject) -> dict[str, JsonObject]:
    return {
        tag: content
        for tag, content in ((_DEFAULT_TAG, document), *document.items())
        if isinstance(content, dict) and isinstance(content.get("tasks"), list)
    }


def read(records: Iterable[JsonObject]) -> Source:
    source = Source(format="taskmaster")
    tags = [each for document in records for each in _tags(document).items()]
    check_count(_nested(task for _, content in tags for task in content["tasks"]))
    for tag, content in tags:
        start = len(source.items)
        _add(source, content["tasks"], "" if tag == _DEFAULT_TAG else f"{tag}:", None)
        for item in source.items[start:]:
            item.project = tag if len(tags) > 1 else None
            if tag != _DEFAULT_TAG:
                item.fields.setdefault("labels", []).append(tag)
        about = content.get("metadata") or {}
        times = (read_time(as_text(about.get(key))) for key in ("updated", "lastModified"))
        source.saved_at = max(filter(None, (source.saved_at, *times)), default=None)
    return source


def _nested(tasks: Iterable[JsonObject]) -> Iterator[JsonObject]:
    for task in tasks:
        yield task
        yield from _nested(_subtasks(task))


def _subtasks(task: JsonObject) -> list[JsonObject]:
    """People and agents who edit the file often write a subtask as just its title."""
    return [{"title": each} if isinstance(each, str) else each for each in as_list(task.get("subtasks"))]


def _add(source: Source, tasks: list[JsonObject], prefix: str, parent: str | None) -> None:
    """Every tag counts from 1, so ids outside the default one start with `prefix`."""
    given = [as_text(task.pop("id", number)) for number, task in enumerate(tasks, 1)]
    siblings = {id: _full_id(id, parent) for id in given}
    if parent is not None:
        siblings = {full[len(parent) + 1 :]: full for full in siblings.values()} | siblings
    for id, task in zip(given, tasks, strict=True):
        draft = Draft(task, prefix + siblings[id], task.pop("title", ""), source.warnings)
        item = draft.item
        item.parent = parent and prefix + parent
        # A bare number means a sibling if there is one, and else a top-level task.
        others = (
            other if siblings.get(other) == siblings[id] else siblings.get(other, other)
            for other in draft.names("dependencies")
        )
        item.depends_on = tuple(prefix + other for other in others)
        draft.describe("description", _SECTIONS)
        draft.criteria(draft.text("acceptanceCriteria"))
        draft.status(draft.text("status"))
        draft.priority("priority")
        draft.add("labels", draft.names("tags") + draft.names("labels"))
        item.assignee = draft.person("assignee")
        item.created_at, item.updated_at = draft.time("createdAt"), draft.time("updatedAt")
        item.finished_at = draft.time("completedAt")
        draft.day("due_date", "dueDate")
        for key in ("parentTaskId", "parentId", "parentTask", "isSubtask"):
            task.pop(key, None)
        subtasks = _subtasks(task)
        task.pop("subtasks", None)
        source.items.append(draft.finish())
        if subtasks:
            _add(source, subtasks, prefix, siblings[id])


def _full_id(id: str, parent: str | None) -> str:
    """Subtask 1 of task 42 is written as 1, as 42.1 or as "42-1"."""
    if parent is None:
        return id
    return f"{parent}.{id[len(parent) + 1 :] if id.startswith((f'{parent}.', f'{parent}-')) else id}"
