"""Counters that each write keeps true, because counting a million items on read is too slow."""

from collections.abc import Iterator
from datetime import date

from attrs import frozen

from todo_engine.domain.items import Item
from todo_engine.domain.records import Record
from todo_engine.domain.values import ItemType, Level, Priority, Status

# The fields of an item by whose value it is also counted.
FACETS = ("assignee", "sprint", "milestone", "release")
WHOLE_PROJECT = "project"
CITING = "documents"
_COUNTED = (*FACETS, CITING, "project", "status", "priority", "level", "type", "blocked", "points")


@frozen(slots=False, kw_only=True)
class Tally(Record):
    """How many live items of one sort have `owner` as their project, assignee, sprint or other facet."""

    KIND = "tally"
    SUMMED = ("amount", "points")

    facet: str
    project: int
    owner: int
    status: Status
    priority: Priority
    level: Level
    type: ItemType
    blocked: bool
    amount: int
    points: float = 0


@frozen(slots=False, kw_only=True)
class Flow(Record):
    """A day of the journal in sum: how many more of a project's or sprint's items had a status at its end."""

    KIND = "flow"
    SUMMED = ("amount", "points", "completed")

    owner: int
    day: date
    status: Status
    amount: int = 0
    points: float = 0
    # The tasks that were completed on that day, and are still done.
    completed: int = 0


def count_changes(old: Item | None, new: Item, today: date) -> Iterator[Tally | Flow]:
    """What to add to the counters when `old` becomes `new`."""
    if old is not None and old.live == new.live and old.finished_at == new.finished_at:
        before, after = vars(old), vars(new)
        if all(before[name] == after[name] for name in _COUNTED):
            return
    for item, step in ((old, -1), (new, 1)):
        if item is not None and item.live:
            yield from _counts(item, step, today)


def counted_as(item: Item) -> tuple[object, ...]:
    """Live items that agree in this, and in the day that they were finished, add to the same counters."""
    return tuple(map(vars(item).__getitem__, _COUNTED))


def _counts(item: Item, step: int, today: date) -> Iterator[Tally | Flow]:
    points = step * (item.points or 0)
    owners = [(facet, getattr(item, facet)) for facet in (WHOLE_PROJECT, *FACETS)]
    for facet, owner in (*owners, *((CITING, document) for document in item.documents)):
        if owner is not None:
            yield Tally(
                facet=facet,
                project=item.project,
                owner=owner,
                status=item.status,
                priority=item.priority,
                level=item.level,
                type=item.type,
                blocked=item.blocked,
                amount=step,
                points=points,
            )
    for owner in filter(None, (item.project, item.sprint)):
        yield Flow(owner=owner, day=today, status=item.status, amount=step, points=points)
    if item.status == "done" and item.level == "task" and item.finished_at:
        yield Flow(owner=item.project, day=item.finished_at.date(), status="done", completed=step)
