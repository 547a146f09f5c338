"""The Gantt chart of a project, or of a part of it."""

from datetime import UTC, datetime
from typing import Any

from todo_engine import Project, Schedule, TooLargeError
from todo_engine_web.charts.gantt import lay_out
from todo_engine_web.routing import page
from todo_engine_web.visit import Reply, Visit

ROWS = 500
# Scheduling reads every open item, so past this many the chart opens on a part of the project.
MOST_AT_FIRST = 2_000
WHOLE = "project"
OPEN = ("in_progress", "planned")


@page("/projects/{key:str}/gantt")
def gantt(visit: Visit, key: str) -> Reply:
    todo = visit.todo
    project = todo.project.get(id=key)
    plan = todo.plan.get(project=project.key)
    parts = {
        kind: [each for each in rows if each.status in OPEN]
        for kind, rows in (
            ("milestone", plan.milestones),
            ("sprint", plan.sprints),
            ("release", plan.releases),
        )
    }
    epics = todo.work_item.list(project=project.key, type="epic", status=["in_progress", "in_review", "todo"])
    chosen = visit.query["of"] or _at_first(project, parts, [each.id for each in epics.items])
    schedule, too_large = None, None
    try:
        schedule = _schedule(visit, project, chosen)
    except TooLargeError as error:
        too_large = error
    milestones = [
        (each.name, each.due_date) for each in plan.milestones if each.due_date and each.status in OPEN
    ]
    offset, chart = int(visit.query["offset"]) if visit.query["offset"].isdecimal() else 0, None
    if schedule and schedule.items:
        chart = lay_out(schedule, datetime.now(UTC).date(), milestones, is_later_page=offset > 0)
    return visit.render(
        "gantt.html",
        project=project,
        parts=parts,
        epics=epics.items,
        chosen=chosen,
        schedule=schedule,
        too_large=too_large,
        chart=chart,
        offset=offset,
        rows=ROWS,
    )


def _at_first(project: Project, parts: dict[str, list[Any]], epics: list[str]) -> str:
    if project.open_count <= MOST_AT_FIRST:
        return WHOLE
    small = (
        f"{kind}:{each.name}"
        for kind, rows in parts.items()
        for each in rows
        if 0 < each.progress.total - each.progress.done - each.progress.cancelled <= ROWS
    )
    return next(small, f"id:{epics[0]}" if epics else WHOLE)


def _schedule(visit: Visit, project: Project, chosen: str) -> Schedule:
    kind, _, name = chosen.partition(":")
    subject: dict[str, Any] = {kind: name} if kind in ("id", "milestone", "sprint", "release") else {}
    return visit.todo.plan.schedule(
        project=project.key, limit=ROWS, **subject, **visit.query.filled("offset")
    )
