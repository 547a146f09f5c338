"""Sessions, and the scope that they look at."""

from datetime import datetime, timedelta
from typing import Literal

from attrs import frozen

from todo_engine.domain.item_views import ItemRow
from todo_engine.domain.records import Record
from todo_engine.domain.values import Role

SESSION_IDLE_LIMIT = timedelta(days=30)


@frozen(slots=False, kw_only=True)
class Session(Record):
    KIND = "session"

    uuid: str
    # Empty for a session that lives only in its process and has no key.
    key_hash: str = ""
    # A code is not yet a session: it is exchanged, once, for a browser's.
    kind: Literal["client", "browser", "code"] = "client"
    actor: int
    acting_for: int | None
    api_key: int | None = None
    # UUIDs, as the pk of something made in a transaction that rolls back is given out again.
    project: str | None = None
    item: str | None = None
    created_at: datetime
    seen_at: datetime


@frozen(slots=False, kw_only=True)
class Scope:
    """Where a session looks, who it is, and the tasks that it holds."""

    slug: str
    enterprise: str
    project: str | None
    project_id: str | None
    work_item: str | None
    actor: str
    acting_for: str | None
    role: Role
    session: str
    claims: tuple[ItemRow, ...]
    # These are on offer again. Claim one anew to go on with it.
    lapsed_claims: tuple[ItemRow, ...]
