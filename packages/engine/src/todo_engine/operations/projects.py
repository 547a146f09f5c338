"""Operations on projects."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict, Unpack

from attrs import evolve

from todo_engine.domain.counts import WHOLE_PROJECT, Tally
from todo_engine.domain.errors import ConflictError, ForbiddenError, InvalidError
from todo_engine.domain.items import Item
from todo_engine.domain.members import name_key
from todo_engine.domain.planning import DocumentRecord, SprintRecord
from todo_engine.domain.projects import Project, ProjectRecord, ProjectRow, ProjectSpec, Stage, project_key
from todo_engine.domain.query import equal, one_of
from todo_engine.domain.values import (
    FINISHED,
    LARGEST_PAGE,
    STATUSES,
    Markdown,
    Name,
    ProjectStatus,
    Status,
    several,
)
from todo_engine.operations.sprints import sprints_in
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall, read_page
from todo_engine.runtime.work import Work
from todo_engine.workflow.excerpts import excerpts
from todo_engine.workflow.plain_names import find_in_project, within
from todo_engine.workflow.progress import LONGEST_SERIES_DAYS
from todo_engine.workflow.propagation import Propagation
lazy from todo_engine.workflow.reporting import ProjectReport, report

SPEC_BUDGET = 32_000
ProjectId = Annotated[Name | None, "A project key; by default the project in scope."]


class StageInput(TypedDict):
    name: Name
    status: Status


class ProjectFields(WriteCall, total=False):
    name: Name
    description: Annotated[Markdown, "Markdown: the goals, and what agents should know."]
    tech_stack: Sequence[Name]
    status: Annotated[ProjectStatus, "Only an active project's tasks are offered."]
    stages: Annotated[
        Sequence[StageInput], "Its own steps, such as QA. Items in one that goes keep their status."
    ]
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

    @reads()
    def spec(self, *, id: ProjectId = None, **_: Unpack[ReadCall]) -> ProjectSpec:
        """Get a project with the standards and requirements that apply to it.

        Their texts share 32,000 characters. One that does not fit has no body; document_get has it.
        """
        work, project, budget = self._work, self._work.project(id), SPEC_BUDGET
        parts: dict[str, Any] = {}
        for kind in ("standard", "requirement"):
            where = [*within(work, DocumentRecord, project.pk), equal("kind", kind)]
            page = read_page(work.ledger, DocumentRecord, where, ("pk",), {"limit": LARGEST_PAGE}, tuple)
            parts[f"{kind}s"], budget = excerpts(page.items, budget)
            parts[f"{kind}_count"] = page.total
        return _with_counts(work, ProjectSpec, [project], **parts)[0]

    @reads()
    def report(
        self,
        *,
        id: ProjectId = None,
        days: Annotated[int, "The length of the period, which ends today (UTC). By default 28."] = 28,
        sprint: Annotated[Name | None, "Whose burndown to show; by default the one in progress."] = None,
        **_: Unpack[ReadCall],
    ) -> ProjectReport:
        """Report on a project: counts, overdue and blocked work, pace, flow, and its requirements."""
        work, project = self._work, self._work.project(id)
        if not 1 <= days <= LONGEST_SERIES_DAYS:
            raise InvalidError(f"days cannot be {days}.", f"Give a number from 1 to {LONGEST_SERIES_DAYS}.")
        shown = (
            [find_in_project(work, SprintRecord, sprint, project.pk)]
            if sprint
            else sprints_in(work, project.pk, "in_progress")
        )
        return report(work, project, days, shown[0] if shown else None)

    def _save(self, old: ProjectRecord | None, base: ProjectRecord, fields: Mapping[str, Any]) -> Project:
        work, values = self._work, dict(fields)
        if "owner" in values:
            values["owner"] = work.member_or_none(values["owner"])
        if "stages" in values:
            values["stages"] = tuple(Stage(**each) for each in values["stages"])
        new = work.roster.save(old, evolve(base, **values))
        _restage(work, base, new)
        return _with_counts(work, Project, [new])[0]


def _restage(work: Work, old: ProjectRecord, new: ProjectRecord) -> None:
    """The items in a stage that is gone, or now stands for another status, keep just their status."""
    if len({name_key(stage.name) for stage in new.stages} - {"none"}) < len(new.stages):
        raise InvalidError("Two stages share a name, or one is called 'none'.", "Give each its own name.")
    propagation, cause = Propagation(work.ledger), work.ledger.last_change
    for stage in set(old.stages) - set(new.stages):
        for item in work.ledger.find(Item, equal("stage", stage.name), equal("project", old.pk)):
            propagation.write(item, evolve(item, stage=None), "updated", cause=cause)


def _with_counts[V: ProjectRow](
    work: Work, view: type[V], projects: Sequence[ProjectRecord], **more: Any
) -> list[V]:
    counts: dict[int, Counter[Status]] = defaultdict(Counter)
    where = equal("facet", WHOLE_PROJECT), one_of("project", [each.pk for each in projects])
    for pk, status, amount, _ in work.ledger.store.sums(Tally, ("project", "status"), *where):
        counts[pk][status] = amount
    owners = work.roster.members([each.owner for each in projects if each.owner])
    extras = []
    for project in projects:
        by_status = {status: counts[project.pk][status] for status in STATUSES}
        summary = {
            "item_count": sum(by_status.values()),
            "open_count": sum(amount for status, amount in by_status.items() if status not in FINISHED),
            "member_count": work.roster.audience(project.pk)[0],
            "owner_id": owners[project.owner].uuid if project.owner else None,
        }
        extras.append(summary if view is ProjectRow else summary | {"counts": by_status, **more})
    return work.show.all(view, projects, extras)
