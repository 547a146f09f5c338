"""What an operation works with: the ledger, the caller, and names resolved within its rights."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from attrs import frozen

from todo_engine.domain.errors import MOST_CHOICES_SHOWN, InvalidError, NotFoundError, choices_hint, quoted
from todo_engine.domain.items import FORMER_ID_SPACE, SOURCE_ID_SPACE, Item, split_item_id, subtree
from todo_engine.domain.members import Identity, MemberRecord, name_key
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Condition, equal, one_of
from todo_engine.domain.records import Alias, as_uuid
from todo_engine.domain.sessions import Session
from todo_engine.runtime.ledger import Ledger
from todo_engine.runtime.presenter import Presenter
from todo_engine.runtime.roster import Roster

# The scope that is the session's enterprise, whatever its slug.
WHOLE_ENTERPRISE = "/"


class ScopePendingError(Exception):
    """The call uses the scope, which is a folder's project that has yet to be made."""


@frozen
class Focus:
    """A scope: the whole enterprise, a project, or an item and all below it."""

    project: ProjectRecord | None = None
    item: Item | None = None


class Work:
    def __init__(
        self,
        ledger: Ledger,
        roster: Roster,
        identity: Identity,
        session: Session,
        *,
        lease: timedelta,
    ) -> None:
        self.ledger = ledger
        self.roster = roster
        self.identity = identity
        self.session = session
        self.lease = lease
        # Names that this call has looked up, which a large one would otherwise look up again and again.
        self.found_names: dict[tuple[Any, ...], Any] = {}
        self.show = Presenter(ledger, roster, identity)
        # What the path does for the session once the transaction is over.
        self.is_dry_run = False
        self.took_lease = False
        self.moved_to: Focus | None = None
        self.scope_pending = False
        self.has_no_scope_yet = False

    @property
    def now(self) -> datetime:
        return self.ledger.now

    @cached_property
    def focus(self) -> Focus:
        if self.scope_pending:
            raise ScopePendingError
        if self.session.item is not None:
            item = self._find_item(self.session.item)
            if item and item.live and self.identity.sees(item.project):
                return Focus(self.roster.projects[item.project], item)
        elif self.session.project is None:
            return self.only_project() if self.has_no_scope_yet else Focus()
        elif (project := self.roster.project_named(self.session.project)) and self.identity.sees(project.pk):
            return Focus(project)
        raise NotFoundError("This session's scope no longer exists.", "Choose another with scope_set.")

    def only_project(self) -> Focus:
        """The default scope over HTTP."""
        projects = self.projects
        return Focus(projects[0] if len(projects) == 1 else None)

    @property
    def has_used_scope(self) -> bool:
        return "focus" in vars(self)

    def focus_named(self, slug: str) -> Focus:
        ours = self.ledger.enterprise.slug
        head, slash, name = slug.strip().rstrip("/").rpartition("/")
        if slash and head.lower() != ours:
            raise NotFoundError(
                f"There is no scope {quoted(slug)}.", f"A session stays in its enterprise, {ours!r}."
            )
        if not slash and name in (ours, ""):
            return Focus()
        project = self.roster.project_named(name)
        if project and self.identity.sees(project.pk):
            return Focus(project)
        if not slash and name.lower() == ours:
            return Focus()
        if (found := self._find_item(name)) and self.identity.sees(found.project):
            item = self.item(name)
            return Focus(self.roster.projects[item.project], item)
        keys = [ours, *(each.key for each in self.projects)]
        raise NotFoundError(
            f"There is no scope {quoted(slug)}.", f"{choices_hint(keys, name)} Or give an item's id."
        )

    @property
    def projects(self) -> list[ProjectRecord]:
        """The projects that the caller may see, by key."""
        return [project for project in self.roster.projects.values() if self.identity.sees(project.pk)]

    def project(self, name: str | None) -> ProjectRecord:
        """The named project, or else the one in scope."""
        project = self.focus.project if name is None else self.roster.project_named(name)
        if project and self.identity.sees(project.pk):
            return project
        keys = [each.key for each in self.projects]
        hint = choices_hint(keys, name) if keys else "There is none yet: make one with project_create."
        if name is None:
            raise InvalidError(
                "This call needs a project, and the scope is the whole enterprise.",
                f"Call scope_set, or pass `scope`. {hint}",
            )
        raise NotFoundError(f"There is no project {quoted(name)}.", hint)

    def visible(self, field: str = "project") -> list[Condition]:
        """Holds a query to the projects that the caller may see."""
        allowed = self.identity.projects
        return [] if allowed is None else [one_of(field, allowed)]

    def in_scope(self) -> list[Condition]:
        """Holds a query on items to the scope."""
        if self.focus.item:
            return [subtree(self.focus.item)]
        return [equal("project", self.focus.project.pk)] if self.focus.project else self.visible()

    def item(self, name: str, *, or_deleted: bool = False) -> Item:
        return self._permitted(name, self._find_item(name), or_deleted=or_deleted)

    def items(self, names: Sequence[str], *, or_deleted: bool = False) -> list[Item]:
        """The same for several, with one read for the ids of each project."""
        places = [self._place_of(name) for name in names]
        numbers = defaultdict(list)
        for project, number in filter(None, places):
            numbers[project].append(number)
        found: dict[tuple[int, int] | None, Item] = {
            (project, each.number): each
            for project, wanted in numbers.items()
            for each in self.ledger.find(Item, equal("project", project), one_of("number", wanted))
        }
        return [
            self._permitted(name, found.get(place) or self._find_item(name), or_deleted=or_deleted)
            for name, place in zip(names, places, strict=True)
        ]

    def _permitted(self, name: str, item: Item | None, *, or_deleted: bool) -> Item:
        if item is None or not self.identity.sees(item.project):
            raise NotFoundError(
                f"There is no work item {quoted(name)}.",
                "An id looks like WEB-42; work_item_list shows them.",
            )
        if not item.live and not or_deleted:
            raise NotFoundError(f"{item.key} was deleted.", "work_item_restore brings it back.")
        return item

    def _place_of(self, name: str) -> tuple[int, int] | None:
        """The project and the number that an id such as WEB-42 stands for."""
        if (parts := split_item_id(name)) and (project := self.roster.project_named(parts[0])):
            return project.pk, parts[1]
        return None

    def _find_item(self, name: str) -> Item | None:
        if uuid := as_uuid(name):
            return self.ledger.first(Item, equal("uuid", uuid))
        names = [(SOURCE_ID_SPACE, name.strip().upper())]
        if place := self._place_of(name):
            project, number = place
            if item := self.ledger.first(Item, equal("project", project), equal("number", number)):
                return item
            names.insert(0, (FORMER_ID_SPACE, f"{self.roster.projects[project].key}-{number}"))
        for space, text in names:
            if alias := self.ledger.first(Alias, equal("space", space), equal("name", text)):
                return self.ledger.get(Item, alias.target)
        return None

    def member(self, name: str) -> MemberRecord:
        """`me` is the person, where an agent acts for one."""
        if name_key(name) == "me":
            return self.identity.acting_for or self.identity.actor
        if member := self.roster.member_named(name):
            return member
        some = self.ledger.find(MemberRecord, order=("pk",), limit=MOST_CHOICES_SHOWN + 1)
        raise NotFoundError(f"There is no member {quoted(name)}.", choices_hint((m.name for m in some), name))

    def member_or_none(self, name: str | None) -> int | None:
        return None if name is None or name_key(name) == "none" else self.member(name).pk

    def members_filter(self, names: Sequence[str]) -> list[int | None]:
        """Here `me` is both the agent and its person."""
        pks: list[int | None] = []
        for name in names:
            pks += self.own_members if name_key(name) == "me" else [self.member_or_none(name)]
        return pks

    @property
    def own_members(self) -> list[int]:
        return [member.pk for member in self.identity.members]

    @property
    def own_teams(self) -> list[int]:
        return [team for member in self.own_members for team in self.roster.teams_of(member)]
