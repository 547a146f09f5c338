"""The tenant."""

import re
from datetime import datetime

from attrs import field, frozen

from todo_engine.domain.errors import InvalidError, quoted
from todo_engine.domain.records import Entity

_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


@frozen(slots=False, kw_only=True)
class Enterprise:
    id: str
    slug: str
    name: str
    created_at: datetime


@frozen(slots=False, kw_only=True)
class EnterpriseRecord(Entity):
    """Each write locks this row first, so it also holds the enterprise's counters."""

    KIND = "enterprise"
    UNJOURNALLED = Entity.UNJOURNALLED | {
        "last_pk",
        "last_change",
        "latest_at",
        "roster_token",
        "signing_secret",
    }

    slug: str
    name: str
    last_pk: int = 0
    last_change: int = 0
    # The latest time in the journal, which need not be its last entry's: hosts' clocks differ.
    latest_at: datetime | None = None
    # Replaced whenever a member or project changes, which tells every process to drop its copies.
    roster_token: str
    # Signs the tokens of people in a browser. It is never shown or exported.
    signing_secret: str = field(default="", repr=False)

    @property
    def label(self) -> str:
        return self.slug


def enterprise_slug(text: str) -> str:
    slug = text.strip().lower()
    if not _SLUG.fullmatch(slug):
        raise InvalidError(
            f"{quoted(text)} is not a valid slug.",
            "Use up to 63 letters, digits, hyphens and underscores, such as 'acme'.",
        )
    return slug
