"""Operations on sprints."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Unpack

from attrs import evolve, frozen

from todo_engine.domain.errors import ConflictError, InvalidError, quoted
from todo_engine.domain.item_views import Deletion
from todo_engine.domain.items import UNFINISHED, Item
from todo_engine.domain.planning import Sprint, SprintRecord, SprintRow, SprintStatus
from todo_engine.domain.query import equal
from todo_engine.domain.records import pk_of
from todo_engine.domain.values import Limit, Name
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall
from todo_engine.runtime.work import Work
from todo_engine.workflow.inputs import InProject
from todo_engine.workflow.item_fields import is_none
from todo_engine.workflow.plain import Plain, Revised
from todo_engine.workflow.plain_names import find_in_project, within
from todo_engine.workflow.progress import burndown
from todo_engine.workflow.propagation import Propagation

SprintId = Annotated[Name, "A sprint's name, or 'current'."]


class SprintEdit(WriteCall, total=False):
    goal: Annotated[str, Limit(2_000, "characters")]
    start_date: Annotated[date | str | None, "YYYY-MM-DD."]
    end_date: Annotated[date | str | None, "YYYY-MM-DD."]


class SprintUpdate(SprintEdit, Revised, total=False):
    name: Name


@frozen(kw_only=True)
class CurrentSprint:
    sprint: Sprint | None
    # At the enterprise's scope, the other projects' sprints in progress.
    others: tuple[SprintRow, ...]


@frozen(kw_only=True)
class ClosedSprint:
    sprint: Sprint
    carried_over: int
    # None where the items are now in no sprint.
    carried_to: str | None


def _details(work: Work, sprint: SprintRecord) -> dict[str, Any]:
    ends = sprint.end_date if sprint.status == "in_progress" else None
    return {"days_left": ends and (ends - work.now.date()).days, "burndown": burndown(work, sprint)}


def _check_dates(_: Work, sprint: SprintRecord) -> None:
    if sprint.start_date and sprint.end_date and sprint.end_date < sprint.start_date:
        raise InvalidError(
            f"The sprint would end ({sprint.end_date}) before it starts ({sprint.start_date}).",
            "Change start_date or end_date.",
        )


SPRINTS = Plain(SprintRecord, SprintRow, Sprint, _details, _check_dates)


def sprints_in(work: Work, project: int | None, status: SprintStatus) -> list[SprintRecord]:
    """Those with a start date first, from the earliest."""
    sprints = work.ledger.find(SprintRecord, *within(work, SprintRecord, project), equal("status", status))
    return sorted(sprints, key=lambda each: (each.start_date or date.max, each.pk))


class Sprints(Group):
    """Optional time boxes. A project has at most one in progress."""

    NAME = "sprint"

    @writes()
    def create(self, *, name: Name, project: InProject = None, **fields: Unpack[SprintEdit]) -> Sprint:
        """Plan a sprint. Put items in it with their `sprint` field."""
        return SPRINTS.create(self._work, {"name": name, "project": project, **fields})

    @reads()
    def get(self, *, id: SprintId, **_: Unpack[ReadCall]) -> Sprint:
        """Get a sprint, with its progress and burndown."""
        return SPRINTS.get(self._work, id)

    @writes()
    def update(self, *, id: SprintId, **fields: Unpack[SprintUpdate]) -> Sprint:
        """Change only the named fields of a sprint. sprint_start and sprint_close change its status."""
        return SPRINTS.update(self._work, id, fields)

    @reads()
    def list(
        self,
        *,
        status: SprintStatus | Sequence[SprintStatus] | None = None,
        project: InProject = None,
        **call: Unpack[PageCall],
    ) -> Page[SprintRow]:
        """List the sprints in the scope, with their progress, unfinished first."""
        return SPRINTS.list(self._work, project, call, status=status)

    @writes()
    def delete(self, *, id: SprintId, **call: Unpack[Revised]) -> Deletion:
        """Delete a sprint. Its items stay, in no sprint."""
        return SPRINTS.delete(self._work, id, call.get("expected_revision"))

    @reads()
    def current(self, *, project: InProject = None, **_: Unpack[ReadCall]) -> CurrentSprint:
        """Get the sprint in progress, if there is one."""
        work = self._work
        running = sprints_in(
            work, pk_of(work.project(project) if project else work.focus.project), "in_progress"
        )
        latest = SPRINTS.show(work, running.pop()) if running else None
        return CurrentSprint(sprint=latest, others=tuple(SPRINTS.rows(work, running)))

    @writes()
    def start(self, *, id: SprintId, **_: Unpack[WriteCall]) -> Sprint:
        """Start a planned sprint, today unless it has a start date."""
        work, sprint = self._work, SPRINTS.find(self._work, id)
        if sprint.status != "planned":
            raise ConflictError(
                f"The sprint {quoted(sprint.name)} is already {sprint.status}.", "Start a planned one."
            )
        for running in sprints_in(work, sprint.project, "in_progress"):
            raise ConflictError(
                f"The sprint {quoted(running.name)} is still in progress.", "Close it with sprint_close."
            )
        first_day = sprint.start_date or min(work.now.date(), sprint.end_date or date.max)
        started = evolve(sprint, status="in_progress", started_at=work.now, start_date=first_day)
        return SPRINTS.show(work, SPRINTS.save(work, sprint, started, "started"))

    @writes()
    def close(
        self,
        *,
        id: SprintId = "current",
        carry_to: Annotated[
            Name | None, "A planned sprint, or 'none'. By default the next planned one."
        ] = None,
        **_: Unpack[WriteCall],
    ) -> ClosedSprint:
        """Complete the sprint in progress, and carry its unfinished items forward."""
        work, sprint = self._work, SPRINTS.find(self._work, id)
        if sprint.status != "in_progress":
            raise ConflictError(
                f"The sprint {quoted(sprint.name)} is {sprint.status}.", "Close one that is in progress."
            )
        target = None
        if carry_to is None:
            target = next(iter(sprints_in(work, sprint.project, "planned")), None)
        elif not is_none(carry_to):
            target = find_in_project(work, SprintRecord, carry_to, sprint.project)
        if target and target.status != "planned":
            raise ConflictError(
                f"The sprint {quoted(target.name)} is {target.status}.", "Carry the work to a planned one."
            )
        items = work.ledger.find(Item, equal("sprint", sprint.pk), UNFINISHED, order=("pk",))
        left = [item for item in items if item.live]
        points = sum(item.points or 0 for item in left)
        closed = evolve(
            sprint, status="completed", completed_at=work.now, carried_over=len(left), carried_points=points
        )
        closed = SPRINTS.save(work, sprint, closed, "completed")
        propagation, cause = Propagation(work.ledger), work.ledger.last_change
        for item in items:
            propagation.write(item, evolve(item, sprint=pk_of(target)), "updated", cause=cause)
        return ClosedSprint(
            sprint=SPRINTS.show(work, closed),
            carried_over=len(left),
            carried_to=target.name if target else None,
        )
