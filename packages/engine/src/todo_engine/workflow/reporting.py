"""A project's report."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import get_args

from attrs import frozen

from todo_engine.domain.counts import WHOLE_PROJECT, Tally
from todo_engine.domain.item_views import ItemRow
from todo_engine.domain.items import LIVE, Item, ItemBrief
from todo_engine.domain.planning import DocumentRecord, Remaining, SprintRecord
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Compare, Condition, EachOf, equal
from todo_engine.domain.records import Record
from todo_engine.domain.values import FINISHED, LARGEST_PAGE, PRIORITIES, STATUSES, ItemType, Priority, Status
from todo_engine.runtime.work import Work
from todo_engine.workflow.plain_names import within
from todo_engine.workflow.progress import burndown, days_of, progress_of, remaining

EXAMPLES = 10
CYCLE_SAMPLE = 1_000


@frozen(kw_only=True)
class Workload:
    # None stands for the items that have no assignee.
    assignee: str | None
    total: int
    open: int
    in_progress: int


@frozen(kw_only=True)
class Trouble:
    """Unfinished items: how many, and the first few."""

    count: int
    items: tuple[ItemRow, ...]


@frozen(kw_only=True)
class Throughput:
    """Tasks completed."""

    total: int
    per_week: float
    by_day: dict[date, int]


@frozen(kw_only=True)
class CycleTime:
    """From first starting a task to completing it, for the latest tasks of the period."""

    tasks: int
    median_hours: float | None
    p85_hours: float | None


@frozen(kw_only=True)
class Burndown:
    # None where it is the whole project's.
    sprint: str | None
    days: tuple[Remaining, ...]


@frozen(kw_only=True)
class Coverage:
    """A requirement, and this project's items that cite it."""

    id: str
    title: str
    items: int
    done: int


@frozen(kw_only=True)
class ProjectReport:
    project: str
    first_day: date
    last_day: date
    total: int
    by_status: dict[Status, int]
    by_type: dict[ItemType, int]
    by_priority: dict[Priority, int]
    by_assignee: tuple[Workload, ...]
    overdue: Trouble
    blocked: Trouble
    throughput: Throughput
    cycle_time: CycleTime
    burndown: Burndown
    # For each status, the count at the end of each day from the first to the last.
    cumulative_flow: dict[Status, tuple[int, ...]]
    requirements: tuple[Coverage, ...]
    requirement_count: int


@frozen(slots=False, kw_only=True)
class _Cycle(Record):
    KIND = Item.KIND

    started_at: datetime
    finished_at: datetime


def report(work: Work, project: ProjectRecord, days: int, sprint: SprintRecord | None) -> ProjectReport:
    store, today, here = work.ledger.store, work.now.date(), equal("project", project.pk)
    first = today - timedelta(days - 1)
    counts: Counter[str] = Counter()
    held_up: Counter[Status] = Counter()
    by = ("status", "type", "priority", "blocked")
    for status, kind, priority, blocked, amount, _ in store.sums(
        Tally, by, equal("facet", WHOLE_PROJECT), here
    ):
        counts.update(dict.fromkeys((status, kind, priority, "total"), amount))
        held_up[status] += amount * (blocked and status not in FINISHED)
    series = list(days_of(work, project.pk, first, today))
    completed = {day: finished for day, _, _, finished in series}
    open_now: list[Condition] = [equal("status", status) for status in STATUSES if status not in FINISHED]
    late: list[list[Condition]] = [
        [here, LIVE, status, Compare("due_rank", "<", today)]
        for status in (*open_now, EachOf(tuple(open_now)))
    ]
    stuck: list[Condition] = [
        here,
        LIVE,
        EachOf(tuple(equal("status", each) for each in +held_up)),
        equal("blocked", True),
    ]
    wanted = [*within(work, DocumentRecord, project.pk), equal("kind", "requirement")]
    return ProjectReport(
        project=project.key,
        first_day=first,
        last_day=today,
        total=counts["total"],
        by_status={status: counts[status] for status in STATUSES},
        by_type={kind: counts[kind] for kind in get_args(ItemType)},
        by_priority={priority: counts[priority] for priority in PRIORITIES},
        by_assignee=_workloads(work, project, counts),
        overdue=_trouble(
            work, sum(store.count(Item, *each) for each in late[:-1]), late[-1], ("due_rank", "pk")
        ),
        blocked=_trouble(work, held_up.total(), stuck, ("status", "priority", "order", "pk")),
        throughput=Throughput(
            total=sum(completed.values()),
            per_week=round(sum(completed.values()) * 7 / days, 1),
            by_day=completed,
        ),
        cycle_time=_cycle_time(work, project, first),
        burndown=Burndown(
            sprint=sprint.name if sprint else None,
            days=burndown(work, sprint) if sprint else tuple(remaining(*each[:3]) for each in series),
        ),
        cumulative_flow={status: tuple(each[1][status] for each in series) for status in STATUSES},
        requirements=_coverage(
            work, project, work.ledger.find(DocumentRecord, *wanted, order=("pk",), limit=LARGEST_PAGE)
        ),
        requirement_count=store.count(DocumentRecord, *wanted),
    )


