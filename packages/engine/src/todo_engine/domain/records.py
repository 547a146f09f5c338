"""What every stored record has in common.

A record refers to another by `pk`, a number that is unique in its enterprise. Callers never see
those: a result shows the name, key or id in its place.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, ClassVar, cast
from uuid import UUID, uuid7

import msgspec
from attrs import frozen

from todo_engine.domain.words import Searchable


@frozen(slots=False, kw_only=True)
class Record:
    KIND: ClassVar[str]
    # Fields that hold another record's pk, or a tuple of them, and that record's kind.
    REFERS: ClassVar[Mapping[str, str]] = {}
    # In a counter, the fields that add up. The others are its key.
    SUMMED: ClassVar[tuple[str, ...]] = ()


@frozen(slots=False, kw_only=True)
class Entity(Record):
    """A record with an identity, whose changes are journalled."""

    UNJOURNALLED: ClassVar[frozenset[str]] = frozenset({"pk", "uuid", "created_at", "updated_at"})
    SEARCHED: ClassVar[frozenset[str]] = frozenset()

    pk: int
    uuid: str
    created_at: datetime
    updated_at: datetime

    @property
    def label(self) -> str:
        """What a person calls it."""
        return self.uuid

    def searchable(self) -> Searchable:
        """What finds it, made from the `SEARCHED` fields. Only a kind that has some needs this."""
        raise NotImplementedError


@frozen(slots=False, kw_only=True)
class Alias(Record):
    """A name that finds an entity: a member's names, an item's former id, a project's folder."""

    KIND = "alias"

    space: str
    name: str
    target: int


if TYPE_CHECKING:
    from attrs import evolve as evolve
else:

    def evolve(record, /, **changes):
        """`attrs.evolve` for records, which have no validators. It is several times faster on a wide one."""
        changed = object.__new__(type(record))
        changed.__dict__.update(record.__dict__, **changes)
        return changed


def pk_of(entity: Entity | None) -> int | None:
    return entity.pk if entity else None


def per_class[F: Callable[..., Any]](function: F) -> F:
    """`functools.cache`, typed so that it takes a class, which type checkers do not see as hashable."""
    return cast(F, cache(function))


def digest(value: Any) -> str:
    return blake2b(msgspec.json.encode(value, order="sorted"), digest_size=8).hexdigest()


def new_uuid() -> str:
    """A version 7 UUID. It starts with the time, which keeps index inserts together."""
    return str(uuid7())


def as_uuid(text: str) -> str | None:
    """The standard spelling of `text`, if it is a UUID."""
    try:
        return str(UUID(text.strip()))
    except ValueError:
        return None
