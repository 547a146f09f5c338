"""Operations on a project's plan as a whole."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Unpack

from attrs import evolve, frozen

from todo_engine.domain.errors import InvalidError
from todo_engine.domain.planning import MilestoneRow, ReleaseRow, SprintRow
from todo_engine.domain.values import LARGEST_PAGE, Name
from todo_engine.operations.milestones import MILESTONES
from todo_engine.operations.releases import RELEASES
from todo_engine.operations.sprints import SPRINTS
from todo_engine.runtime.arguments import Unread
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.inputs import ClaimNext, InProject
from todo_engine.workflow.picking import next_task
from todo_engine.workflow.selection import Subject, select
lazy from todo_engine.loading.plans import AppliedPlan, PlanItem, apply_plan
lazy from todo_engine.workflow.forecast import Forecast, forecast
lazy from todo_engine.workflow.schedule import MOST_ROWS, Schedule, schedule


@frozen(kw_only=True)
class Plan:
    """Each list holds the first 25, unfinished first. Its count says whether there are more."""

    milestones: tuple[MilestoneRow, ...]
    milestone_count: int
    releases: tuple[ReleaseRow, ...]
    release_count: int
    sprints: tuple[SprintRow, ...]
    sprint_count: int


class Plans(Group):
    """A project's plan as a whole."""

    NAME = "plan"

    @writes()
    def apply(
        self,
        *,
        items: Annotated[
            Sequence[PlanItem], Unread, PlanItem, "parent and depends_on name refs or existing ids."
        ],
        name: Annotated[Name | None, "Applying a plan of this name again updates it by ref."] = None,
        project: InProject = None,
        dry_run: Annotated[bool, "Check it, and write nothing."] = False,
        claim_next: ClaimNext = False,
        **_: Unpack[WriteCall],
    ) -> AppliedPlan:
        """Create up to 1,000 nested items with their dependencies, all or nothing.

        Applied again under its name, it changes only what has changed in the plan. It never deletes an
        item or takes started work back.
        """
        work = self._work
        work.is_dry_run = dry_run
        applied = apply_plan(work, items, name, project)
        filters = {"project": (project,)} if project else {}
        claimed = next_task(Editor(work), filters, claim=True) if claim_next and not dry_run else None
        return evolve(applied, dry_run=dry_run, next=claimed)

    @reads()
    def schedule(
        self,
        *,
        start_date: Annotated[date | str | None, "YYYY-MM-DD; by default today."] = None,
        default_estimate_hours: Annotated[float, "For items without an estimate. By default 8."] = 8,
        hours_per_day: Annotated[float, "By default 8."] = 8,
        limit: Annotated[int, "How many of `items` to show: 100 by default, 500 at most."] = LARGEST_PAGE,
        offset: int = 0,
        **subject: Unpack[Subject],
    ) -> Schedule:
        """Work out the earliest dates, slack, critical path and parallel waves of the open items.

        It counts Monday to Friday, and as many hands as there is work for. It takes in whatever the items
        wait on. `critical_path` and `waves` are whole, so in a large project name an epic or milestone.
        """
        if not 0.01 <= hours_per_day <= 24:
            raise InvalidError(
                f"hours_per_day cannot be {hours_per_day:g}.", "Give a number above 0, up to 24."
            )
        work, page = self._work, slice(offset, offset + min(limit, MOST_ROWS))
        assert not isinstance(start_date, str)
        return schedule(
            work,
            select(work, subject),
            start_date or work.now.date(),
            default_estimate_hours,
            hours_per_day,
            page,
        )

    @reads()
    def forecast(
        self, *, seed: Annotated[int, "The same seed gives the same trials."] = 0, **subject: Unpack[Subject]
    ) -> Forecast:
        """Forecast when a project, milestone or epic is done, with 50, 85 and 95% confidence.

        It draws on the last twelve weeks of completed tasks: its own, or the project's if those are too few.
        """
        return forecast(self._work, select(self._work, subject), seed)

    @reads()
    def get(self, *, project: InProject = None, **_: Unpack[ReadCall]) -> Plan:
        """Get the milestones, releases and sprints in the scope, with their progress."""
        work = self._work
        milestones, releases = MILESTONES.list(work, project, {}), RELEASES.list(work, project, {})
        sprints = SPRINTS.list(work, project, {})
        return Plan(
            milestones=milestones.items,
            milestone_count=milestones.total,
            releases=releases.items,
            release_count=releases.total,
            sprints=sprints.items,
            sprint_count=sprints.total,
        )
