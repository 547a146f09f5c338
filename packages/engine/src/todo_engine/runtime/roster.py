"""An enterprise's members and projects, which every call needs and few calls change.

A process keeps what it has read under the enterprise's roster token. A change replaces the token in
the same transaction, so the next call in any process sees it.
"""

from collections.abc import Collection
from secrets import token_hex
from typing import TypeVar

from attrs import Factory, define, evolve

from todo_engine.domain.members import NAME_SPACE, MemberRecord, name_key
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import equal, one_of
from todo_engine.domain.records import Alias, Entity, as_uuid
from todo_engine.runtime.ledger import Ledger, journalled_difference

E = TypeVar("E", bound=Entity)


@define
class RosterCopy:
    token: str
    members: dict[int, MemberRecord] = Factory(dict)
    aliases: dict[tuple[str, str], int] = Factory(dict)
    projects: dict[int, ProjectRecord] | None = None


def new_token() -> str:
    # Not a counter: a transaction that rolls back would leave copies under a number that is used again.
    return token_hex(8)


class Roster:
    def __init__(self, ledger: Ledger, copies: dict[int, RosterCopy]) -> None:
        self._ledger = ledger
        enterprise = ledger.enterprise
        copy = copies.get(enterprise.pk)
        if copy is None or copy.token != enterprise.roster_token:
            copy = copies[enterprise.pk] = RosterCopy(enterprise.roster_token)
        self._copy = copy

    @property
    def projects(self) -> dict[int, ProjectRecord]:
        if self._copy.projects is None:
            self._copy.projects = {each.pk: each for each in self._ledger.find(ProjectRecord, order=("key",))}
        return self._copy.projects

    def project_named(self, name: str) -> ProjectRecord | None:
        key, uuid = name.strip().upper(), as_uuid(name) if len(name) > 20 else None
        return next((each for each in self.projects.values() if each.key == key or each.uuid == uuid), None)

    def members(self, pks: Collection[int]) -> dict[int, MemberRecord]:
        known = self._copy.members
        if missing := [pk for pk in pks if pk not in known]:
            known.update((each.pk, each) for each in self._ledger.find(MemberRecord, one_of("pk", missing)))
        return {pk: known[pk] for pk in pks}

    def member(self, pk: int) -> MemberRecord:
        return self.members([pk])[pk]

    def member_named(self, name: str) -> MemberRecord | None:
        """By name or alias in any letter case, or by UUID."""
        if (pk := self.alias(NAME_SPACE, name_key(name))) is not None:
            return self.member(pk)
        uuid = as_uuid(name)
        return self._ledger.first(MemberRecord, equal("uuid", uuid)) if uuid else None

    def alias(self, space: str, name: str) -> int | None:
        if (space, name) not in self._copy.aliases:
            alias = self._ledger.first(Alias, equal("space", space), equal("name", name))
            if alias is None:
                return None
            self._copy.aliases[space, name] = alias.target
        return self._copy.aliases[space, name]

    def save(self, old: E | None, new: E, action: str | None = None) -> E:
        """Store and journal a member or project."""
        if new == old:
            return new
        new = evolve(new, updated_at=self._ledger.now)
        self._ledger.put(old, new)
        if journalled_difference(old, new)[1]:
            project = new.pk if isinstance(new, ProjectRecord) else None
            self._ledger.journal_edit(old, new, action or ("updated" if old else "created"), project=project)
        self._ledger.enterprise = evolve(self._ledger.enterprise, roster_token=new_token())
        # This copy is not shared: no other call may see these changes before they are committed.
        self._copy = RosterCopy(self._ledger.enterprise.roster_token)
        return new
