"""Works out afresh all that `workflow.propagation` keeps true on write."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from todo_engine.domain.items import CommentRecord, Item, LinkRecord
from todo_engine.domain.network import Network
from todo_engine.domain.query import equal, one_of
from todo_engine.domain.readiness import derive
from todo_engine.domain.records import evolve
from todo_engine.domain.values import FINISHED, Priority, Status
from todo_engine.store.interface import Transaction

BATCH = 2_000
COUNTS = (
    *("child_count", "open_children", "done_children", "comment_count"),
    *("links_in", "links_out", "open_prerequisites", "waiters"),
)


class _Node(NamedTuple):
    key: str
    parent: int | None
    status: Status
    priority: Priority
    live: bool

    @property
    def open(self) -> bool:
        return self.live and self.status not in FINISHED


class Recount:
    """Holds the graph's shape, and reads whole items a batch at a time. `report` gets each broken rule."""

    def __init__(self, store: Transaction, report: Callable[[str], None]) -> None:
        self._store, self._report = store, report
        rows = store.values(Item, ("pk", "key", "parent", "status", "priority", "deleted_at"))
        self._nodes = {row[0]: _Node(*row[1:5], row[5] is None) for row in rows}  # type: ignore[call-arg]
        self._counts: dict[str, Counter[int]] = {name: Counter() for name in COUNTS}
        self._top_down = self._walk_hierarchy()
        self._demands = self._demands_through(self._count_links())
        noted = store.values(CommentRecord, ("item",), equal("withdrawn", False))
        self._counts["comment_count"].update(item for (item,) in noted)

    def _walk_hierarchy(self) -> list[int]:
        """Depth first, so that a reader needs only the line from the root to the item in hand."""
        children: dict[int | None, list[int]] = defaultdict(list)
        for pk, node in sorted(self._nodes.items(), reverse=True):
            children[node.parent].append(pk)
            if node.parent is not None and node.live:
                self._counts["child_count"][node.parent] += 1
                self._counts["open_children"][node.parent] += node.open
                self._counts["done_children"][node.parent] += node.status == "done"
        order, pending = [], children.pop(None, [])
        while pending:
            order.append(pk := pending.pop())
            pending += children.pop(pk, ())
        for pk in sorted(pk for unreached in children.values() for pk in unreached):
            self._report(f"{self._nodes.pop(pk).key} has no way up: an ancestor is missing, or below it.")
        return order

    def _count_links(self) -> list[tuple[int, int]]:
        """Gives the `blocks` links between unfinished items."""
        nodes, counts, waits = self._nodes, self._counts, []
        for source, kind, target in self._store.values(LinkRecord, ("source", "type", "target")):
            counts["links_out"][source] += 1
            counts["links_in"][target] += 1
            if source not in nodes or target not in nodes:
                self._report(f"A {kind} link has an end that is no item.")
            elif kind == "blocks":
                counts["open_prerequisites"][target] += nodes[source].open
                counts["waiters"][source] += nodes[target].open
                waits += [(source, target)] if nodes[source].open and nodes[target].open else []
        return waits

    def _demands_through(self, waits: list[tuple[int, int]]) -> dict[int, Priority]:
        pks = [pk for pk in self._top_down if self._nodes[pk].live]
        places, nodes = {pk: place for place, pk in enumerate(pks)}, [self._nodes[pk] for pk in pks]
        network = Network(
            [places.get(node.parent or 0) for node in nodes],
            ((places[source], places[target]) for source, target in waits),
        )
        order = network.order(
            lambda ring: self._report(f"These wait on each other: {' → '.join(nodes[n].key for n in ring)}.")
        )
        priorities = [node.priority if node.open else None for node in nodes]
        demands = zip(pks, network.demands(order, priorities, ["low"] * len(pks)), strict=True)
        return {pk: demand for pk, demand in demands if demand != "low"}

    def batches(self) -> Iterator[list[tuple[Item, Item]]]:
        """Each item as it is stored, and as it should be."""
        remaining, line = iter(self._top_down), list[Item]()
        while pks := list(islice(remaining, BATCH)):
            found, batch = {item.pk: item for item in self._store.find(Item, one_of("pk", pks))}, []
            for stored in map(found.__getitem__, pks):
                while line and line[-1].pk != stored.parent:
                    line.pop()
                line.append(self._as_it_should_be(stored, line[-1] if line else None))
                batch.append((stored, line[-1]))
            yield batch

    def _as_it_should_be(self, item: Item, parent: Item | None) -> Item:
        if parent and (parent.project != item.project or (item.live and not parent.live)):
            self._report(f"{item.key} is under {parent.key}, which is deleted or in another project.")
        if not item.key.endswith(f"-{item.number}"):
            self._report(f"{item.key} is stored under the number {item.number}.")
        counts: dict[str, Any] = {name: counted[item.pk] for name, counted in self._counts.items()}
        derived = derive(evolve(item, demand=self._demands.get(item.pk, "low"), **counts), parent)
        # What a deleted item inherits is brought up to date when it is restored.
        return derived if item.live else evolve(item, path=derived.path, workable=False, **counts)
