"""When the open tasks are likely to be done, going by the pace so far."""

from collections import Counter
from datetime import date, timedelta

from attrs import frozen

from todo_engine.domain.counts import WHOLE_PROJECT, Flow, Tally
from todo_engine.domain.forecasting import TRIALS, simulate_days
from todo_engine.domain.items import UNFINISHED
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.values import FINISHED
from todo_engine.runtime.work import Work
from todo_engine.workflow.selection import Selection, values_with_descendants

HISTORY_DAYS = 84
FEWEST_TASKS, FEWEST_DAYS = 5, 3
HORIZON_DAYS = 3_650


@frozen(kw_only=True)
class Forecast:
    of: str
    remaining_tasks: int
    # The days by which it is done in 50, 85 and 95% of the trials. None where `reason` says why not.
    p50: date | None = None
    p85: date | None = None
    p95: date | None = None
    # What it rests on, or why there is no forecast.
    reason: str
    due_date: date | None = None
    # In percent.
    chance_by_due_date: int | None = None


def forecast(work: Work, selection: Selection, seed: int) -> Forecast:
    store, today = work.ledger.store, work.now.date()
    first = today - timedelta(HISTORY_DAYS - 1)
    if selection.is_whole_project:
        tasks = equal("level", "task")
        where = equal("facet", WHOLE_PROJECT), equal("project", selection.project), tasks, UNFINISHED
        remaining, own = store.aggregate(Tally, "sum", "amount", *where) or 0, Counter[date]()
    else:
        rows = values_with_descendants(work, selection, "level", "status", "finished_at")
        states = [(status, at) for level, status, at in rows if level == "task"]
        remaining = sum(status not in FINISHED for status, _ in states)
        own = Counter(at.date() for status, at in states if status == "done" and at and at.date() >= first)
    if not remaining:
        return Forecast(of=selection.label, remaining_tasks=0, reason="It has no open task.")
    completed, whose = own, "its"
    if not _is_enough(own):
        flows = store.sums(Flow, ("day",), equal("owner", selection.project), Compare("day", ">=", first))
        completed = +Counter({day: count for day, _, _, count in flows})
        whose = "its" if selection.is_whole_project else "the project's"
    pace = f"{whose} {completed.total():,} completed tasks"
    if not _is_enough(completed):
        reason = (
            f"There is too little history: {pace} fall on {len(completed)} of the last {HISTORY_DAYS} days. "
            f"A forecast needs {FEWEST_TASKS} tasks on {FEWEST_DAYS} different days."
        )
        return Forecast(of=selection.label, remaining_tasks=remaining, reason=reason)
    start = min(completed)
    by_day = [completed[start + timedelta(n)] for n in range((max(today, *completed) - start).days + 1)]
    basis = f"{pace} in the last {len(by_day)} days"
    if remaining * len(by_day) / sum(by_day) > HORIZON_DAYS:
        return Forecast(
            of=selection.label,
            remaining_tasks=remaining,
            reason=f"Going by {basis}, it takes over ten years.",
        )
    days = [today + timedelta(each) for each in simulate_days(by_day, remaining, seed)]
    due = selection.due_date
    return Forecast(
        of=selection.label,
        remaining_tasks=remaining,
        p50=days[TRIALS * 50 // 100],
        p85=days[TRIALS * 85 // 100],
        p95=days[TRIALS * 95 // 100],
        reason=f"From {TRIALS:,} trials on {basis}. Tasks that are added later are not foreseen.",
        due_date=due,
        chance_by_due_date=100 * sum(day <= due for day in days) // TRIALS if due else None,
    )


def _is_enough(completed: Counter[date]) -> bool:
    return completed.total() >= FEWEST_TASKS and len(completed) >= FEWEST_DAYS
