"""Finds items that wait on each other.

Each item is two events, its start and its finish. A finish waits on the item's start and on its
children's finishes. A start waits on the parent's start and on each prerequisite's finish.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise
from typing import NamedTuple, Protocol

from todo_engine.domain.items import Item


class Event(NamedTuple):
    item: int
    is_finish: bool


class Wait(NamedTuple):
    waiter: Event
    awaited: Event


def link_wait(prerequisite: int, waiter: int) -> Wait:
    return Wait(Event(waiter, is_finish=False), Event(prerequisite, is_finish=True))


def family_waits(parent: int, child: int) -> list[Wait]:
    return [
        Wait(Event(parent, is_finish=True), Event(child, is_finish=True)),
        Wait(Event(child, is_finish=False), Event(parent, is_finish=False)),
    ]


class Neighbours(Protocol):
    """The live items around some items. Each pair is an item's pk and a neighbour's."""

    def item(self, pk: int) -> Item: ...
    def child_pairs(self, pks: Collection[int]) -> list[tuple[int, int]]: ...
    def blocking_pairs(self, pks: Collection[int], *, upstream: bool) -> list[tuple[int, int]]: ...


def find_cycle(graph: Neighbours, waits: Sequence[Wait]) -> list[int] | None:
    """The items of a cycle through any of `waits`, each waiting on the next. `graph` has those waits.

    It searches from both ends and advances the cheaper one, so that adding to the end of a long
    chain, or under a large epic, does not walk it.
    """
    up = _Search(graph, [wait.awaited for wait in waits], upstream=True)
    down = _Search(graph, [wait.waiter for wait in waits], upstream=False)
    while up.frontier and down.frontier:
        min(down, up, key=lambda side: side.cost).advance()
    # Any cycle lies wholly within what the finished search has reached.
    try:
        TopologicalSorter((down if up.frontier else up).awaited).prepare()
    except CycleError as error:
        steps = set(pairwise(reversed(error.args[1])))
        closing = [wait for wait in waits if (wait.waiter, wait.awaited) in steps]
        return _shortest_cycle(graph, closing[0])
    return None


def _shortest_cycle(graph: Neighbours, wait: Wait) -> list[int]:
    search = _Search(graph, [wait.waiter], upstream=False)
    while wait.awaited not in search.reached:
        search.advance()
    return [pk for pk, _ in groupby(event.item for event in (wait.waiter, *search.trail(wait.awaited)))]


class _Search:
    def __init__(self, graph: Neighbours, origins: list[Event], *, upstream: bool) -> None:
        self._graph = graph
        self._upstream = upstream
        # Each event, with the one from which it was first reached.
        self.reached: dict[Event, Event | None] = dict.fromkeys(origins)
        # Every wait that the search has passed along, by its waiter.
        self.awaited: dict[Event, list[Event]] = defaultdict(list)
        self.cost = 0
        self._set_frontier(list(self.reached))

    def _set_frontier(self, events: list[Event]) -> None:
        self.frontier = events
        for event in events:
            item = self._graph.item(event.item)
            links = item.links_in if self._upstream else item.links_out
            self.cost += 1 + (item.child_count if event.is_finish == self._upstream else links)

    def advance(self) -> None:
        found = []
        for source, event in self._edges():
            waiter, awaited = (source, event) if self._upstream else (event, source)
            self.awaited[waiter].append(awaited)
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
