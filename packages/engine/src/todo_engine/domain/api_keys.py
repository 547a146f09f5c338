"""API keys: how a member comes in over HTTP."""

from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar

from attrs import frozen

from todo_engine.domain.records import Entity


@frozen(slots=False, kw_only=True)
class ApiKeyTerms:
    name: str
    read_only: bool = False
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    # Noted at most once a minute.
    last_used_at: datetime | None = None


@frozen(slots=False, kw_only=True)
class ApiKeyRecord(ApiKeyTerms, Entity):
    KIND = "api_key"
    REFERS: ClassVar[Mapping[str, str]] = {"member": "member", "projects": "project"}
    UNJOURNALLED = Entity.UNJOURNALLED | {"key_hash", "last_used_at"}

    member: int
    key_hash: str
    projects: tuple[int, ...] | None = None

    @property
    def label(self) -> str:
        return self.name

    def works_at(self, now: datetime) -> bool:
        return self.revoked_at is None and (self.expires_at is None or now < self.expires_at)


@frozen(slots=False, kw_only=True)
class _Identified:
    id: str
    member: str


@frozen(slots=False, kw_only=True)
class ApiKey(ApiKeyTerms, _Identified):
    # None stands for all of its member's projects.
    projects: tuple[str, ...] | None
    created_at: datetime


@frozen(slots=False, kw_only=True)
class NewApiKey(ApiKey):
    # Never stored, so a call that is repeated with its idempotency key gets None.
    SECRET: ClassVar[str] = "key"

    key: str | None
