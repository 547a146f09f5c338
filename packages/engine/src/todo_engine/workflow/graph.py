"""The items around an item: its children, prerequisites and waiters, read in batches and kept."""

from collections import Counter
from collections.abc import Collection

from todo_engine.domain.items import Item, LinkRecord
from todo_engine.domain.network import Network
from todo_engine.domain.query import equal, one_of
from todo_engine.runtime.ledger import Ledger

# After this many reads in one direction, the walk is on a long chain and the rest is read at once.
STEPS_BEFORE_READING_AHEAD = 24


class Graph:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # For each direction, the other ends of an item's `blocks` links, deleted items included.
        self._linked: dict[bool, dict[int, list[int]]] = {True: {}, False: {}}
        self._reads: Counter[bool] = Counter()

    def item(self, pk: int) -> Item:
        return self._ledger.get(Item, pk)

    def items(self, pks: Collection[int]) -> list[Item]:
        return self._ledger.many(Item, pks)

    def parent(self, item: Item) -> Item | None:
        return None if item.parent is None else self.item(item.parent)

    def lineage(self, item: Item) -> list[Item]:
        """The ancestors from the root down, and then the item."""
        return self.items([*item.ancestors, item.pk])

    def with_ancestors_read(self, items: list[Item]) -> list[Item]:
        """The same items, which are about to change. Each change would otherwise read its own parent."""
        self.items({pk for item in items for pk in item.ancestors})
        return items

    def children(self, pks: Collection[int]) -> list[Item]:
        """Deleted ones too; oldest first."""
        children = self._ledger.find(Item, one_of("parent", pks)) if pks else []
        return sorted(children, key=lambda child: child.pk)

    def child_pairs(self, pks: Collection[int]) -> list[tuple[int, int]]:
        children = self.children([item.pk for item in self.items(pks) if item.child_count])
        return [(child.parent, child.pk) for child in children if child.parent is not None and child.live]

    def blocking_pairs(self, pks: Collection[int], *, upstream: bool) -> list[tuple[int, int]]:
        self._read_links(pks, upstream=upstream)
        return [(pk, other.pk) for pk in pks for other in self.linked(pk, upstream=upstream) if other.live]

    def linked(self, pk: int, *, upstream: bool) -> list[Item]:
        """An item's prerequisites, or else its waiters; deleted ones too."""
        self._read_links([pk], upstream=upstream)
        return self.items(self._linked[upstream][pk])

    def links_of(self, item: Item) -> list[LinkRecord]:
        """Its links of every type, incoming first."""
        incoming = self._ledger.find(LinkRecord, equal("target", item.pk)) if item.links_in else []
        outgoing = self._ledger.find(LinkRecord, equal("source", item.pk)) if item.links_out else []
        prerequisites = sorted(link.source for link in incoming if link.type == "blocks")
        self._linked[True][item.pk] = prerequisites
        self.items(prerequisites)
        return sorted(incoming, key=lambda link: link.source) + sorted(outgoing, key=lambda link: link.target)

    def note_link(self, source: int, target: int, *, exists: bool) -> None:
        for upstream, near, far in ((True, target, source), (False, source, target)):
            if (known := self._linked[upstream].get(near)) is not None:
                known.append(far) if exists else known.remove(far)

    def in_working_order(self, pks: Collection[int]) -> list[int]:
        """Each item after those of its children and prerequisites that are among them."""
        family = list(dict.fromkeys(pk for item in self.items(pks) for pk in (*item.ancestors, item.pk)))
        places, wanted = {pk: place for place, pk in enumerate(family)}, set(pks)
        links = [
            (places[source], places[pk])
            for pk, source in self.blocking_pairs(family, upstream=True)
            if source in places
        ]
        order = Network([places.get(item.parent or 0) for item in self.items(family)], links).order()
        return [family[event // 2] for event in order if event % 2 and family[event // 2] in wanted]

    def read_around(self, pks: Collection[int]) -> None:
        """Read the items' prerequisites and waiters now, in place of one item at a time."""
        for upstream in (True, False):
            self._fetch(self._unread(pks, upstream=upstream), upstream=upstream)

    def _read_links(self, pks: Collection[int], *, upstream: bool) -> None:
        wanted = self._unread(pks, upstream=upstream)
        if not wanted:
            return
        self._reads[upstream] += 1
        if self._reads[upstream] <= STEPS_BEFORE_READING_AHEAD:
            self._fetch(wanted, upstream=upstream)
            return
        # The other direction keeps its count: a walk reads both, and may be going that way.
        self._reads[upstream] = 0
        self.read_around(self._ledger.store.chain(wanted, upstream=upstream))

    def _unread(self, pks: Collection[int], *, upstream: bool) -> list[int]:
        known, unread = self._linked[upstream], []
        for item in self.items([pk for pk in pks if pk not in known]):
            if item.links_in if upstream else item.links_out:
                unread.append(item.pk)
            else:
                known[item.pk] = []
        return unread

    def _fetch(self, pks: list[int], *, upstream: bool) -> None:
        if not pks:
            return
        links = self._ledger.find(
            LinkRecord, one_of("target" if upstream else "source", pks), equal("type", "blocks")
        )
        pairs = sorted(
            (link.target, link.source) if upstream else (link.source, link.target) for link in links
        )
        self._linked[upstream].update({pk: [] for pk in pks})
        for near, far in pairs:
            self._linked[upstream][near].append(far)
        self.items([far for _, far in pairs])
