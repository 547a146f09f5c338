"""Many items at once, by position: the order in which they can happen, and what follows from it.

As in `cycles`, an item is two events. Here `2 * n` is item n's start and `2 * n + 1` its finish.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise

from todo_engine.domain.values import PRIORITIES, Priority

LOW = PRIORITIES.index("low")


class Network:
    def __init__(self, parents: Sequence[int | None], links: Iterable[tuple[int, int]]) -> None:
        """The parents must form a forest. Each link is a prerequisite and its waiter."""
        self.parents = parents
        # One object for each number, where a large import would otherwise hold a million of them.
        self._events = list(range(2 * len(parents)))
        # For each event, those that it waits on, and those that wait on it.
        self.awaited: list[list[int]] = [[] for _ in range(2 * len(parents))]
        self.waiting: list[list[int]] = [[] for _ in range(2 * len(parents))]
        for item, parent in enumerate(parents):
            self._wait(2 * item + 1, 2 * item)
            if parent is not None:
                self._wait(2 * item, 2 * parent)
                self._wait(2 * parent + 1, 2 * item + 1)
        for prerequisite, waiter in links:
            self._wait(2 * waiter, 2 * prerequisite + 1)

    def _wait(self, event: int, awaited: int) -> None:
        self.awaited[event].append(self._events[awaited])
        self.waiting[awaited].append(self._events[event])

    def prerequisites(self, item: int) -> list[int]:
        return [event // 2 for event in self.awaited[2 * item] if event % 2]

    def waiters(self, item: int) -> list[int]:
        return [event // 2 for event in self.waiting[2 * item + 1] if not event % 2]

    def children(self, item: int) -> list[int]:
        return [event // 2 for event in self.awaited[2 * item + 1] if event % 2]

    def order(self, on_cycle: Callable[[list[int]], None] = lambda items: None) -> list[int]:
        """Every event after those that it waits on. It drops a link of each cycle.

        `on_cycle` gets a cycle's items, each waiting on the next. The first two are the dropped link's.
        """
        left = [len(each) for each in self.awaited]
        done = [event for event, count in enumerate(left) if not count]
        stuck = position = 0
        while True:
            while position < len(done):
                for event in self.waiting[done[position]]:
                    left[event] -= 1
                    if not left[event]:
                        done.append(event)
                position += 1
            if len(done) == len(left):
                return done
            while not left[stuck]:
                stuck += 1
            cycle = self._cycle_from(stuck, left)
            start, finish = cycle[:2]
            self.awaited[start].remove(finish)
            self.waiting[finish].remove(start)
            left[start] -= 1
            done += [] if left[start] else [start]
            on_cycle([item for item, _ in groupby(event // 2 for event in cycle)])

    def _cycle_from(self, event: int, left: list[int]) -> list[int]:
        seen: dict[int, int] = {}
        while event not in seen:
            seen[event] = len(seen)
            event = next(each for each in self.awaited[event] if left[each])
        ring = list(seen)[seen[event] :]
        links = [n for n, (start, finish) in enumerate(pairwise([*ring, ring[0]])) if finish % 2 > start % 2]
        # The link that points furthest ahead in the list is the likeliest to be the slip.
        first = max(links, key=lambda n: ring[(n + 1) % len(ring)] - ring[n])
        return [*ring[first:], *ring[: first + 1]]

    def demands(
        self, order: Sequence[int], priorities: Sequence[Priority | None], pulls: Sequence[Priority]
    ) -> list[Priority]:
        """Each item's `demand`. A finished item has no priority; `pulls` come from parents outside."""
        demand, below = [LOW] * len(priorities), [LOW] * len(priorities)
        pull = [PRIORITIES.index(each) for each in pulls]
        for event in reversed(order):
            item, priority = event // 2, priorities[event // 2]
            parent = self.parents[item]
            if event % 2:
                demand[item] = LOW if priority is None else demand[item]
                pull[item] = min(demand[item], pull[item if parent is None else parent])
                continue
            if priority is not None:
                below[item] = min(below[item], pull[item], PRIORITIES.index(priority))
                for prerequisite in self.prerequisites(item):
                    demand[prerequisite] = min(demand[prerequisite], below[item])
            if parent is not None:
                below[parent] = min(below[parent], below[item])
        return [PRIORITIES[rank] for rank in demand]
