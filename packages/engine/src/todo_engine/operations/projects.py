"""Operations on projects."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar, Unpack

from attrs import evolve

from todo_engine.domain.errors import ConflictError, ForbiddenError
from todo_engine.domain.items import Tally
from todo_engine.domain.projects import Project, ProjectRecord, ProjectRow, project_key
from todo_engine.domain.query import Compare, one_of
from todo_engine.domain.values import FINISHED, STATUSES, Markdown, Name, ProjectStatus, Status, several
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall, read_page
from todo_engine.runtime.work import Work

V = TypeVar("V", bound=ProjectRow)
ProjectId = Annotated[Name | None, "A project key; by default the project in scope."]


class ProjectFields(WriteCall, total=False):
    name: Name
    description: Annotated[Markdown, "Markdown: the goals, and what agents should know."]
    tech_stack: Sequence[Name]
    status: Annotated[ProjectStatus, "Only an active project's tasks are offered."]
    owner: Annotated[Name | None, "A member's name."]


class Projects(Group):
    """Projects, each with its own list of work."""

    NAME = "project"

    @writes()
    def create(
        self,
        *,
        key: Annotated[Name, "Starts each id, as in WEB-42. It never changes."],
        **fields: Unpack[ProjectFields],
    ) -> Project:
        """Create a project. Its name is its key unless one is given."""
        work, key = self._work, project_key(key)
        # A refused key would tell a member with fewer projects what the others are called.
        if work.identity.projects is not None:
            raise ForbiddenError("Only a member who sees every project can create one.", "Ask an admin.")
        if work.roster.project_named(key):
            raise ConflictError(
                f"The project {key} already exists.", "Choose another key, or use project_update."
            )
        project = ProjectRecord(**work.ledger.identity(), key=key, name=key, owner=work.member("me").pk)
        return self._save(None, project, fields)

    @reads()
    def get(self, *, id: ProjectId = None, **_: Unpack[ReadCall]) -> Project:
        """Get a project, with its description, tech stack and counts by status."""
        return _with_counts(self._work, Project, [self._work.project(id)])[0]

    @writes()
    def update(self, *, id: ProjectId = None, **fields: Unpack[ProjectFields]) -> Project:
        """Change only the named fields of a project."""
        project = self._work.project(id)
        return self._save(project, project, fields)

    @reads()
    def list(
        self, *, status: ProjectStatus | Sequence[ProjectStatus] | None = None, **call: Unpack[PageCall]
    ) -> Page[ProjectRow]:
        """List the projects that you may see, by key."""
        work = self._work
        where = [*work.visible("pk"), *([one_of("status", several(status))] if status else [])]
        return read_page(
            work.ledger,
            ProjectRecord,
            where,
            ("key",),
            call,
            lambda found: _with_counts(work, ProjectRow, found),
        )

    def _save(self, old: ProjectRecord | None, base: ProjectRecord, fields: Mapping[str, Any]) -> Project:
        work, values = self._work, dict(fields)
        if "owner" in values:
            values["owner"] = work.member_or_none(values["owner"])
        return _with_counts(work, Project, [work.roster.save(old, evolve(base, **values))])[0]


def _with_counts(work: Work, view: type[V], projects: Sequence[ProjectRecord]) -> list[V]:
    counts: dict[int, Counter[Status]] = defaultdict(Counter)
    for tally in work.ledger.find(
        Tally, one_of("project", [each.pk for each in projects]), Compare("amount", ">", 0)
    ):
        counts[tally.project][tally.status] += tally.amount
    extras = []
    for project in projects:
        by_status = {status: counts[project.pk][status] for status in STATUSES}
        unfinished = sum(amount for status, amount in by_status.items() if status not in FINISHED)
        totals = {"item_count": sum(by_status.values()), "open_count": unfinished}
        extras.append(totals | {"counts": by_status} if view is Project else totals)
    return work.show.all(view, projects, extras)
