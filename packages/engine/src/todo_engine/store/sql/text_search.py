"""The full-text index, and the choice of how to read it.

An index gathers every match before it can give the first, which is slow for a word that most rows
have. Reading rows from the newest until enough match is slow for a word that few have. A sample of
the rows tells the two apart.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import cached_property, lru_cache, partial
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Executable,
    Select,
    bindparam,
    literal_column,
    select,
    union_all,
)

from todo_engine.domain.query import Matches
from todo_engine.domain.values import DEFAULT_PAGE
from todo_engine.domain.words import Words
from todo_engine.store.sql.columns import Number

SAMPLE_HITS = 6
# The sample is taken in so many places, as the newest rows may all be from one import or project.
WINDOWS = 4
# A scan that has gone this many times further than the sample promised gives up.
SCAN_PATIENCE = 3

Run = Callable[[Executable, dict[str, Any]], list[Any]]
Bound = ColumnElement[int]
LOW, HIGH = bindparam("low", type_=Number), bindparam("high", type_=Number)


class TextSearch(ABC):
    """Each word is stored with its enterprise in front, so no query can match, or pay for, another's."""

    #: Creates the index, which SQLAlchemy's tables cannot describe on every database.
    ddl: tuple[str, ...]
    #: Sets the words of the entity in the parameters that `row` gives.
    write: Executable
    #: Gives the pk and the words, with spaces between, of each entity in `pks`.
    read: Executable
    #: What reading a row costs a scan, in units of what one match costs the index.
    scan_cost: float
    #: The same where any matches will do, so that the index need not read their rows.
    unordered_scan_cost: float
    #: The same for a list of items, where a scan looks each one's words up, and a match needs its item.
    join_cost: float
    #: Asked for the newest matches, the index first gathers those of this many rows.
    first_gathered = math.inf

    def __init__(self) -> None:
        self._newest = lru_cache(64)(partial(self.newest, low=LOW, high=HIGH))

    @abstractmethod
    def row(self, enterprise: int, pk: int, words: Words) -> dict[str, Any]: ...

    @abstractmethod
    def query(self, enterprise: int, condition: Matches, *, by_row: bool) -> str:
        """The condition, as the index or as the test of one row takes it."""

    @abstractmethod
    def holds(
        self, pk: ColumnElement[int], query: BindParameter[Any], *, by_row: bool
    ) -> ColumnElement[bool]:
        """The entity `pk` matches."""

    @abstractmethod
    def newest(self, limit: int, low: Bound, high: Bound, *, by_row: bool, in_order: bool) -> Select[Any]:
        """The pks of the newest matches of `query`, with `low` <= pk < `high`."""

    def gathers_all(self, condition: Matches) -> bool:
        """Whether the index has to gather every match of this before it gives the first."""
        return True

    def is_dense(self, some: Collection[int], rows: int) -> bool:
        """Whether testing each item finds a page sooner than gathering every match does."""
        middle = sorted(some)[len(some) // 4 : -len(some) // 4]
        share = len(middle) / (middle[-1] - middle[0] + 1)
        return share > math.sqrt(DEFAULT_PAGE * self.join_cost / rows)

    def find(
        self, run: Run, enterprise: int, condition: Matches, limit: int, high: int, *, in_order: bool = True
    ) -> list[int]:
        # The share of matching rows at which both ways cost the same.
        gathered = min(high, self.first_gathered) if in_order else high
        cost = limit * (self.scan_cost if in_order else self.unordered_scan_cost) / max(gathered, 1)
        even = math.sqrt(cost)
        if not in_order and sum(term.prefix for group in condition.groups for term in group) > 1:
            # The index gathers each start apart, and each of two is in about the root of that share.
            even = (cost / 2) ** (2 / 3)
        if even < 1 / 2 and not condition.is_rare and self.gathers_all(condition):
            sample = self._scan(run, self._sample, enterprise, condition, high, SAMPLE_HITS / even / WINDOWS)
            if len(sample) == SAMPLE_HITS:
                top, rows = high if in_order else max(sample) + 1, SCAN_PATIENCE * limit / even
                scan = self._newest(limit, by_row=True, in_order=True)
                found = self._scan(run, scan, enterprise, condition, top, rows)
                if len(found) == limit or (top == high and rows >= high):
                    return found
        return self._from_index(run, enterprise, condition, limit, high, in_order=in_order)

    def _scan(
        self, run: Run, statement: Executable, enterprise: int, condition: Matches, high: int, rows: float
    ) -> list[int]:
        query, low = self.query(enterprise, condition, by_row=True), max(high - math.ceil(rows), 0)
        values = {"query": query, "low": low, "high": high, "stride": high // WINDOWS}
        return [pk for (pk,) in run(statement, values | {"tenant": enterprise})]

    def _from_index(
        self, run: Run, enterprise: int, condition: Matches, limit: int, high: int, *, in_order: bool = True
    ) -> list[int]:
        values = {"query": self.query(enterprise, condition, by_row=False), "low": 0, "high": high}
        statement = self._newest(limit, by_row=False, in_order=in_order)
        return [pk for (pk,) in run(statement, values | {"tenant": enterprise})]

    @cached_property
    def _sample(self) -> Executable:
        steps = (bindparam("stride", type_=Number) * literal_column(str(n)) for n in range(WINDOWS))
        windows = (
            self.newest(SAMPLE_HITS, LOW - each, HIGH - each, by_row=True, in_order=True) for each in steps
        )
        found = union_all(*(select(each.subquery()) for each in windows)).subquery()
        return select(found).limit(literal_column(str(SAMPLE_HITS)))
