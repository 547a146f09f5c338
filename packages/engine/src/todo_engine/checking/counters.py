"""Compares the counters with what the items add up to."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from math import isclose
from typing import Any

from todo_engine.domain.counts import Flow, Tally, count_changes
from todo_engine.domain.items import Item
from todo_engine.domain.records import evolve
from todo_engine.store.interface import Transaction

# Points are added and taken away as floats.
ROUNDING = 1e-6


class Counters:
    """The difference between the two, by counter."""

    def __init__(self, store: Transaction, today: date) -> None:
        self._today = today
        self._missing: dict[Tally | Flow, list[float]] = defaultdict(lambda: [0, 0, 0])
        for tally in store.find(Tally):
            self._add(tally, -1)
        for flow in store.find(Flow):
            self._add(flow, -1)

    def count(self, item: Item) -> None:
        for counter in count_changes(None, item, self._today):
            self._add(counter, 1)

    def _add(self, counter: Tally | Flow, sign: int) -> None:
        blank = evolve(counter, **dict.fromkeys(counter.SUMMED, 0))  # type: ignore[arg-type]
        for place, name in enumerate(counter.SUMMED):
            # An item shows the day that it was completed. Of its earlier statuses, only the sum can be known.
            key = evolve(blank, day=self._today) if isinstance(blank, Flow) and name != "completed" else blank
            self._missing[key][place] += sign * getattr(counter, name)

    def corrections(self) -> Iterator[Tally | Flow]:
        """What to add to the stored counters to make them true."""
        for blank, amounts in self._missing.items():
            if not all(isclose(amount, 0, abs_tol=ROUNDING) for amount in amounts):
                values: dict[str, Any] = dict(zip(blank.SUMMED, amounts, strict=False))
                yield evolve(blank, **values)
