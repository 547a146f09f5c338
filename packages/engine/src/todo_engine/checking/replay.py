"""Replays the journal, and compares the outcome with the stored records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from todo_engine.domain.items import CommentRecord, Item, LinkRecord
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.members import MemberRecord
from todo_engine.domain.planning import PLAIN_KINDS
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Compare, Condition, equal, one_of
from todo_engine.domain.records import Entity
from todo_engine.runtime.ledger import journalled_difference
from todo_engine.store.interface import Transaction

# An export leaves API keys behind, and keeps their journal entries.
OTHER_KINDS: tuple[type[Entity], ...] = (MemberRecord, ProjectRecord, *PLAIN_KINDS.values())
# An item can be born blocked, which has no entry. The recount checks the flag.
NOT_REPLAYED = "blocked"


class _Outcome:
    """What a run of entries leaves behind."""

    def __init__(self) -> None:
        self.values: dict[int, dict[str, Any]] = defaultdict(dict)
        self.names: dict[int, str] = {}
        self.links: set[LinkRecord] = set()

    def apply(self, entity: str, name: str, subject: int | None, old: Any, new: Any) -> None:
        if entity == LinkRecord.KIND:
            (self.links.add if new else self.links.discard)(LinkRecord(**(new or old)))
        elif subject is not None:
            self.names[subject] = f"{entity.replace('_', ' ')} {name}"
            self.values[subject].update(new if entity != CommentRecord.KIND else {"body": new.get("body")})


class Replay:
    def __init__(self, store: Transaction, report: Callable[[str], None]) -> None:
        self._store, self._report = store, report
        self._item_entries = 0

    def check_items(self, items: Sequence[Item], comments: Sequence[CommentRecord]) -> None:
        """Their fields, their comments and the links to them."""
        pks, store = [item.pk for item in items], self._store
        self._compare(outcome := self._replayed(one_of("item", pks)), [*items, *comments])
        keys = {item.pk: item.key for item in items}
        for link in outcome.links.symmetric_difference(store.find(LinkRecord, one_of("target", pks))):
            there, not_there = ("journal", "store") if link in outcome.links else ("store", "journal")
            self._report(
                f"A {link.type} link to {keys[link.target]} is in the {there}, and not the {not_there}."
            )

    def check_the_rest(self, others: Sequence[Entity]) -> int:
        """Call it after every item has been checked. Gives the number of entries."""
        store, last = self._store, self._store.enterprise.last_change
        kinds = one_of("entity", [kind.KIND for kind in OTHER_KINDS])
        self._compare(self._replayed(equal("item", None), kinds), others)
        stored, counted = store.count(ChangeRecord), store.count(ChangeRecord, Compare("cursor", "<=", last))
        if not stored == counted == last:
            self._report(f"The journal should have the entries 1 to {last:,}, and has {stored:,} entries.")
        if strays := store.count(ChangeRecord, Compare("item", "!=", None)) - self._item_entries:
            self._report(f"The journal has {strays:,} entries about items that are missing.")
        return stored

    def _replayed(self, *where: Condition) -> _Outcome:
        fields, outcome = ("cursor", "item", "entity", "id", "subject", "old", "new"), _Outcome()
        for _, item, *entry in sorted(self._store.values(ChangeRecord, fields, *where)):
            self._item_entries += item is not None
            outcome.apply(*entry)
        return outcome

    def _compare(self, outcome: _Outcome, entities: Iterable[Entity]) -> None:
        for entity in entities:
            if entity.pk not in outcome.values:
                self._report(f"The journal has nothing on the {name_of(entity)}.")
                continue
            stored, replayed = _journalled(entity), outcome.values.pop(entity.pk)
            # A new entity's entry leaves out the fields that are empty.
            differing = [
                name
                for name in sorted({*stored, *replayed} - {NOT_REPLAYED})
                if (stored.get(name) or None) != (replayed.get(name) or None)
            ]
            if differing:
                self._report(
                    f"The {outcome.names[entity.pk]} differs from its journal in {', '.join(differing)}."
                )
        for pk in outcome.values:
            self._report(f"The {outcome.names[pk]} is in the journal, and not the store.")


def name_of(entity: Entity) -> str:
    return f"{entity.KIND.replace('_', ' ')} {entity.label}"


def _journalled(entity: Entity) -> dict[str, Any]:
    if isinstance(entity, CommentRecord):
        return {"body": None if entity.withdrawn else entity.body}
    values: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(journalled_difference(None, entity)[1]))
    return values
