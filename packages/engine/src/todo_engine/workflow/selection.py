"""The items that a schedule or a forecast is for."""

from datetime import date
from typing import Annotated, Any, NamedTuple

from todo_engine.domain.errors import InvalidError
from todo_engine.domain.items import LIVE, Item, subtree
from todo_engine.domain.planning import MilestoneRecord, ReleaseRecord, SprintRecord
from todo_engine.domain.query import Condition, equal, one_of
from todo_engine.domain.values import Name
from todo_engine.runtime.definition import ReadCall
from todo_engine.runtime.work import Work
from todo_engine.workflow import plain_names


class Subject(ReadCall, total=False):
    id: Annotated[Name | None, "An epic or other item, with all below it. By default the scope."]
    milestone: Name | None
    release: Name | None
    sprint: Name | None
    project: Name | None


class Selection(NamedTuple):
    label: str
    project: int
    where: list[Condition]
    is_whole_project: bool = False
    is_item: bool = False
    due_date: date | None = None


def select(work: Work, subject: Subject) -> Selection:
    named = [name for name in ("id", "milestone", "release", "sprint") if subject.get(name)]
    if len(named) > 1:
        raise InvalidError(f"Both {named[0]} and {named[1]} are given.", "Give one of them.")
    key = subject.get("project")
    for kind in (MilestoneRecord, ReleaseRecord, SprintRecord):
        if name := subject.get(kind.KIND):
            plan = (
                plain_names.find_in_project(work, kind, str(name), work.project(key).pk)
                if key
                else plain_names.find(work, kind, str(name), or_elsewhere=True)
            )
            assert plan.project is not None
            due_date = plan.end_date if isinstance(plan, SprintRecord) else getattr(plan, "due_date", None)
            return Selection(plan.label, plan.project, [equal(kind.KIND, plan.pk), LIVE], due_date=due_date)
    project = work.project(key) if key else None
    if item_id := subject.get("id"):
        return _item_selection(work.item(item_id))
    if work.focus.item and not project:
        return _item_selection(work.focus.item)
    project = project or work.project(None)
    return Selection(project.key, project.pk, [equal("project", project.pk), LIVE], is_whole_project=True)


def _item_selection(item: Item) -> Selection:
    return Selection(item.key, item.project, [subtree(item), LIVE], is_item=True, due_date=item.due_date)


def values_with_descendants(work: Work, selection: Selection, *fields: str) -> list[tuple[Any, ...]]:
    """A milestone that holds a story is not done before the story's tasks are, wherever those are put."""
    found: dict[int, tuple[Any, ...]] = {}
    where = selection.where
    while where:
        rows = work.ledger.store.values(Item, ("pk", "child_count", *fields), *where)
        parents = [row[0] for row in rows if row[1] and row[0] not in found and not selection.is_item]
        found.update((row[0], row[2:]) for row in rows)
        where = [one_of("parent", parents), LIVE] if parents else []
    return list(found.values())
