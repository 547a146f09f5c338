"""The full-text index, and the choice of how to read it.

An index gathers every match before it can give the first, which is slow for a word that most rows
have. Reading rows from the newest until enough match is slow for a word that few have. A sample of
the newest rows tells the two apart.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

from sqlalchemy import BindParameter, ColumnElement, Executable, Select

from todo_engine.domain.query import Matches
from todo_engine.domain.values import DEFAULT_PAGE
from todo_engine.domain.words import SearchText

SAMPLE_HITS = 6
# A scan that has gone this many times further than the sample promised gives up.
SCAN_PATIENCE = 3


class TextSearch(ABC):
    """Each word is stored with its enterprise in front, so no query can match, or pay for, another's."""

    #: Creates the index, which SQLAlchemy's tables cannot describe on every database.
    ddl: tuple[str, ...]
    #: Sets the words of the entity in the parameters that `row` gives.
    write: Executable
    #: What reading a row costs a scan, in units of what one match costs the index.
    scan_cost: float
    #: The same where any matches will do, so that the index need not read their rows.
    unordered_scan_cost: float
    #: The same for a list of items, where a scan looks each one's words up, and a match needs its item.
    join_cost: float

    def __init__(self) -> None:
        self._newest = lru_cache(64)(self.newest)

    @abstractmethod
    def row(self, enterprise: int, pk: int, text: SearchText) -> dict[str, Any]: ...

    @abstractmethod
    def query(self, enterprise: int, condition: Matches, *, by_row: bool) -> str:
        """The condition, as the index or as the test of one row takes it."""

    @abstractmethod
    def holds(
        self, pk: ColumnElement[int], query: BindParameter[Any], *, by_row: bool
    ) -> ColumnElement[bool]:
        """The entity `pk` matches."""

    @abstractmethod
    def newest(self, limit: int, *, by_row: bool, in_order: bool) -> Select[Any]:
        """The pk and kind of the newest matches of `query`, with `low` <= pk < `high`."""

    def gathers_all(self, condition: Matches) -> bool:
        """Whether the index has to gather every match of this before it gives the first."""
        return True

    def is_dense(self, some: Collection[int], rows: int) -> bool:
        """Whether testing each item finds a page sooner than gathering every match does."""
        middle = sorted(some)[len(some) // 4 : -len(some) // 4]
        share = len(middle) / (middle[-1] - middle[0] + 1)
        return share > math.sqrt(DEFAULT_PAGE * self.join_cost / rows)

    def find(
        self,
        run: Callable[[Executable, dict[str, Any]], Any],
        enterprise: int,
        condition: Matches,
        limit: int,
        high: int,
        *,
        in_order: bool = True,
    ) -> list[tuple[int, str]]:
        def newest(most: int, low: int, *, by_row: bool) -> list[tuple[int, str]]:
            values = {
                "query": self.query(enterprise, condition, by_row=by_row),
                "low": max(low, 0),
                "high": high,
            }
            return [
                (pk, kind)
                for pk, kind in run(
                    self._newest(most, by_row=by_row, in_order=in_order or by_row),
                    values | {"tenant": enterprise},
                )
            ]

        # The share of matching rows at which both ways cost the same.
        even = math.sqrt(limit * (self.scan_cost if in_order else self.unordered_scan_cost) / max(high, 1))
        if (
            even < 1 / 2
            and self.gathers_all(condition)
            and len(newest(SAMPLE_HITS, high - round(SAMPLE_HITS / even), by_row=True)) == SAMPLE_HITS
        ):
            low = high - round(SCAN_PATIENCE * limit / even)
            found = newest(limit, low, by_row=True)
            if len(found) == limit or low <= 0:
                return found
        return newest(limit, 0, by_row=False)
