"""From the fields of a call to the values of an item, with each name resolved in the item's project."""

from collections.abc import Mapping
from typing import Any

from todo_engine.domain.errors import ConflictError, InvalidError, choices_hint, quoted
from todo_engine.domain.items import Item
from todo_engine.domain.list_edits import edited_lists
from todo_engine.domain.members import name_key
from todo_engine.domain.planning import (
    DocumentRecord,
    MilestoneRecord,
    PlainRecord,
    ReleaseRecord,
    SprintRecord,
)
from todo_engine.domain.projects import ProjectRecord, Stage
from todo_engine.domain.records import evolve
from todo_engine.domain.values import FINISHED, LIST_LIMIT
from todo_engine.runtime.work import Work
from todo_engine.workflow.plain_names import find_in_project

# Fields that are stored as they are given.
PLAIN_FIELDS = (
    *("title", "description", "type", "level", "priority", "points", "estimate_hours"),
    *("start_date", "due_date", "defer_until", "order"),
)


def edited(work: Work, item: Item, fields: Mapping[str, Any], *, is_history: bool = False) -> Item:
    """All but the status, the stage and the item's place in the graph."""
    values = {name: fields[name] for name in PLAIN_FIELDS if name in fields} | edited_lists(item, fields)
    if "assignee" in fields:
        values["assignee"] = work.member_or_none(fields["assignee"])
    for kind in (SprintRecord, MilestoneRecord, ReleaseRecord):
        if kind.ITEM_FIELD in fields:
            name = fields[kind.ITEM_FIELD]
            found = None if is_none(name) else _found(work, kind, name, item.project)
            values[kind.ITEM_FIELD] = found.pk if found else None
            joins_open = (
                found and found.pk != item.sprint and fields.get("status", item.status) not in FINISHED
            )
            if (
                joins_open
                and not is_history
                and isinstance(found, SprintRecord)
                and found.status == "completed"
            ):
                raise ConflictError(
                    f"The sprint {quoted(found.name)} is completed.", "Put open work in another."
                )
    if not {"documents", "add_documents", "remove_documents"}.isdisjoint(fields):
        values["documents"] = _documents(work, item, fields)
    return evolve(item, **values)


def _found(work: Work, kind: type[PlainRecord], name: str, project: int) -> PlainRecord:
    key = (kind, name, project, work.ledger.enterprise.roster_token)
    if key not in work.found_names:
        work.found_names[key] = find_in_project(work, kind, name, project)
    found: PlainRecord = work.found_names[key]
    return found


def _documents(work: Work, item: Item, fields: Mapping[str, Any]) -> tuple[int, ...]:
    # A project's document can take the title of the enterprise's after the item has cited that one.
    labels = work.roster.labels(DocumentRecord, item.documents)
    cited = {name_key(title): pk for pk, (title, _) in labels.items()}

    def named(field: str) -> list[int]:
        return [
            cited.get(name_key(name)) or _found(work, DocumentRecord, name, item.project).pk
            for name in fields.get(field, ())
        ]

    removed = set(named("remove_documents"))
    kept = [
        pk for pk in (named("documents") if "documents" in fields else item.documents) if pk not in removed
    ]
    documents = tuple(dict.fromkeys([*kept, *named("add_documents")]))
    LIST_LIMIT.check("documents", len(documents))
    return documents


def with_stage(project: ProjectRecord, item: Item | None, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """`fields`, with the stage in the project's spelling and the status that it stands for."""
    if "stage" not in fields:
        return fields
    if is_none(fields["stage"]):
        return {**fields, "stage": None}
    stage = find_stage(project.stages, fields["stage"])
    if fields.get("status", stage.status) != stage.status:
        raise InvalidError(
            f"The stage {quoted(stage.name)} has the status {stage.status}.", "Leave status out."
        )
    # Going from one stage of a status to the next is not a new claim. Naming the stage that it is in is
    # one, as naming its status is, or two workers who race to a stage would both seem to win.
    moves = item is None or item.status != stage.status or item.stage == stage.name
    return {**fields, "stage": stage.name, **({"status": stage.status} if moves else {})}


def find_stage(stages: tuple[Stage, ...], name: str) -> Stage:
    for stage in stages:
        if name_key(stage.name) == name_key(name):
            return stage
    hint = choices_hint((each.name for each in stages), name) if stages else "Set stages with project_update."
    raise InvalidError(f"There is no stage {quoted(name)}.", hint)


def is_none(name: str | None) -> bool:
    return name is None or name_key(name) == "none"
