"""Keeps each prerequisite's `demand`: the greatest urgency among the unfinished items that wait on it.

A rise is taken as it comes. Only a fall has to ask the other waiters, and falls are gathered first.
"""

import heapq
from collections.abc import Callable
from functools import cache

from todo_engine.domain.items import LIVE, UNFINISHED, Item, subtree
from todo_engine.domain.records import evolve
from todo_engine.domain.values import Priority, most_urgent
from todo_engine.runtime.ledger import Ledger
from todo_engine.workflow.graph import Graph


class Demands:
    def __init__(self, ledger: Ledger, graph: Graph, store: Callable[[Item, Item], None]) -> None:
        self._ledger = ledger
        self._graph = graph
        self._store = store
        # Each is a prerequisite and a waiter.
        self._new_waits: set[tuple[int, int]] = set()
        # For each item at or below which an urgency has changed, the greatest that it was before.
        self._changed: dict[int, Priority] = {}
        self._doubted: set[int] = set()
        self._newly_doubted: list[int] = []
        # The doubted items by their number of waiters: a hub is recounted once, after the chains around it.
        self._recounts: list[tuple[int, int]] = []

    def note_wait(self, prerequisite: Item, waiter: Item, *, holds: bool) -> None:
        """One unfinished item has begun, or ceased, to wait on another."""
        if holds:
            self._new_waits.add((prerequisite.pk, waiter.pk))
        else:
            self._new_waits.discard((prerequisite.pk, waiter.pk))
            self._doubt(prerequisite)

    def note_change(self, old: Item | None, new: Item) -> None:
        if old is not None and old.blocked and old.parent is not None and old.parent != new.parent:
            # Its descendants leave with it, and any of them may have been the most urgent.
            self._note(old.parent, "critical" if old.child_count else _lent(old))
        if new.blocked and (old is None or old.path != new.path or _lent(old) != _lent(new)):
            self._note(new.pk, _lent(old))

    def advance(self) -> bool:
        """Take one step, if any is left. Paths and blocked flags must be up to date."""
        if self._new_waits:
            self._lend_to_new_prerequisites()
        elif self._changed:
            self._lend_changes()
        elif self._recounts:
            # Their waiters are read together, and not by each recount.
            self._graph.blocking_pairs(self._newly_doubted, upstream=False)
            self._newly_doubted = []
            self._recount(heapq.heappop(self._recounts)[1])
        else:
            return False
        return True

    def _note(self, pk: int, before: Priority) -> None:
        self._changed[pk] = most_urgent(before, self._changed.get(pk, "low"))

    def _doubt(self, item: Item) -> None:
        if item.demand != "low" and item.pk not in self._doubted:
            self._doubted.add(item.pk)
            self._newly_doubted.append(item.pk)
            heapq.heappush(self._recounts, (item.waiters, item.pk))

    def _lend_to_new_prerequisites(self) -> None:
        waits, self._new_waits = self._new_waits, set()
        demand_of = cache(lambda pk: self._demand_of(self._graph.item(pk)))
        for prerequisite, waiter in waits:
            self._shift(self._graph.item(prerequisite), "low", demand_of(waiter))

    def _lend_changes(self) -> None:
        changed, self._changed = self._changed, {}
        shifts: dict[int, tuple[Priority, Priority]] = {}
        for item in self._graph.items(changed):
            for waiter in self._graph.lineage(item):
                if waiter.open and waiter.open_prerequisites:
                    before, after = shifts.get(waiter.pk, ("low", "low"))
                    shifts[waiter.pk] = most_urgent(before, changed[item.pk]), most_urgent(after, _lent(item))
        for pk, prerequisite in self._graph.blocking_pairs(shifts, upstream=True):
            self._shift(self._graph.item(prerequisite), *shifts[pk])

    def _shift(self, item: Item, before: Priority, after: Priority) -> None:
        """Something that waits on `item` has gone from one urgency to another."""
        if item.open and _exceeds(after, item.demand):
            self._store(item, evolve(item, demand=after))
        elif _exceeds(item.demand, after) and not _exceeds(item.demand, before):
            self._doubt(item)

    def _recount(self, pk: int) -> None:
        self._doubted.remove(pk)
        item = self._graph.item(pk)
        demand: Priority = "low"
        for waiter in self._graph.linked(pk, upstream=False):
            if waiter.open:
                demand = most_urgent(demand, self._demand_of(waiter))
            if not _exceeds(item.demand, demand):
                return
        self._store(item, evolve(item, demand=demand))

    def _demand_of(self, waiter: Item) -> Priority:
        """The greatest urgency among an item and its descendants, all of which wait with it."""
        if not waiter.child_count:
            return waiter.urgency
        return _lent(self._ledger.first(Item, subtree(waiter), LIVE, UNFINISHED, order=("urgency",)))


def _lent(item: Item | None) -> Priority:
    return item.urgency if item is not None and item.open else "low"


def _exceeds(one: Priority, other: Priority) -> bool:
    return most_urgent(one, other) != other
