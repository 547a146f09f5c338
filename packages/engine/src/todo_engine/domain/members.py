"""People, agents and teams, and the rights of a caller."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime
from functools import cached_property
from typing import ClassVar

from attrs import frozen

from todo_engine.domain.api_keys import ApiKeyRecord
from todo_engine.domain.records import Entity, Record
from todo_engine.domain.values import ROLES, MemberKind, Role

NAME_SPACE = "member"
EXTERNAL_ID_SPACE = "member.external_id"
GITHUB_ID_SPACE = "member.github_id"
# Words that filters read in place of a name.
RESERVED_NAMES = frozenset({"me", "none"})

# The common IDE agents, with the names that they give in the MCP handshake.
KNOWN_AGENTS: Mapping[str, tuple[str, ...]] = {
    "cursor": ("cursor-vscode",),
    "vscode": ("Visual Studio Code", "Visual-Studio-Code"),
    "claude-code": (),
    "claude-desktop": ("claude-ai",),
    "codex": ("codex-mcp-client",),
    "gemini-cli": ("gemini-cli-mcp-client",),
    "windsurf": ("windsurf-client",),
    "zed": (),
    "mcp-inspector": ("inspector-cli", "mcp-inspector-tui"),
}


@frozen(slots=False, kw_only=True)
class MemberProfile:
    name: str
    kind: MemberKind = "person"
    role: Role = "member"
    approved: bool = True
    aliases: tuple[str, ...] = ()
    email: str | None = None
    avatar_url: str | None = None
    github_id: int | None = None
    external_id: str | None = None


@frozen(slots=False, kw_only=True)
class Member(MemberProfile):
    id: str
    # None stands for every project.
    projects: tuple[str, ...] | None
    # A team's members, and the teams that anyone else is in.
    members: tuple[str, ...]
    teams: tuple[str, ...]
    created_at: datetime


@frozen(slots=False, kw_only=True)
class MemberRecord(MemberProfile, Entity):
    KIND = "member"
    REFERS: ClassVar[Mapping[str, str]] = {"projects": "project", "members": "member"}

    projects: tuple[int, ...] | None = None
    members: tuple[int, ...] = ()

    @property
    def label(self) -> str:
        return self.name

    def lookup_names(self) -> set[tuple[str, str]]:
        """Each space and name under which this member is found. No two members share one."""
        names = {(NAME_SPACE, name_key(name)) for name in (self.name, *self.aliases)}
        if self.external_id is not None:
            names.add((EXTERNAL_ID_SPACE, self.external_id))
        if self.github_id is not None:
            names.add((GITHUB_ID_SPACE, str(self.github_id)))
        return names


@frozen(slots=False)
class Identity:
    """Who makes a call: a member, and the person it acts for. It has the lesser rights of the two."""

    actor: MemberRecord
    acting_for: MemberRecord | None = None
    # Over HTTP, the key can take more away.
    key: ApiKeyRecord | None = None
    # The only projects that its key, or its token's claims, let it reach.
    reach: tuple[int, ...] | None = None

    @property
    def members(self) -> tuple[MemberRecord, ...]:
        return (self.actor, self.acting_for) if self.acting_for else (self.actor,)

    @property
    def pair(self) -> tuple[int, int | None]:
        return self.actor.pk, self.acting_for.pk if self.acting_for else None

    @property
    def label(self) -> str:
        return " for ".join(member.name for member in self.members)

    @property
    def role(self) -> Role:
        if self.key and self.key.read_only:
            return "viewer"
        return max((member.role for member in self.members), key=ROLES.index)

    @cached_property
    def projects(self) -> frozenset[int] | None:
        """The projects that it may see; None for all of them."""
        limits = [*(member.projects for member in self.members), self.reach]
        lists = [frozenset(each) for each in limits if each is not None]
        return frozenset.intersection(*lists) if lists else None

    @property
    def is_full_admin(self) -> bool:
        approved = all(member.approved and member.kind != "team" for member in self.members)
        return approved and self.role == "admin" and self.projects is None

    def covers(self, member: MemberRecord) -> bool:
        """It sees every project that `member` does."""
        return self.sees_all(member.projects)

    def may_act_as(self, member: MemberRecord) -> bool:
        """It may hold that member's keys. An agent may not hold its person's, which carry more rights."""
        return self.pair == (member.pk, None) or (self.role == "admin" and self.covers(member))

    def sees(self, project: int) -> bool:
        return self.projects is None or project in self.projects

    def sees_all(self, projects: Iterable[int] | None) -> bool:
        """None stands for every project."""
        own = self.projects
        return own is None or (projects is not None and own.issuperset(projects))


@frozen(slots=False, kw_only=True)
class Refusal(Record):
    """How often a client was turned away on one day, so that an admin can approve it."""

    KIND = "refusal"
    SUMMED = ("attempts",)

    name: str
    day: date
    attempts: int = 1


def name_key(name: str) -> str:
    return name.strip().casefold()


def known_agent(name: str) -> tuple[str, tuple[str, ...]] | None:
    """The usual name and the aliases of the IDE agent that goes by `name`."""
    for usual, aliases in KNOWN_AGENTS.items():
        if name_key(name) in map(name_key, (usual, *aliases)):
            return usual, aliases
    return None
