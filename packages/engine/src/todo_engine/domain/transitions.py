"""What a change of status needs, and what it does to the parent."""

from datetime import datetime

from todo_engine.domain.items import Item
from todo_engine.domain.records import evolve
from todo_engine.domain.values import FINISHED, NOT_STARTED, Status


def with_status(item: Item, status: Status, now: datetime) -> Item:
    started_at = item.started_at or (now if has_started(status) else None)
    stage = item.stage if status == item.status else None
    finished_at = now if status in FINISHED else None
    return evolve(item, status=status, stage=stage, started_at=started_at, finished_at=finished_at)


def has_started(status: Status) -> bool:
    return status not in NOT_STARTED and status != "cancelled"


def needs_unblocking(before: Status | None, after: Status) -> bool:
    """Work that got blocked while under way may still go to review; nothing else goes forward."""
    return has_started(after) and not (after == "in_review" and before in ("in_progress", "done"))


def unchecked_criteria(item: Item) -> list[tuple[int, str]]:
    return [(n, each.text) for n, each in enumerate(item.acceptance_criteria, 1) if not each.checked]


def rolled_up(parent: Item, before: Status | None, after: Status) -> Status:
    """The status of a work-level parent once a child has gone from `before` to `after`.

    `before` is None for a child that has just come under it, which never finishes the parent.
    """
    if parent.status == "cancelled":
        return parent.status
    was_open = before is not None and before not in FINISHED
    if after not in FINISHED and not was_open and parent.status in ("done", "in_review"):
        return "in_progress"
    finishes = (was_open and after in FINISHED) or (before, after) == ("cancelled", "done")
    if finishes and not parent.open_children and parent.done_children and parent.status != "done":
        return "in_review" if parent.blocked or unchecked_criteria(parent) else "done"
    if has_started(after) and parent.status in NOT_STARTED:
        return "in_progress"
    return parent.status
