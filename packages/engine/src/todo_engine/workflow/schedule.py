"""When the open items can be done at the earliest, with as many hands as there is work for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import ClassVar, NamedTuple

from attrs import frozen

from todo_engine.domain.errors import TooLargeError
from todo_engine.domain.items import LIVE, UNFINISHED, Item, LinkRecord
from todo_engine.domain.network import Network
from todo_engine.domain.query import Condition, equal, one_of
from todo_engine.domain.scheduling import (
    TOLERANCE,
    Timing,
    finishing_day,
    starting_day,
    time_network,
    working_days_before,
)
from todo_engine.domain.values import FINISHED, LARGEST_PAGE, Status
from todo_engine.runtime.work import Work
from todo_engine.workflow.selection import Selection

MOST_SCHEDULED = 25_000
MOST_ROWS = 500


@frozen(kw_only=True)
class Scheduled:
    """`earliest_start`, `earliest_finish` and `slack` are in working days from the schedule's start."""

    SPARSE: ClassVar[tuple[str, ...]] = ("estimate_is_default", "parent", "depends_on")

    id: str
    title: str
    status: Status
    parent: str | None = None
    # Its own unfinished prerequisites, without those that the caller may not see.
    depends_on: tuple[str, ...] = ()
    # None for an item that only groups others.
    estimate_hours: float | None
    estimate_is_default: bool = False
    earliest_start: float
    earliest_finish: float
    slack: float
    critical: bool
    start_date: date
    finish_date: date


@frozen(kw_only=True)
class Late:
    id: str
    due_date: date
    finish_date: date


@frozen(kw_only=True)
class Schedule:
    of: str
    start_date: date
    finish_date: date | None
    working_days: float
    default_estimate_hours: float
    # How many items were given that default.
    unestimated: int
    critical_path: tuple[str, ...]
    # The tasks of a wave can run in parallel, once the waves before it are done.
    waves: tuple[tuple[str, ...], ...]
    # Due dates that cannot be met: the first 100, earliest first.
    late: tuple[Late, ...]
    late_count: int
    # By earliest start, from `offset` on.
    items: tuple[Scheduled, ...]
    total: int


class _Node(NamedTuple):
    pk: int
    key: str
    project: int
    parent: int | None
    status: Status
    level: str
    child_count: int
    open_children: int
    open_prerequisites: int
    estimate_hours: float | None
    start_date: date | None
    wakes_on: date | None
    due_date: date | None


def schedule(
    work: Work, selection: Selection, first_day: date, default_hours: float, hours_per_day: float, page: slice
) -> Schedule:
    nodes, links = _gather(work, selection)
    places = {node.pk: place for place, node in enumerate(nodes)}
    parents = [places.get(node.parent or 0) if work.identity.sees(node.project) else None for node in nodes]
    waits = [
        (places[source], places[target])
        for source, target in links
        if source in places and nodes[places[source]].status not in FINISHED
    ]
    network = Network(parents, waits)
    shown = [node.status not in FINISHED and work.identity.sees(node.project) for node in nodes]
    hours = [_hours(node, default_hours, is_shown) for node, is_shown in zip(nodes, shown, strict=True)]
    waking = (max(filter(None, (node.start_date, node.wakes_on)), default=None) for node in nodes)
    not_before = [
        max(working_days_before(first_day, day), 0) if day and shown[n] else 0 for n, day in enumerate(waking)
    ]
    timing = time_network(network, [each and each / hours_per_day for each in hours], not_before)
    listed = sorted((n for n in range(len(nodes)) if shown[n]), key=lambda n: (timing.starts[n], nodes[n].pk))
    waves = defaultdict(list)
    for place in listed:
        waves[timing.waves[place]].append(nodes[place].key)
    late = _late([nodes[n] for n in listed], [timing.finishes[n] for n in listed], first_day)
    end = max(timing.finishes, default=0.0)
    if (
        selection.due_date
        and not selection.is_item
        and finishing_day(first_day, end) > selection.due_date
        and listed
    ):
        late.insert(
            0,
            Late(id=selection.label, due_date=selection.due_date, finish_date=finishing_day(first_day, end)),
        )
    return Schedule(
        of=selection.label,
        start_date=starting_day(first_day, 0),
        finish_date=finishing_day(first_day, end) if listed else None,
        working_days=round(end, 4),
        default_estimate_hours=default_hours,
        unestimated=sum(hours[n] is not None and nodes[n].estimate_hours is None for n in listed),
        critical_path=tuple(nodes[n].key for n in timing.critical_path if shown[n]),
        waves=tuple(tuple(waves[number]) for number in sorted(waves) if number),
        late=tuple(late[:LARGEST_PAGE]),
        late_count=len(late),
        items=tuple(_rows(work, listed[page], nodes, waits, hours, timing, first_day)),
        total=len(listed),
    )


