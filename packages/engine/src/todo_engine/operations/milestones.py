"""Operations on milestones."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Unpack

from todo_engine.domain.item_views import Deletion
from todo_engine.domain.planning import Milestone, MilestoneRecord, MilestoneRow, MilestoneStatus
from todo_engine.domain.values import Markdown, Name
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall
from todo_engine.workflow.inputs import InProject
from todo_engine.workflow.plain import Plain, Revised

MilestoneId = Annotated[Name, "A milestone's name."]
MILESTONES = Plain(MilestoneRecord, MilestoneRow, Milestone)


class MilestoneEdit(WriteCall, total=False):
    status: MilestoneStatus
    due_date: Annotated[date | str | None, "YYYY-MM-DD."]
    description: Markdown


class MilestoneUpdate(MilestoneEdit, Revised, total=False):
    name: Name


class Milestones(Group):
    """Goals with a date, whose progress comes from their items."""

    NAME = "milestone"

    @writes()
    def create(self, *, name: Name, project: InProject = None, **fields: Unpack[MilestoneEdit]) -> Milestone:
        """Create a milestone. Items join it by their `milestone` field."""
        return MILESTONES.create(self._work, {"name": name, "project": project, **fields})

    @reads()
    def get(self, *, id: MilestoneId, **_: Unpack[ReadCall]) -> Milestone:
        """Get a milestone, with its progress."""
        return MILESTONES.get(self._work, id)

    @writes()
    def update(self, *, id: MilestoneId, **fields: Unpack[MilestoneUpdate]) -> Milestone:
        """Change only the named fields of a milestone."""
        return MILESTONES.update(self._work, id, fields)

    @reads()
    def list(
        self,
        *,
        status: MilestoneStatus | Sequence[MilestoneStatus] | None = None,
        project: InProject = None,
        **call: Unpack[PageCall],
    ) -> Page[MilestoneRow]:
        """List the milestones in the scope, with their progress, unfinished first."""
        return MILESTONES.list(self._work, project, call, status=status)

    @writes()
    def delete(self, *, id: MilestoneId, **call: Unpack[Revised]) -> Deletion:
        """Delete a milestone. Its items stay."""
        return MILESTONES.delete(self._work, id, call.get("expected_revision"))
