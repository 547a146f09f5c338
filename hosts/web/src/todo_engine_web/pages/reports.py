"""A project's report and forecast, as charts."""

from datetime import date

from todo_engine import Forecast, ProjectReport, Status
from todo_engine_web.charts import plots
from todo_engine_web.routing import page
from todo_engine_web.visit import Reply, Visit

PERIODS = (14, 28, 90)
# From the bottom up. Cancelled work has left the flow.
BANDS: tuple[Status, ...] = ("done", "in_review", "in_progress", "todo", "backlog")


@page("/projects/{key:str}/reports")
def reports(visit: Visit, key: str) -> Reply:
    todo = visit.todo
    project = todo.project.get(id=key)
    report = todo.project.report(id=project.key, **visit.query.filled("days"))
    forecast = todo.plan.forecast(project=project.key, **visit.query.filled("milestone"))
    return visit.render(
        "reports.html",
        project=project,
        report=report,
        periods=PERIODS,
        bands=BANDS,
        burndown=_burndown(visit, report),
        flow=plots.stacked(report.first_day, {each: report.cumulative_flow[each] for each in BANDS}),
        throughput=plots.bars(report.first_day, list(report.throughput.by_day.values())),
        forecast=forecast,
        timeline=_timeline(forecast, report.last_day),
        milestones=todo.milestone.list(project=project.key, status=["planned", "in_progress"]).items,
    )


def _burndown(visit: Visit, report: ProjectReport) -> plots.Plot | None:
    name = report.burndown.sprint
    sprints = visit.todo.sprint.list(project=report.project, status="in_progress").items if name else ()
    return plots.burndown(report.burndown.days, sprints[0].end_date if sprints else None)


def _timeline(forecast: Forecast, today: date) -> plots.Timeline | None:
    days = {name: day for name in ("p50", "p85", "p95", "due_date") if (day := getattr(forecast, name))}
    return plots.timeline(today, days) if forecast.p50 else None
