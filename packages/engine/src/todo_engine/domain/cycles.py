"""Finds items that wait on each other.

Each item is two events, its start and its finish. A finish waits on the item's start and on its
children's finishes. A start waits on the parent's start and on each prerequisite's finish.
"""

from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple, Protocol

from todo_engine.domain.items import Item


class Event(NamedTuple):
    item: int
    is_finish: bool


class Neighbours(Protocol):
    """The live items around some items. Each pair is an item's pk and a neighbour's."""

    def item(self, pk: int) -> Item: ...
    def child_pairs(self, pks: Collection[int]) -> list[tuple[int, int]]: ...
    def blocking_pairs(self, pks: Collection[int], *, upstream: bool) -> list[tuple[int, int]]: ...


def find_cycle(graph: Neighbours, waiter: Event, awaited: Event) -> list[int] | None:
    """The items of a cycle through the edge "`waiter` waits on `awaited`", each waiting on the next.

    It searches from both ends and advances the cheaper one, so that adding to the end of a long
    chain, or under a large epic, does not walk it.
    """
    up, down = _Search(graph, awaited, upstream=True), _Search(graph, waiter, upstream=False)
    while up.frontier and down.frontier:
        side, other = (up, down) if up.cost < down.cost else (down, up)
        side.advance()
        for event in side.frontier:
            if event in other.reached:
                events = [waiter, *reversed(list(up.trail(event))), *down.trail(event)]
                return [pk for pk, _ in groupby(event.item for event in events)]
    return None


class _Search:
    def __init__(self, graph: Neighbours, origin: Event, *, upstream: bool) -> None:
        self._graph = graph
        self._upstream = upstream
        self.reached: dict[Event, Event | None] = {origin: None}
        self.cost = 0
        self._set_frontier([origin])

    def _set_frontier(self, events: list[Event]) -> None:
        self.frontier = events
        for event in events:
            item = self._graph.item(event.item)
            links = item.links_in if self._upstream else item.links_out
            self.cost += 1 + (item.child_count if event.is_finish == self._upstream else links)

    def advance(self) -> None:
        found = []
        for source, event in self._edges():
            if event not in self.reached:
                self.reached[event] = source
                found.append(event)
        self._set_frontier(found)

    def _edges(self) -> Iterator[tuple[Event, Event]]:
        # Going downstream mirrors going upstream, with starts and finishes swapped.
        outer, inner = self._upstream, not self._upstream
        outers = [event.item for event in self.frontier if event.is_finish == outer]
        inners = [event.item for event in self.frontier if event.is_finish == inner]
        for pk in outers:
            yield Event(pk, outer), Event(pk, inner)
        for pk, child in self._graph.child_pairs(outers):
            yield Event(pk, outer), Event(child, outer)
        for pk, linked in self._graph.blocking_pairs(inners, upstream=self._upstream):
            yield Event(pk, inner), Event(linked, outer)
        for pk in inners:
            if (parent := self._graph.item(pk).parent) is not None:
                yield Event(pk, inner), Event(parent, inner)

    def trail(self, event: Event | None) -> Iterator[Event]:
        """From `event` back to the origin."""
        while event is not None:
            yield event
            event = self.reached[event]
