"""Operations on members."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Annotated, Any, Unpack

from attrs import evolve, frozen

from todo_engine.domain.errors import ConflictError, ForbiddenError, InvalidError
from todo_engine.domain.members import (
    EXTERNAL_ID_SPACE,
    Identity,
    Member,
    MemberRecord,
    Refusal,
    known_agent,
    name_key,
)
from todo_engine.domain.query import AnyOf, Compare, Condition, equal, one_of
from todo_engine.domain.values import DEFAULT_PAGE, LARGEST_PAGE, Line, MemberKind, Name, Role, several
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.enrolment import save_member
from todo_engine.runtime.paging import Page, PageCall, read_page
lazy from todo_engine.workflow.inbox import Inbox, inbox

MemberId = Annotated[Name, "A member's name or alias, or 'me'."]
ALL_PROJECTS = "*"


class Profile(WriteCall, total=False):
    kind: MemberKind
    role: Role
    projects: Annotated[
        Sequence[Name] | None, "Keys of the projects that it may see, or '*' for all (the default)."
    ]
    aliases: Annotated[Sequence[Name], "Other names, such as the one that an IDE sends."]
    email: Name | None
    avatar_url: Line | None
    github_id: int | None
    approved: bool


class NewMember(Profile, total=False):
    external_id: Annotated[Name | None, "The user's id in your own app."]
    members: Annotated[Sequence[Name], "For a team: who is in it. They are offered its assignments."]


class MemberEdit(NewMember, total=False):
    name: Name
    add_members: Sequence[Name]
    remove_members: Sequence[Name]


@frozen(kw_only=True)
class RefusedClient:
    name: str
    attempts: int
    last_day: date


@frozen(kw_only=True)
class Refused:
    # The latest first, and at most 100.
    items: tuple[RefusedClient, ...]


class Members(Group):
    """The people, agents and teams of an enterprise."""

    NAME = "member"

    @writes("admin")
    def create(self, *, name: Name, **fields: Unpack[NewMember]) -> Member:
        """Add a member: by default an approved person with the member role, who sees every project."""
        return self._save(None, {"name": name, **fields})

    @reads()
    def get(self, *, id: MemberId, **_: Unpack[ReadCall]) -> Member:
        """Get a member."""
        return self._shown([self._work.member(id)])[0]

    @writes("admin")
    def update(self, *, id: MemberId, **fields: Unpack[MemberEdit]) -> Member:
        """Change only the named fields of a member. If you rename yourself, the old name becomes an alias."""
        member, changes = self._work.member(id), dict(fields)
        # You are found by your OS user's name, so losing it would lock you out.
        if member.pk in self._work.own_members and name_key(fields.get("name", member.name)) != name_key(
            member.name
        ):
            changes.setdefault("aliases", (*member.aliases, member.name))
        return self._save(member, changes)

    @reads()
    def list(
        self,
        *,
        kind: MemberKind | Sequence[MemberKind] | None = None,
        role: Role | Sequence[Role] | None = None,
        approved: bool | None = None,
        project: Annotated[Name | None, "Only those who may see this project."] = None,
        team: Annotated[Name | None, "Only those in this team."] = None,
        **call: Unpack[PageCall],
    ) -> Page[Member]:
        """List the members, oldest first."""
        work = self._work
        where: Sequence[Condition] = [
            *(one_of(name, several(value)) for name, value in (("kind", kind), ("role", role)) if value),
            *([] if approved is None else [equal("approved", approved)]),
        ]
        if team:
            if (named := work.member(team)).kind != "team":
                raise InvalidError(f"{named.name!r} is not a team.", "member_list with kind='team' has them.")
            where = [*where, one_of("pk", named.members)]
        if project:
            _, listed = work.roster.audience(work.project(project).pk)
            where = [*where, AnyOf((equal("projects", None), one_of("pk", listed)))]
        return read_page(work.ledger, MemberRecord, where, ("pk",), call, self._shown)

    @writes("admin")
    def ensure(
        self,
        *,
        external_id: Annotated[Name, "The user's id in your own app."],
        name: Annotated[Name | None, "If another member has it, the external id is added to it."] = None,
        **fields: Unpack[Profile],
    ) -> Member:
        """Get the member for one of your app's users: made if it is new, else with the named fields set."""
        roster = self._work.roster
        pk = roster.alias(EXTERNAL_ID_SPACE, external_id)
        old = None if pk is None else roster.member(pk)
        changes: dict[str, Any] = {"external_id": external_id, **fields}
        if name is not None or old is None:
            # Two of an app's users may share a name, and neither may become the other.
            wanted = name or external_id
            holder = roster.member_named(wanted)
            changes["name"] = wanted if holder is None or holder.pk == pk else f"{wanted} ({external_id})"
        return self._save(old, changes)

    @writes("admin")
    def approve(
        self, *, name: Annotated[Name, "The name that the client sends."], **_: Unpack[WriteCall]
    ) -> Member:
        """Let a member connect. A new name becomes an agent with the member role."""
        work = self._work
        if member := work.roster.member_named(name):
            return self._save(member, {"approved": True}, "approved")
        usual, aliases = known_agent(name) or (name, ())
        if any(map(work.roster.member_named, (usual, *aliases))):
            usual, aliases = name, ()
        return self._save(None, {"name": usual, "aliases": aliases, "kind": "agent"})

    @writes("admin")
    def revoke(self, *, name: MemberId, **_: Unpack[WriteCall]) -> Member:
        """Shut a member out from its next call on. Its history stays."""
        return self._save(self._work.member(name), {"approved": False}, "revoked")

    @reads("admin")
    def refused(self, **_: Unpack[ReadCall]) -> Refused:
        """List the clients that were turned away in the last 30 days and are still not approved."""
        roster, found = self._work.roster, dict[str, RefusedClient]()
        for each in self._work.ledger.find(Refusal, order=("day", "name")):
            earlier = found.pop(each.name).attempts if each.name in found else 0
            found[each.name] = RefusedClient(
                name=each.name, attempts=earlier + each.attempts, last_day=each.day
            )
        waiting = (
            each
            for each in reversed(found.values())
            if not getattr(roster.member_named(each.name), "approved", False)
        )
        return Refused(items=tuple(islice(waiting, LARGEST_PAGE)))

    @reads()
    def inbox(
        self,
        *,
        limit: Annotated[int, "Of the assigned items: 25 by default, 100 at most."] = DEFAULT_PAGE,
        **_: Unpack[ReadCall],
    ) -> Inbox:
        """Get what is assigned to you or your teams, in working order, and where you are @mentioned."""
        return inbox(self._work, limit)

    def _save(self, old: MemberRecord | None, fields: Mapping[str, Any], action: str | None = None) -> Member:
        work, values = self._work, dict(fields)
        if "projects" in values:
            keys = values["projects"]
            everything = keys is None or ALL_PROJECTS in map(name_key, keys)
            values["projects"] = None if everything else tuple(sorted({work.project(key).pk for key in keys}))
        edits: dict[str, Any] = {
            name: values.pop(name) for name in ("members", "add_members", "remove_members") if name in values
        }
        if edits:
            values["members"] = self._team_members(old, edits)
        if old is None:
            own = work.identity.projects
            values.setdefault("projects", None if own is None else tuple(sorted(own)))
        new = MemberRecord(**work.ledger.identity(), **values) if old is None else evolve(old, **values)
        for member in filter(None, (old, new)):
            self._check_within_rights(member)
        if old is not None and Identity(old).is_full_admin and not Identity(new).is_full_admin:
            self._check_another_admin(old)
        if new.members and new.kind != "team":
            raise InvalidError("Only a team has members.", "Pass kind='team', or leave members empty.")
        if new.kind == "team" and (work.roster.teams_of(new.pk) or new.pk in new.members):
            raise InvalidError("A team cannot be in a team.", f"Take {new.name!r} out of its teams first.")
        return self._shown([save_member(work.ledger, work.roster, old, new, action)])[0]

    def _team_members(self, team: MemberRecord | None, edits: Mapping[str, Sequence[str]]) -> tuple[int, ...]:
        named = {name: [self._work.member(each) for each in names] for name, names in edits.items()}
        for member in (*named.get("members", ()), *named.get("add_members", ())):
            if member.kind == "team":
                raise InvalidError(
                    "A team cannot be in a team.", f"Name the members of {member.name!r} instead."
                )
        pks = {name: {each.pk for each in members} for name, members in named.items()}
        kept = pks.get("members", set(team.members if team else ())) - pks.get("remove_members", set())
        return tuple(sorted(kept | pks.get("add_members", set())))

    def _shown(self, members: Sequence[MemberRecord]) -> Sequence[Member]:
        work = self._work
        teams = [work.roster.teams_of(member.pk) for member in members]
        names = work.show.names(("member", each) for each in teams)
        return work.show.all(Member, members, [{"teams": tuple(names[pk] for pk in each)} for each in teams])

    def _check_within_rights(self, member: MemberRecord) -> None:
        if not self._work.identity.covers(member):
            raise ForbiddenError(
                "You can manage only members whose projects are all among your own.",
                "Ask an admin who sees every project.",
            )

    def _check_another_admin(self, leaving: MemberRecord) -> None:
        admins = self._work.ledger.find(MemberRecord, equal("role", "admin"), Compare("pk", "!=", leaving.pk))
        if not any(Identity(admin).is_full_admin for admin in admins):
            raise ConflictError(
                f"{leaving.name!r} is the last admin who sees every project.",
                "Make someone else an admin first.",
            )
