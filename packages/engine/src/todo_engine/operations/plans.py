"""Operations on a project's plan as a whole."""

from typing import Unpack

from attrs import frozen

from todo_engine.domain.planning import MilestoneRow, ReleaseRow, SprintRow
from todo_engine.operations.milestones import MILESTONES
from todo_engine.operations.releases import RELEASES
from todo_engine.operations.sprints import SPRINTS
from todo_engine.runtime.definition import Group, ReadCall, reads
from todo_engine.workflow.inputs import InProject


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