def _hours(node: _Node, default: float, is_shown: bool) -> float | None:
    if node.status in FINISHED or (node.level == "work" and node.child_count and is_shown):
        return None
    return node.estimate_hours if is_shown and node.estimate_hours is not None else default


def _gather(work: Work, selection: Selection) -> tuple[list[_Node], list[tuple[int, int]]]:
    """The selection's open items with all that they wait on. Of a hidden item, only that it is there."""
    store = work.ledger.store
    nodes: dict[int, _Node] = {}
    links: list[tuple[int, int]] = []

    def read(*where: Condition) -> list[_Node]:
        rows = store.values(Item, _Node._fields, *where, limit=MOST_SCHEDULED + 1)
        found = [node for node in map(_Node._make, rows) if node.pk not in nodes or node.pk in above]
        nodes.update((node.pk, node) for node in found)
        if len(nodes) > MOST_SCHEDULED:
            raise TooLargeError(
                f"That takes in more than {MOST_SCHEDULED:,} open items, which is the limit for a schedule.",
                "Name an epic, milestone, release or sprint.",
            )
        return [node for node in found if work.identity.sees(node.project)]

    # Ancestors that are here only for their prerequisites: their other children are not waited on.
    above: set[int] = set()
    linked: set[int] = set()
    wanted = read(*selection.where, UNFINISHED)
    while wanted:
        above.difference_update(node.pk for node in wanted)
        waiting = wanted
        while parents := {node.parent for node in waiting if node.parent and node.parent not in nodes}:
            waiting = [*waiting, *read(one_of("pk", parents))]
            above |= parents
        targets = {node.pk for node in waiting if node.open_prerequisites} - linked
        linked |= targets
        found = store.values(
            LinkRecord, ("source", "target"), one_of("target", targets), equal("type", "blocks")
        )
        links += found
        present = Counter(node.parent for node in wanted)
        short = [node.pk for node in wanted if node.open_children > present[node.pk]]
        sources = {source for source, _ in found if source not in nodes or source in above}
        wanted = read(one_of("pk", sources), LIVE, UNFINISHED) if sources else []
        wanted += read(one_of("parent", short), LIVE, UNFINISHED) if short else []
    # Such an ancestor passes its prerequisites down, and is otherwise left out like a finished one.
    return [node._replace(status="done") if pk in above else node for pk, node in nodes.items()], links


def _late(nodes: Sequence[_Node], finishes: Sequence[float], first_day: date) -> list[Late]:
    dated = (
        (node, finishing_day(first_day, at))
        for node, at in zip(nodes, finishes, strict=True)
        if node.due_date
    )
    late = [
        Late(id=node.key, due_date=node.due_date, finish_date=day)
        for node, day in dated
        if node.due_date and day > node.due_date
    ]
    return sorted(late, key=lambda each: each.due_date)


def _rows(
    work: Work,
    places: Sequence[int],
    nodes: Sequence[_Node],
    waits: Iterable[tuple[int, int]],
    hours: Sequence[float | None],
    timing: Timing,
    first_day: date,
) -> Iterable[Scheduled]:
    titles = {each.pk: each.title for each in work.show.briefs(nodes[n].pk for n in places)}
    keys, awaited = {node.pk: node.key for node in nodes}, defaultdict(list)
    for source, target in waits:
        if work.identity.sees(nodes[source].project):
            awaited[target].append(nodes[source].key)
    for n in places:
        start = starting_day(first_day, timing.starts[n])
        yield Scheduled(
            id=nodes[n].key,
            title=titles[nodes[n].pk],
            status=nodes[n].status,
            parent=keys.get(nodes[n].parent or 0),
            depends_on=tuple(awaited.get(n, ())),
            estimate_hours=hours[n],
            estimate_is_default=hours[n] is not None and nodes[n].estimate_hours is None,
            earliest_start=round(timing.starts[n], 4),
            earliest_finish=round(timing.finishes[n], 4),
            slack=abs(round(timing.slacks[n], 4)),
            critical=timing.slacks[n] < TOLERANCE,
            start_date=start,
            finish_date=max(start, finishing_day(first_day, timing.finishes[n])),
        )
