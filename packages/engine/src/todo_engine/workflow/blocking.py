"""What blocks an item, what blocks that, and so on down to what can be worked on now."""

from typing import NamedTuple

from todo_engine.domain.item_views import ChainLink
from todo_engine.domain.items import LIVE, UNFINISHED, Item
from todo_engine.domain.query import equal, one_of
from todo_engine.domain.readiness import WORKING_ORDER, is_ready
from todo_engine.runtime.work import Work
from todo_engine.workflow.graph import Graph
from todo_engine.workflow.guards import blockers

LONGEST_CHAIN = 20
MOST_STARTS = 10


class Chain(NamedTuple):
    links: tuple[ChainLink, ...] = ()
    is_cut: bool = False
    # The ids at the bottom, which nothing holds up.
    start_with: tuple[str, ...] = ()


def blocker_chain(work: Work, item: Item, graph: Graph) -> Chain:
    """Nearest first. It does not go into or past an item that the caller cannot see."""
    if not item.blocked:
        return Chain()
    reached: dict[int, tuple[Item, Item]] = {}
    frontier = [item]
    while frontier and len(reached) <= LONGEST_CHAIN:
        waiter = frontier.pop(0)
        for cause in _causes(work, waiter, graph, with_children=waiter is not item):
            if cause.pk not in reached and work.identity.sees(cause.project):
                reached[cause.pk] = cause, waiter
                frontier.append(cause)
    starts = [cause for cause, _ in reached.values() if not _is_held_up(cause)]
    if frontier and not starts:
        starts = _bottom(work, frontier, graph)
    links = [
        ChainLink(
            id=cause.key,
            title=cause.title,
            status=cause.status,
            holds_up=waiter.key,
            ready=is_ready(
                cause, work.now, project_active=work.roster.projects[cause.project].status == "active"
            ),
        )
        for cause, waiter in list(reached.values())[:LONGEST_CHAIN]
    ]
    return Chain(tuple(links), len(reached) > LONGEST_CHAIN, tuple(each.key for each in starts[:MOST_STARTS]))


def _is_held_up(item: Item) -> bool:
    return item.blocked or item.open_children > 0


def _causes(work: Work, item: Item, graph: Graph, *, with_children: bool) -> list[Item]:
    if item.blocked:
        return [prerequisite for prerequisite, _ in blockers(graph, item)]
    return _open_children(work, item) if with_children and item.open_children else []


def _open_children(work: Work, item: Item) -> list[Item]:
    order = ("blocked", "order", "pk")
    return work.ledger.find(
        Item, equal("parent", item.pk), LIVE, UNFINISHED, order=order, limit=LONGEST_CHAIN
    )


def _bottom(work: Work, frontier: list[Item], graph: Graph) -> list[Item]:
    """The far end of a long chain, by leaps along its links and without reading what lies between."""
    for _ in range(LONGEST_CHAIN):
        waiting = [pk for item in frontier for pk in (*item.ancestors, item.pk)]
        upstream = work.ledger.store.chain(waiting, upstream=True)
        if work.identity.projects is not None and not all(
            work.identity.sees(project)
            for (project,) in work.ledger.store.values(
                Item, ("project",), one_of("pk", upstream), LIVE, UNFINISHED
            )
        ):
            # A leap would tell what a hidden item waits on.
            return []
        ends = [
            one_of("pk", set(upstream) - set(waiting) or [each.pk for each in frontier]),
            LIVE,
            UNFINISHED,
        ]
        found = work.ledger.find(
            Item,
            *ends,
            equal("open_prerequisites", 0),
            *work.visible(),
            order=WORKING_ORDER,
            limit=MOST_STARTS,
        )
        if not found or (free := [each for each in found if not _is_held_up(each)]):
            return free if found else []
        frontier = _causes(work, found[0], graph, with_children=True)
        if free := [each for each in frontier if not _is_held_up(each) and work.identity.sees(each.project)]:
            return free
    return []
