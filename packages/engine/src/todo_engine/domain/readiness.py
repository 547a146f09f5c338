"""Which items are blocked, which tasks are ready, and which comes first."""

from collections.abc import Collection
from datetime import date, datetime

from todo_engine.domain.claims import has_lapsed
from todo_engine.domain.items import Item
from todo_engine.domain.query import AllOf, AnyOf, Compare, Condition, Not, equal, one_of
from todo_engine.domain.records import evolve
from todo_engine.domain.values import Priority, most_urgent

WORKING_ORDER = ("urgency", "due_rank", "-waiters", "order", "pk")


def handed_down(parent: Item | None) -> tuple[str, bool, bool, date | None, Priority]:
    """What the children of `parent` inherit: its path, blocked, parked, waking day and pull."""
    if parent is None:
        return "", False, False, None, "low"
    parked = parent.parked or parent.status in ("backlog", "cancelled")
    return parent.path, parent.blocked, parked, parent.wakes_on, parent.pull


def derive(item: Item, parent: Item | None) -> Item:
    """`item`, with everything that follows from its own fields and its parent's."""
    path, blocked_above, parked, wakes_on, pull_above = handed_down(parent)
    blocked = blocked_above or item.open_prerequisites > 0
    demand = item.demand if item.open else "low"
    pull = most_urgent(demand, pull_above)
    on_offer = item.status == "todo" or item.lease_until is not None
    return evolve(
        item,
        path=f"{path}{item.pk}/",
        blocked=blocked,
        parked=parked,
        wakes_on=max(filter(None, (wakes_on, item.defer_until)), default=None),
        demand=demand,
        pull=pull,
        urgency=most_urgent(item.priority, pull),
        due_rank=item.due_date or date.max,
        # The part of being ready that does not change with time or with the project's status.
        workable=item.level == "task"
        and item.live
        and on_offer
        and not (blocked or parked or item.open_children),
    )


def is_ready(item: Item, now: datetime, *, project_active: bool) -> bool:
    return (
        item.workable
        and project_active
        and (item.status == "todo" or has_lapsed(item, now))
        and (item.wakes_on is None or item.wakes_on <= now.date())
    )


def ready(now: datetime, inactive_projects: Collection[int]) -> Condition:
    """`is_ready`, as a condition for the store."""
    return AllOf(
        (
            equal("workable", True),
            *([Not(one_of("project", inactive_projects))] if inactive_projects else []),
            AnyOf((equal("status", "todo"), Compare("lease_until", "<=", now))),
            AnyOf((equal("wakes_on", None), Compare("wakes_on", "<=", now.date()))),
        )
    )
