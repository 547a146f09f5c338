"""How far a sprint, milestone, release or project has come, from the counters."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

from todo_engine.domain.counts import Flow, Tally
from todo_engine.domain.planning import PlainRecord, Progress, Remaining, SprintRecord
from todo_engine.domain.query import Compare, equal, one_of
from todo_engine.domain.values import FINISHED, Status
from todo_engine.runtime.work import Work

LONGEST_SERIES_DAYS = 366
# Sums of fractions drift a little as they are added and taken away.
POINT_DIGITS = 4


def progress_of(work: Work, records: Sequence[PlainRecord], projects: Sequence[int | None]) -> list[Progress]:
    """Counts the items of `projects`."""
    if not records:
        return []
    where = (
        equal("facet", records[0].ITEM_FIELD),
        one_of("project", projects),
        one_of("owner", [each.pk for each in records]),
    )
    amounts: dict[int, Counter[str]] = defaultdict(Counter)
    points: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for owner, status, blocked, amount, worth in work.ledger.store.sums(
        Tally, ("owner", "status", "blocked"), *where
    ):
        amounts[owner].update(
            {status: amount, "total": amount, "blocked": amount * (blocked and status not in FINISHED)}
        )
        points[owner][status] += worth
    return [_progress(each, amounts[each.pk], points[each.pk]) for each in records]


def _progress(record: PlainRecord, amounts: Counter[str], points: dict[str, float]) -> Progress:
    # Without what it carried over, every closed sprint would seem to have met its plan.
    carried = record.carried_over if isinstance(record, SprintRecord) else 0
    counts: dict[str, Any] = {
        name: amounts[name] for name in ("total", "done", "in_progress", "in_review", "cancelled", "blocked")
    }
    return Progress(
        **counts,
        points=round(sum(points.values()) - points["cancelled"], POINT_DIGITS),
        points_done=round(points["done"], POINT_DIGITS),
        percent=100 * amounts["done"] // max(1, amounts["total"] - amounts["cancelled"] + carried),
    )


def days_of(
    work: Work, owner: int, first: date, last: date
) -> Iterator[tuple[date, Counter[Status], float, int]]:
    """For each day: the items by status at its end, the unfinished points, and the tasks completed in it."""
    store, own = work.ledger.store, equal("owner", owner)
    changes = defaultdict(list)
    for day, *change in store.sums(
        Flow, ("day", "status"), own, Compare("day", ">=", first), Compare("day", "<=", last)
    ):
        changes[day].append(change)
    earlier = store.sums(Flow, ("status",), own, Compare("day", "<", first))
    changes[first] += [[status, amount, worth, 0] for status, amount, worth, _ in earlier]
    counts: Counter[Status] = Counter()
    points = 0.0
    for offset in range((last - first).days + 1):
        day, completed = first + timedelta(offset), 0
        for status, amount, worth, finished in changes[day]:
            counts[status] += amount
            points += worth * (status not in FINISHED)
            completed += finished
        yield day, counts.copy(), round(points, POINT_DIGITS), completed


def remaining(day: date, counts: Counter[Status], points: float) -> Remaining:
    return Remaining(
        day=day, items=sum(n for status, n in counts.items() if status not in FINISHED), points=points
    )


def burndown(work: Work, sprint: SprintRecord) -> tuple[Remaining, ...]:
    """From the day that it was started. What closing it carried over counts as left on its last day."""
    if sprint.started_at is None:
        return ()
    last = (sprint.completed_at or work.now).date()
    first = min(max(sprint.started_at.date(), last - timedelta(LONGEST_SERIES_DAYS)), last)
    days = [
        remaining(day, counts, points) for day, counts, points, _ in days_of(work, sprint.pk, first, last)
    ]
    if sprint.completed_at:
        days[-1] = Remaining(day=last, items=sprint.carried_over, points=sprint.carried_points)
    return tuple(days)