def _workloads(work: Work, project: ProjectRecord, counts: Counter[str]) -> tuple[Workload, ...]:
    loads: dict[int | None, Counter[str]] = defaultdict(Counter)
    loads[None].update({status: counts[status] for status in STATUSES})
    where = equal("facet", "assignee"), equal("project", project.pk)
    for member, status, amount, _ in work.ledger.store.sums(Tally, ("owner", "status"), *where):
        loads[member][status] += amount
        loads[None][status] -= amount
    names = work.show.names(("member", pk) for pk in loads)
    workloads = [
        Workload(
            assignee=None if pk is None else names[pk],
            total=load.total(),
            open=load.total() - load["done"] - load["cancelled"],
            in_progress=load["in_progress"],
        )
        for pk, load in loads.items()
        if load.total()
    ]
    return tuple(sorted(workloads, key=lambda each: (-each.open, each.assignee or "")))


def _trouble(work: Work, count: int, where: Sequence[Condition], order: tuple[str, ...]) -> Trouble:
    items = work.ledger.find(ItemBrief, *where, order=order, limit=EXAMPLES) if count else []
    return Trouble(count=count, items=tuple(work.show.all(ItemRow, items)))


def _cycle_time(work: Work, project: ProjectRecord, first: date) -> CycleTime:
    cycles = work.ledger.find(
        _Cycle,
        equal("project", project.pk),
        LIVE,
        # Not "done", which would invite the index on status, and a sort of all that is done.
        Compare("status", "!=", "cancelled"),
        equal("level", "task"),
        Compare("finished_at", ">=", datetime.combine(first, time(), UTC)),
        order=("-finished_at",),
        limit=CYCLE_SAMPLE,
    )
    # A task that went straight to done was never seen to take any time.
    hours = sorted(
        (each.finished_at - each.started_at) / timedelta(hours=1)
        for each in cycles
        if each.finished_at > each.started_at
    )
    if not hours:
        return CycleTime(tasks=0, median_hours=None, p85_hours=None)
    slow = hours[min(len(hours) - 1, len(hours) * 85 // 100)]
    return CycleTime(
        tasks=len(hours), median_hours=round(statistics.median(hours), 2), p85_hours=round(slow, 2)
    )


def _coverage(work: Work, project: ProjectRecord, requirements: list[DocumentRecord]) -> tuple[Coverage, ...]:
    return tuple(
        Coverage(id=each.uuid, title=each.title, items=progress.total, done=progress.done)
        for each, progress in zip(requirements, progress_of(work, requirements, [project.pk]), strict=True)
    )
