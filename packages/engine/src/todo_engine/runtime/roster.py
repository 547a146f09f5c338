"""An enterprise's members, projects and other names, which every call needs and few calls change.

A process keeps what it has read under the enterprise's roster token. A change replaces the token in
the same transaction, so the next call in any process sees it.
"""

from collections.abc import Collection
from secrets import token_hex

from attrs import Factory, define, evolve

from todo_engine.domain.api_keys import ApiKeyRecord
from todo_engine.domain.members import NAME_SPACE, MemberRecord, name_key
from todo_engine.domain.planning import PlainRecord
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Compare, equal, one_of
from todo_engine.domain.records import Alias, Entity, as_uuid
from todo_engine.runtime.ledger import Ledger, journalled_difference


@define
class RosterCopy:
    token: str
    members: dict[int, MemberRecord] = Factory(dict)
    aliases: dict[tuple[str, str], int] = Factory(dict)
    projects: dict[int, ProjectRecord] | None = None
    project_names: dict[str, ProjectRecord] | None = None
    # The name and project of each sprint, milestone, release or document.
    labels: dict[int, tuple[str, int | None]] = Factory(dict)
    api_keys: dict[int, ApiKeyRecord] = Factory(dict)
    teams: dict[int, list[int]] | None = None
    audiences: tuple[int, dict[int, list[int]]] | None = None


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
        if self._copy.project_names is None:
            projects = self.projects.values()
            self._copy.project_names = {name: each for each in projects for name in (each.key, each.uuid)}
        names = self._copy.project_names
        return names.get(name) or names.get(as_uuid(name) or name.strip().upper())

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

    def api_key(self, pk: int) -> ApiKeyRecord:
        if pk not in self._copy.api_keys:
            self._copy.api_keys[pk] = self._ledger.get(ApiKeyRecord, pk)
        return self._copy.api_keys[pk]

    def teams_of(self, member: int) -> list[int]:
        if self._copy.teams is None:
            teams: dict[int, list[int]] = {}
            for team in self._ledger.find(MemberRecord, equal("kind", "team"), order=("pk",)):
                for pk in team.members:
                    teams.setdefault(pk, []).append(team.pk)
            self._copy.teams = teams
        return self._copy.teams.get(member, [])

    def audience(self, project: int) -> tuple[int, list[int]]:
        """How many approved members see a project, and all members whose list of projects has it."""
        if self._copy.audiences is None:
            listed: dict[int, list[int]] = {}
            for member in self._ledger.find(MemberRecord, Compare("projects", "!=", None)):
                self._copy.members[member.pk] = member
                for pk in member.projects or ():
                    listed.setdefault(pk, []).append(member.pk)
            everywhere = self._ledger.store.count(
                MemberRecord, equal("projects", None), equal("approved", True)
            )
            self._copy.audiences = everywhere, listed
        everywhere, listed = self._copy.audiences
        pks = listed.get(project, [])
        return everywhere + sum(member.approved for member in self.members(pks).values()), pks

    def labels(self, kind: type[PlainRecord], pks: Collection[int]) -> dict[int, tuple[str, int | None]]:
        known = self._copy.labels
        if missing := [pk for pk in pks if pk not in known]:
            known.update((each.pk, (each.label, each.project)) for each in self._ledger.many(kind, missing))
        return {pk: known[pk] for pk in pks}

    def alias(self, space: str, name: str) -> int | None:
        if (space, name) not in self._copy.aliases:
            alias = self._ledger.first(Alias, equal("space", space), equal("name", name))
            if alias is None:
                return None
            self._copy.aliases[space, name] = alias.target
        return self._copy.aliases[space, name]

    def save[E: Entity](self, old: E | None, new: E, action: str | None = None) -> E:
        """Store and journal a member, a key, a project or a plain entity."""
        if new == old:
            return new
        new = evolve(new, updated_at=self._ledger.now)
        self._ledger.put(old, new)
        if journalled_difference(old, new)[1]:
            project = new.pk if isinstance(new, ProjectRecord) else getattr(new, "project", None)
            self._ledger.journal_edit(old, new, action or ("updated" if old else "created"), project=project)
        self._ledger.enterprise = evolve(self._ledger.enterprise, roster_token=new_token())
        # This copy is not shared: no other call may see these changes before they are committed.
        self._copy = RosterCopy(self._ledger.enterprise.roster_token)
        return new
