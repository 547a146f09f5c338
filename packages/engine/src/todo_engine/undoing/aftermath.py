"""What else has happened since the changes that are being undone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from todo_engine.domain.items import Item
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.query import Among, Compare, one_of
from todo_engine.runtime.work import Work
from todo_engine.workflow.graph import Graph

UNDONE = "undone"
# What a parent's status follows from.
STANDING = ("status", "parent", "deleted_at")


class Aftermath:
    def __init__(self, work: Work, graph: Graph, entries: Sequence[ChangeRecord]) -> None:
        """`entries` are newest first."""
        self._work = work
        self._undoing = {entry.cursor for entry in entries}
        self._since = Compare("cursor", ">", entries[-1].cursor)
        # By subject and field, the last entry that is not being undone.
        self._latest: dict[tuple[int | None, str], ChangeRecord] = {}
        self._disturbed: set[int] = set()
        if work.ledger.last_change - entries[-1].cursor == len(entries) - 1:
            return
        items = graph.items({entry.item for entry in entries if entry.item})
        families = {pk for item in items for pk in (*item.ancestors, item.pk)}
        families |= {
            entry.old["parent"] for entry in entries if entry.entity == Item.KIND and entry.old.get("parent")
        }
        later = self._later(families)
        for entry in later:
            self._latest.update(dict.fromkeys(((entry.subject, name) for name in entry.new), entry))
        for item in graph.items(_moved_on(later)):
            self._disturbed.update((*item.ancestors, item.pk))

    def _later(self, families: Collection[int]) -> list[ChangeRecord]:
        siblings = Among("item", Item, "pk", (one_of("parent", families),))
        found = [*self._work.ledger.find(ChangeRecord, one_of("item", families), self._since)]
        found += self._work.ledger.find(ChangeRecord, siblings, self._since)
        others = {
            each.cursor: each
            for each in found
            if each.cursor not in self._undoing and each.entity == Item.KIND
        }
        return [others[cursor] for cursor in sorted(others)]

    def is_disturbed(self, parent: int) -> bool:
        """Other work has moved on at or below it, so its status follows the rules and not the journal."""
        return parent in self._disturbed

    def overwriter(self, entry: ChangeRecord, field: str) -> ChangeRecord | None:
        """The last change to that field after `entry`, unless it has itself been taken back."""
        latest = self._latest.get((entry.subject, field))
        return latest if latest and latest.cursor > entry.cursor and latest.action != UNDONE else None


def _moved_on(later: Sequence[ChangeRecord]) -> list[int]:
    """The items whose standing these entries leave other than they found it."""
    first: dict[int, dict[str, Any]] = defaultdict(dict)
    last: dict[int, dict[str, Any]] = defaultdict(dict)
    for entry in later:
        assert entry.item is not None
        old, new = (
            ({"deleted_at": True}, {"deleted_at": None})
            if entry.action == "created"
            else (entry.old, entry.new)
        )
        for name in (name for name in STANDING if name in old):
            first[entry.item].setdefault(name, bool(old[name]) if name == "deleted_at" else old[name])
            last[entry.item][name] = bool(new[name]) if name == "deleted_at" else new[name]
    return [pk for pk in first if first[pk] != last[pk]]
