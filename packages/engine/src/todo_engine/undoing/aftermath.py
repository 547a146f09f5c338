"""What else has happened since the changes that are being undone."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from todo_engine.domain.items import Item, LinkRecord
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.query import Among, Compare, Condition, one_of
from todo_engine.domain.records import Entity
from todo_engine.runtime.work import Work
from todo_engine.undoing.overwrites import Overwrites, edits_between, edits_of
from todo_engine.workflow.graph import Graph

# What a parent's status follows from.
STANDING = ("status", "parent", "deleted_at")


class Aftermath:
    def __init__(self, work: Work, graph: Graph, entries: Sequence[ChangeRecord]) -> None:
        """`entries` are newest first."""
        self._work = work
        self._disturbed: set[int] = set()
        self.overwrites = Overwrites((), ())
        if work.ledger.last_change - entries[-1].cursor == len(entries) - 1:
            return
        undoing = {entry.cursor for entry in entries}
        history = _history(work, graph, entries)
        self.overwrites = Overwrites(undoing, history)
        later = [each for each in history if each.cursor not in undoing and each.entity == Item.KIND]
        for item in graph.items(_moved_on(later)):
            self._disturbed.update((*item.ancestors, item.pk))

    def is_disturbed(self, parent: int) -> bool:
        """Other work has moved on at or below it, so its status follows the rules and not the journal."""
        return parent in self._disturbed

    def objection(
        self, entry: ChangeRecord, entity: Entity, values: Mapping[str, Any], clashes: Collection[str]
    ) -> str | None:
        """Why `entry` cannot be taken back by setting `values`. `clashes` are already known to be changed."""
        now = {name: getattr(entity, name) for name in values}
        overwritten = self.overwrites.against(entry, edits_between(entity.pk, now, values))
        if not (clashes or overwritten):
            return None
        later = overwritten or self.overwrites.against(entry, edits_of(entry))
        # Who did what in a hidden project stays hidden.
        actors = [
            self._work.roster.member(each.actor).name
            for each in later.values()
            if each.project is None or self._work.identity.sees(each.project)
        ]
        by = f" by {', '.join(sorted(set(actors)))}" if actors else ""
        return f"its {', '.join(sorted({*clashes, *overwritten}))} has been changed since{by}"


def _history(work: Work, graph: Graph, entries: Sequence[ChangeRecord]) -> list[ChangeRecord]:
    """Those entries, and all since that may bear on them, oldest first."""
    items = graph.items({entry.item for entry in entries if entry.item})
    families = {pk for item in items for pk in (*item.ancestors, item.pk)}
    families |= {
        each.old["parent"] for each in entries if each.entity == Item.KIND and each.old.get("parent")
    }
    selections: list[Condition] = [
        one_of("item", families),
        Among("item", Item, "pk", (one_of("parent", families),)),
        # A link is journalled under its target.
        Among("item", LinkRecord, "target", (one_of("source", families),)),
    ]
    if others := {entry.subject for entry in entries if entry.subject and not entry.item}:
        selections.append(one_of("subject", others))
    since = Compare("cursor", ">", entries[-1].cursor)
    found = {entry.cursor: entry for entry in entries}
    for where in selections:
        found |= {each.cursor: each for each in work.ledger.find(ChangeRecord, where, since)}
    return [found[cursor] for cursor in sorted(found)]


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
