"""Conditions on records, which rules and operations state and any store can run."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from todo_engine.domain.records import Record
from todo_engine.domain.words import Term

# Met by at least one term of every group.
type Groups = tuple[tuple[Term, ...], ...]


class Compare(NamedTuple):
    """Statuses compare in `STATUS_ORDER`, and priorities from critical to low."""

    field: str
    operator: Literal["=", "!=", "<", "<=", ">", ">=", "in"]
    value: Any


class AnyOf(NamedTuple):
    conditions: tuple[Condition, ...]


class AllOf(NamedTuple):
    conditions: tuple[Condition, ...]


class Not(NamedTuple):
    """Holds wherever `condition` does not, also where that compares an empty field."""

    condition: Condition


class Among(NamedTuple):
    """`field` equals the `source` field of some record of `kind` that meets `where`."""

    field: str
    kind: type[Record]
    source: str
    where: tuple[Condition, ...]


class After(NamedTuple):
    """The record sorts after `values` in `order`, whose fields all run in one direction."""

    order: tuple[str, ...]
    values: tuple[Any, ...]


class Matches(NamedTuple):
    """The entity's words meet `groups`, and none of `without`."""

    groups: Groups
    without: tuple[Groups, ...] = ()
    # Advice to test each record, as so many match that gathering them all would take longer.
    by_row: bool = False
    # Advice that few can match, so that no sample need say so.
    is_rare: bool = False


class EachOf(NamedTuple):
    """Like `AnyOf`, for exclusive conditions whose records an index has in the wanted order."""

    conditions: tuple[Condition, ...]


type Condition = Compare | AnyOf | AllOf | Not | Among | After | Matches | EachOf


def equal(field: str, value: Any) -> Compare:
    return Compare(field, "=", value)


def one_of(field: str, values: Collection[Any]) -> Condition:
    """`field` has one of `values`, among which None stands for an empty field."""
    distinct = list(dict.fromkeys(values))
    if len(distinct) == 1:
        return equal(field, distinct[0])
    if None in distinct:
        return AnyOf((equal(field, None), one_of(field, [value for value in distinct if value is not None])))
    return Compare(field, "in", distinct)
