"""The values that take one journal entry back, given what has happened to the entity since."""

from collections.abc import Mapping
from typing import Any, get_type_hints

import msgspec

from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.records import Entity, per_class
from todo_engine.runtime.ledger import journalled_difference

UNDONE = "undone"
# Lists in which an entry can be taken back while later ones stay.
SETS = ("labels", "references", "documents")


@per_class
def _types(kind: type[Entity]) -> dict[str, Any]:
    return get_type_hints(kind)


def reversal(
    entry: ChangeRecord, entity: Entity, originals: Mapping[str, Any], ignored: tuple[str, ...] = ()
) -> tuple[dict[str, Any], list[str]]:
    """The values to set, and the fields that have since been changed to something else.

    A field that already has its value from before all that is being undone, in `originals`, is left alone.
    """
    values, clashes = {}, []
    for name in (name for name in entry.old if name not in ignored):
        old, new, now = entry.old[name], entry.new[name], _stored(getattr(entity, name))
        if name == "deleted_at":
            now = (new or old) if now else None
        if name == "metadata":
            old, keys = _metadata_reversal(old, new, now)
            clashes += [f"metadata.{key}" for key in keys]
        elif now != new and name in SETS:
            kept = [each for each in now if each in old or each not in new]
            old = kept + [each for each in old if each not in (*new, *now)]
        elif now != new:
            clashes += [] if now == originals[name] or now == old else [name]
            continue
        if old != now or (name == "metadata" and canonical(old) != canonical(now)):
            values[name] = msgspec.convert(old, _types(type(entity))[name])
    return values, clashes


def _metadata_reversal(
    old: dict[str, Any], new: dict[str, Any], now: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """Key by key. It also gives the keys that have since been changed to something else."""
    if canonical(now) == canonical(new):
        return old, []
    values, clashes = dict(now), []
    for key in old | new:
        before, after, current = (canonical(each.get(key)) for each in (old, new, now))
        if before == after or current == before:
            continue
        if current != after:
            clashes.append(key)
        elif key in old:
            values[key] = old[key]
        else:
            del values[key]
    return values, clashes


def canonical(value: Any) -> bytes:
    """For comparing. To Python, true equals 1; in a user's JSON they differ."""
    return msgspec.json.encode(_stored(value), order="sorted")


def edited_since_creation(entry: ChangeRecord, entity: Entity, ignored: tuple[str, ...] = ()) -> list[str]:
    """The fields that no longer have the values that `entry` created the entity with."""
    now = _stored(journalled_difference(None, entity)[1])
    return [name for name in now | entry.new if name not in ignored and now.get(name) != entry.new.get(name)]


def _stored(value: Any) -> Any:
    """As it reads back from the journal."""
    return msgspec.json.decode(msgspec.json.encode(value))
