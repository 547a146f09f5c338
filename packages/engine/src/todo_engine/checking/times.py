"""Checks the marks by which the journal's first entry since a time is found."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from attrs import frozen

from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.query import Compare
from todo_engine.domain.records import Record
from todo_engine.store.interface import Transaction

BATCH = 10_000


@frozen(slots=False, kw_only=True)
class _Entry(Record):
    KIND = ChangeRecord.KIND

    cursor: int
    at: datetime
    was_latest: bool


def wrong_time_marks(store: Transaction) -> Iterator[tuple[str, Record, dict[str, Any]]]:
    """Each finding, with the record and the values that put it right."""
    latest, cursor = None, 0
    while entries := store.find(_Entry, Compare("cursor", ">", cursor), order=("cursor",), limit=BATCH):
        for entry in entries:
            if was_latest := latest is None or entry.at > latest:
                latest = entry.at
            if was_latest != entry.was_latest:
                finding = (
                    f"In journal entry {entry.cursor}, was_latest is {entry.was_latest}, not {was_latest}."
                )
                yield finding, entry, {"was_latest": was_latest}
        cursor = entries[-1].cursor
    if (enterprise := store.enterprise).latest_at != latest:
        yield (
            f"The journal's latest time is {latest}, not {enterprise.latest_at}.",
            enterprise,
            {"latest_at": latest},
        )
