"""The records that one operation reads and writes, with the journal of what it changed.

Writes are held back and sent together: before a query that could see them, and at the end.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from operator import add, attrgetter
from typing import Any, cast

import msgspec
from attrs import NOTHING, Factory, fields, frozen

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.items import LinkRecord
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.query import Condition, one_of
from todo_engine.domain.records import Entity, Record, evolve, new_uuid, per_class
from todo_engine.store.interface import Transaction


@frozen
class Stamp:
    """Who is writing."""

    actor: int
    acting_for: int | None
    session: str
    correlation_id: str


class Ledger:
    def __init__(self, transaction: Transaction, now: datetime) -> None:
        self.now = now
        self.enterprise = transaction.enterprise
        self.stamp: Stamp | None = None
        self._transaction = transaction
        self._last_pk = self.enterprise.last_pk
        self.last_change = self.enterprise.last_change
        self._latest_at = self.enterprise.latest_at
        self._known: dict[int, Entity] = {}
        # For each entity with unsent changes, what the store holds; None if it is new.
        self._unsent: dict[int, Entity | None] = {}
        self._additions: list[Record] = []
        self._sums: dict[tuple[Any, ...], tuple[Record, tuple[float, ...]]] = {}
        self._entries: list[ChangeRecord] = []

    @property
    def store(self) -> Transaction:
        """The transaction, once it has everything that was written so far."""
        if self._unsent or self._additions or self._sums:
            self._send()
        return self._transaction

    def find[R: Record](
        self,
        kind: type[R],
        *where: Condition,
        order: tuple[str, ...] = (),
        limit: int | None = None,
        offset: int = 0,
    ) -> list[R]:
        records = self.store.find(kind, *where, order=order, limit=limit, offset=offset)
        if issubclass(kind, Entity):
            self._known.update((entity.pk, entity) for entity in cast(list[Entity], records))
        return records

    def first[R: Record](self, kind: type[R], *where: Condition, order: tuple[str, ...] = ()) -> R | None:
        return next(iter(self.find(kind, *where, order=order, limit=1)), None)

    def get[E: Entity](self, kind: type[E], pk: int) -> E:
        return cast(E, self._known.get(pk) or self.many(kind, [pk])[0])

    def many[E: Entity](self, kind: type[E], pks: Collection[int]) -> list[E]:
        """The entities as they stand now, in the order of `pks`."""
        if missing := [pk for pk in pks if pk not in self._known]:
            # Nothing unsent can touch these, so there is no need to send first.
            self._known.update(
                (each.pk, each) for each in self._transaction.find(kind, one_of("pk", missing))
            )
        return [cast(E, self._known[pk]) for pk in pks]

    def peek(self, pk: int) -> Entity | None:
        """The entity, if this operation already has it."""
        return self._known.get(pk)

    def reserve(self, amount: int) -> range:
        """The pks for so many new entities."""
        self._last_pk += amount
        return range(self._last_pk - amount + 1, self._last_pk + 1)

    def identity(self, reserved: int | None = None) -> dict[str, Any]:
        """The fields that every new entity starts with."""
        pk = reserved or self.reserve(1)[0]
        return {"pk": pk, "uuid": new_uuid(), "created_at": self.now, "updated_at": self.now}

    def put(self, old: Entity | None, new: Entity) -> None:
        """Store an entity, without a journal entry."""
        self._unsent.setdefault(new.pk, old)
        self._known[new.pk] = new

    def add(self, record: Record) -> None:
        self._additions.append(record)

    def accumulate(self, record: Record, times: int = 1) -> None:
        """Add to a counter. What is added and taken away again is never sent."""
        key_of, amounts_of = _counter_parts(type(record))
        key, amounts = key_of(record), amounts_of(record)
        amounts = amounts if times == 1 else tuple(times * each for each in amounts)
        earlier = self._sums.get(key)
        self._sums[key] = (
            record,
            amounts if earlier is None else tuple(map(add, amounts, earlier[1], strict=True)),
        )

    def journal_edit(self, old: Entity | None, new: Entity, action: str, **context: Any) -> int:
        before, after = journalled_difference(old, new)
        return self.journal(action, new.KIND, new.label, before, after, subject=new.pk, **context)

    def journal(
        self,
        action: str,
        entity: str,
        label: str,
        old: Mapping[str, Any],
        new: Mapping[str, Any],
        *,
        subject: int | None = None,
        item: int | None = None,
        project: int | None = None,
        **context: Any,
    ) -> int:
        """Append an entry, and give its cursor."""
        assert self.stamp is not None
        self.last_change += 1
        if was_latest := self._latest_at is None or self.now > self._latest_at:
            self._latest_at = self.now
        self._entries.append(
            ChangeRecord(
                cursor=self.last_change,
                action=action,
                entity=entity,
                id=label,
                old=msgspec.to_builtins(old),
                new=msgspec.to_builtins(new),
                at=self.now,
                actor=self.stamp.actor,
                acting_for=self.stamp.acting_for,
                session=self.stamp.session,
                correlation_id=self.stamp.correlation_id,
                subject=subject,
                item=item,
                project=project,
                was_latest=was_latest,
                **context,
            )
        )
        return self.last_change

    def journal_link(
        self, link: LinkRecord, label: str, project: int, sources_project: int, *, exists: bool
    ) -> int:
        """The entry goes in the target's history, so `label` and `project` are the target's."""
        old, new = ({}, vars(link)) if exists else (vars(link), {})
        other = None if sources_project == project else sources_project
        action = "linked" if exists else "unlinked"
        return self.journal(
            action, link.KIND, label, old, new, item=link.target, project=project, other_project=other
        )

    def release(self) -> None:
        """Send all so far, and let go of it. It is read again if it is needed."""
        self._additions += self._entries
        self._send()
        self._entries, self._known = [], {}

    def finish(self) -> None:
        """Send all that is left."""
        self.release()
        stored = self._transaction.enterprise
        current = evolve(
            self.enterprise, last_pk=self._last_pk, last_change=self.last_change, latest_at=self._latest_at
        )
        if changed := _difference(stored, current):
            self._transaction.update([(stored, changed)])

    def _send(self) -> None:
        inserts: dict[type[Record], list[Record]] = defaultdict(list)
        updates, searched = [], []
        for pk, old in self._unsent.items():
            new = self._known[pk]
            if old is None:
                inserts[type(new)].append(new)
            elif changed := _difference(old, new):
                updates.append((old, changed))
            if new.SEARCHED and (old is None or not new.SEARCHED.isdisjoint(changed)):
                searched.append(new)
        for record in self._additions:
            inserts[type(record)].append(record)
        self._send_sums()
        # A store may still be at a large write when it returns. So words are split while it stores the
        # entities, and it indexes them while the operation prepares its next batch.
        for kind in sorted(inserts, key=lambda kind: bool(getattr(kind, "SEARCHED", None))):
            self._transaction.insert(inserts[kind])
        texts = {each.pk: each.searchable().indexed() for each in searched}
        self._transaction.update(updates)
        self._transaction.index(texts, are_new=not any(self._unsent[pk] for pk in texts))
        self._unsent, self._additions = {}, []

    def _send_sums(self) -> None:
        counters: dict[type[Record], list[Record]] = defaultdict(list)
        for record, amounts in self._sums.values():
            if any(amounts):
                counters[type(record)].append(
                    evolve(record, **dict(zip(record.SUMMED, amounts, strict=True)))
                )
        for records in counters.values():
            self._transaction.accumulate(records)
        self._sums = {}


@per_class
def _counter_parts(kind: type[Record]) -> tuple[Callable[[Record], Any], Callable[[Record], Any]]:
    key = (each.name for each in fields(kind) if each.name not in kind.SUMMED)
    return attrgetter("KIND", *key), attrgetter(*kind.SUMMED)


def _difference(old: Entity, new: Entity) -> dict[str, Any]:
    before = vars(old)
    return {name: value for name, value in vars(new).items() if _differs(before[name], value)}


def _differs(old: Any, new: Any) -> bool:
    if old is new:
        return False
    # To Python, true equals 1. In a user's JSON they differ.
    return old != new or (isinstance(new, dict) and _canonical(old) != _canonical(new))


def _canonical(value: Any) -> bytes:
    return msgspec.json.encode(value, order="sorted")


@per_class
def _defaults(kind: type[Entity]) -> dict[str, Any]:
    def default(value: Any) -> Any:
        return value.factory() if isinstance(value, Factory) else value  # type: ignore[arg-type]

    return {each.name: default(each.default) for each in fields(kind) if each.name not in kind.UNJOURNALLED}


def journalled_difference(old: Entity | None, new: Entity) -> tuple[dict[str, Any], dict[str, Any]]:
    """The old and new values of the fields that changed. A new entity lists those that are set."""
    defaults, after = _defaults(type(new)), vars(new)
    if old is None:
        return {}, {name: after[name] for name in defaults if after[name] or defaults[name] is NOTHING}
    before = vars(old)
    changed = [name for name in defaults if _differs(before[name], after[name])]
    return {name: before[name] for name in changed}, {name: after[name] for name in changed}


def edit_enterprise(ledger: Ledger, new: EnterpriseRecord) -> None:
    """Its pk counts enterprises and not its own records, so it is kept apart from them."""
    before, after = journalled_difference(ledger.enterprise, new)
    if after:
        ledger.enterprise = evolve(new, updated_at=ledger.now)
        ledger.journal("updated", new.KIND, new.label, before, after)
