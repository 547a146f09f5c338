"""The record of every write."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar

from attrs import frozen

from todo_engine.domain.records import Record


@frozen(slots=False, kw_only=True)
class ChangeContent:
    # Counts up from 1 in each enterprise, in commit order and without gaps.
    cursor: int
    action: str
    entity: str
    # What the entity was called at the time; for a comment or link, its item.
    id: str
    old: dict[str, Any]
    new: dict[str, Any]
    at: datetime
    session: str
    correlation_id: str
    # For a derived change, the cursor of the change that it followed from.
    cause: int | None = None
    forced: bool = False


@frozen(slots=False, kw_only=True)
class Change(ChangeContent):
    SPARSE: ClassVar[tuple[str, ...]] = ("acting_for", "cause", "forced", "omitted")

    actor: str
    acting_for: str | None = None
    # Fields whose long values are left out of `old` and `new`; `full` brings them.
    omitted: tuple[str, ...] = ()


@frozen(slots=False, kw_only=True)
class ChangeRecord(ChangeContent, Record):
    KIND = "change"
    REFERS: ClassVar[Mapping[str, str]] = {"actor": "member", "acting_for": "member"}

    actor: int
    acting_for: int | None
    subject: int | None
    # The work item whose history this belongs to.
    item: int | None
    # A reader must be allowed to see both projects. The second is the far end of a link.
    project: int | None
    other_project: int | None = None
    # It is later than every entry before it. The first entry since any time is such a one.
    was_latest: bool


@frozen(slots=False, kw_only=True)
class Receipt(Record):
    """The result of a call with an idempotency key, kept to answer a repeat."""

    KIND = "receipt"

    # A digest of the caller and the key.
    key: str
    fingerprint: str
    # The scope that the call used, if it used one.
    scope: str | None
    # The projects that the caller saw, and so the result may show. None stands for all.
    projects: tuple[int, ...] | None
    result: str
    created_at: datetime
