"""From records to results: each pk becomes the name that a person sees, if the caller may see it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

import attrs
import msgspec

from todo_engine.domain.items import ItemBrief
from todo_engine.domain.members import Identity
from todo_engine.domain.planning import PLAIN_KINDS
from todo_engine.domain.query import one_of
from todo_engine.domain.records import Record, per_class
from todo_engine.runtime.ledger import Ledger
from todo_engine.runtime.roster import Roster

HIDDEN = "(hidden)"


class Presenter:
    def __init__(self, ledger: Ledger, roster: Roster, identity: Identity) -> None:
        self._ledger = ledger
        self._roster = roster
        self._identity = identity

    def one[V](self, view: type[V], record: Record, **extra: Any) -> V:
        return self.all(view, [record], [extra])[0]

    def all[V](
        self, view: type[V], records: Sequence[Record], extras: Sequence[Mapping[str, Any]] = ()
    ) -> list[V]:
        """Each record as a `view`, with the fields that it lacks from the mapping beside it."""
        if not records:
            return []
        copied, referring = _plan(view, type(records[0]))
        stored = [vars(record) for record in records]
        names = self.names((kind, row[field]) for row in stored for field, kind in referring)
        results = []
        for index, row in enumerate(stored):
            result = object.__new__(view)
            values = vars(result)
            values.update(_blank(view))
            for field, source in copied:
                values[field] = row[source]
            for field, _ in referring:
                values[field] = named(row[field], names)
            if extras:
                values.update(extras[index])
            results.append(result)
        return results

    def names(self, references: Iterable[tuple[str, Any]]) -> dict[int, str]:
        """The names of the records that the caller may see. A reference is a kind, and a pk or several."""
        wanted: dict[str, set[int]] = defaultdict(set)
        for kind, value in references:
            if value:
                wanted[kind].update((value,) if isinstance(value, int) else value)
        names = {pk: member.name for pk, member in self._roster.members(wanted["member"]).items()}
        names |= {pk: self._roster.projects[pk].key for pk in wanted["project"] if self._identity.sees(pk)}
        for kind in wanted.keys() & PLAIN_KINDS.keys():
            labels = self._roster.labels(PLAIN_KINDS[kind], wanted[kind]).items()
            names |= {
                pk: label for pk, (label, project) in labels if not project or self._identity.sees(project)
            }
        briefs = self.briefs(wanted["work_item"])
        return names | {item.pk: item.key for item in briefs if self._identity.sees(item.project)}

    def briefs(self, pks: Iterable[int]) -> list[ItemBrief]:
        """Items by pk, visible or not, without reading their long fields."""
        found: list[ItemBrief] = []
        missing = []
        for pk in pks:
            if isinstance(known := self._ledger.peek(pk), ItemBrief):
                found.append(known)
            else:
                missing.append(pk)
        return [*found, *(self._ledger.find(ItemBrief, one_of("pk", missing)) if missing else ())]


def named(value: Any, names: Mapping[int, str]) -> Any:
    if value is None:
        return None
    if isinstance(value, int):
        return names.get(value, HIDDEN)
    return tuple(names[pk] for pk in value if pk in names)


@per_class
def _blank(view: Any) -> dict[str, Any]:
    """The view's fields in order, with their defaults."""
    return {field.name: field.default for field in attrs.fields(view)}


@per_class
def _plan(view: Any, kind: type[Record]) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The view's fields that are copied, each with its source; and those that are named, with their kind."""
    stored = attrs.fields_dict(kind)
    shared = [name for name in _blank(view) if name in stored]
    copied = [(name, name) for name in shared if name not in kind.REFERS]
    if "id" in _blank(view) and "id" not in stored:
        copied.append(("id", "key" if issubclass(kind, ItemBrief) else "uuid"))
    return copied, [(name, kind.REFERS[name]) for name in shared if name in kind.REFERS]


def as_json(value: Any) -> Any:
    """A result as the dicts, lists, text and numbers that every host sends."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is tuple or kind is list:
        return [as_json(each) for each in value]
    if kind is dict:
        return {str(key): as_json(each) for key, each in value.items()}
    if kind is datetime or kind is date:
        return msgspec.to_builtins(value)
    sparse = getattr(kind, "SPARSE", ())
    result = {}
    for name in _blank(kind):
        each = getattr(value, name)
        if each or name not in sparse:
            result[name] = each if type(each) in _PLAIN else as_json(each)
    return result


_PLAIN = frozenset({str, int, float, bool, type(None)})
