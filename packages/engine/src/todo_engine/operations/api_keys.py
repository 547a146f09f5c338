"""Operations on API keys."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Unpack

from attrs import evolve

from todo_engine.domain.api_keys import ApiKey, ApiKeyRecord, NewApiKey
from todo_engine.domain.errors import ForbiddenError, InvalidError, NotFoundError, quoted
from todo_engine.domain.members import Identity, MemberRecord
from todo_engine.domain.query import Condition, equal
from todo_engine.domain.records import as_uuid
from todo_engine.domain.values import Name
from todo_engine.runtime.definition import Group, WriteCall, reads, writes
from todo_engine.runtime.keys import API_KEY_PREFIX, key_hash, new_key
from todo_engine.runtime.paging import Page, PageCall, read_page


class ApiKeys(Group):
    """Keys for HTTP. A key never has more rights than its member."""

    NAME = "api_key"

    @writes()
    def create(
        self,
        *,
        member: Annotated[Name, "Whose key it is. Only an admin makes one for someone else."] = "me",
        name: Annotated[Name, "What it is for, such as CI."] = "key",
        expires_at: Annotated[datetime | str | None, "A date or time. By default it does not expire."] = None,
        read_only: bool = False,
        projects: Annotated[Sequence[Name] | None, "Keys of the only projects that it reaches."] = None,
        **_: Unpack[WriteCall],
    ) -> NewApiKey:
        """Make an API key. The result shows it this once.

        A key that is made with a key expires no later, and reaches no more projects.
        """
        work, identity = self._work, self._work.identity
        owner = work.member(member)
        self._check_may_manage(owner)
        if owner.kind == "team":
            raise InvalidError("A team cannot sign in.", "Make the key for one of its members.")
        assert not isinstance(expires_at, str)
        if expires_at is not None and expires_at <= work.now:
            raise InvalidError(
                f"expires_at is in the past: {expires_at:%Y-%m-%d %H:%M} UTC.", "Give a later time."
            )
        latest = identity.key.expires_at if identity.key else None
        if latest and expires_at and expires_at > latest:
            raise ForbiddenError(
                f"Your own key expires on {latest:%Y-%m-%d}, before this one would.", "Give an earlier time."
            )
        reach = identity.reach
        if projects is not None:
            reach = tuple(sorted({work.project(key).pk for key in projects}))
        secret = new_key(API_KEY_PREFIX)
        record = ApiKeyRecord(
            **work.ledger.identity(),
            member=owner.pk,
            name=name,
            key_hash=key_hash(secret),
            read_only=read_only,
            expires_at=expires_at or latest,
            projects=reach,
        )
        return work.show.one(NewApiKey, work.roster.save(None, record), key=secret)

    @reads()
    def list(
        self, *, member: Annotated[Name | None, "Only this member's."] = None, **call: Unpack[PageCall]
    ) -> Page[ApiKey]:
        """List your keys, or as an admin everyone's, with when each was last used."""
        work = self._work
        where: Sequence[Condition] = []
        if member is not None or not work.identity.is_full_admin:
            owner = work.member(member or "me")
            if owner != work.member("me"):
                self._check_may_manage(owner)
            where = [equal("member", owner.pk)]
        return read_page(
            work.ledger, ApiKeyRecord, where, ("pk",), call, lambda keys: work.show.all(ApiKey, keys)
        )

    @writes()
    def revoke(self, *, id: Annotated[Name, "The key's id, not the key."], **_: Unpack[WriteCall]) -> ApiKey:
        """Stop a key from working, with its sessions and streams, from its next request on."""
        work = self._work
        key = work.ledger.first(ApiKeyRecord, equal("uuid", as_uuid(id) or ""))
        if key is None:
            raise NotFoundError(f"There is no API key {quoted(id)}.", "api_key_list shows the ids.")
        owner = work.roster.member(key.member)
        self._check_may_manage(owner)
        if not work.identity.sees_all(Identity(owner, reach=key.projects).projects):
            raise ForbiddenError(
                "That key reaches projects that yours does not.",
                "Use a key that reaches them, or ask an admin.",
            )
        revoked = evolve(key, revoked_at=key.revoked_at or work.now)
        return work.show.one(ApiKey, work.roster.save(key, revoked, "revoked"))

    def _check_may_manage(self, owner: MemberRecord) -> None:
        if not self._work.identity.may_act_as(owner):
            raise ForbiddenError(
                f"Only {owner.name}, or an admin of all that member's projects, can manage those keys.",
                "Ask an admin.",
            )
