"""Which task comes next and why, or why there is none."""

from collections.abc import Mapping
from typing import Any

from todo_engine.domain.claims import has_lapsed, is_holder
from todo_engine.domain.item_views import ItemRow, NextTask
from todo_engine.domain.items import LIVE, UNFINISHED, Item
from todo_engine.domain.query import Compare, Condition, equal, one_of
from todo_engine.domain.readiness import WORKING_ORDER
from todo_engine.domain.values import EXACT_TOTAL
from todo_engine.runtime.work import Work
from todo_engine.workflow.blocking import blocker_chain
from todo_engine.workflow.briefing import DEFAULT_BUDGET, brief
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.filters import conditions, ready_now
from todo_engine.workflow.graph import Graph

MOST_MENTIONED = 5
MOST_NAMED = 3


def next_task(
    editor: Editor, filters: Mapping[str, Any], *, claim: bool, budget: int = DEFAULT_BUDGET
) -> NextTask:
    work = editor.work
    where = conditions(work, filters)
    offered = [*where, ready_now(work), one_of("assignee", [None, *work.own_members, *work.own_teams])]
    actor, person = work.identity.pair
    own = [equal("holder", actor), equal("holder_for", person), LIVE, *work.visible()]
    held = work.ledger.find(Item, *own, order=("lease_until",), limit=2 * MOST_MENTIONED)
    task = None
    if any(has_lapsed(each, work.now) for each in held):
        task = work.ledger.first(Item, *offered, *own[:2], order=WORKING_ORDER)
    task = task or work.ledger.first(Item, *offered, order=WORKING_ORDER)
    still = work.show.all(ItemRow, [each for each in held if not task or each.pk != task.pk][:MOST_MENTIONED])
    if task is None:
        return NextTask(
            task=None,
            briefing=None,
            reason=_why_none(work, where, editor.graph),
            still_in_progress=tuple(still),
        )
    reason, is_fresh = _why(work, task), task.started_at is None
    if claim:
        task = editor.update(task, {"status": "in_progress"}, lease=True)
    shown, briefing = brief(work, task, editor.graph, budget, is_fresh=is_fresh)
    return NextTask(task=shown, briefing=briefing, reason=reason, still_in_progress=tuple(still))


def _why(work: Work, task: Item) -> str:
    if task.holder is not None and is_holder(task, work.identity):
        return "You had started it, and your claim lapsed."
    reasons = [f"{task.priority} priority"]
    # What waits may be in a project that the caller cannot see.
    tells_waiters = work.identity.projects is None
    if task.urgency != task.priority and tells_waiters:
        reasons.append(f"{task.urgency} work waits on it")
    if task.due_date:
        reasons.append(f"due {task.due_date}")
    if task.waiters and tells_waiters:
        reasons.append(
            "1 item depends on it" if task.waiters == 1 else f"{task.waiters:,} items depend on it"
        )
    if task.holder is not None:
        reasons.append("an earlier claim on it lapsed")
    return f"First in line: {', '.join(reasons)}."


def _why_none(work: Work, where: list[Condition], graph: Graph) -> str:
    if (project := work.focus.project) and project.status != "active":
        return f"The project {project.key} is {project.status}, so none of its tasks is offered."
    tasks, todo = [*where, LIVE, equal("level", "task")], equal("status", "todo")
    childless = [*where, LIVE, UNFINISHED, equal("level", "work"), equal("child_count", 0)]
    causes: dict[str, list[Condition]] = {
        "in progress": [*tasks, equal("status", "in_progress")],
        "in review": [*tasks, equal("status", "in_review")],
        "blocked": [*tasks, todo, equal("blocked", True)],
        "deferred": [*tasks, todo, Compare("wakes_on", ">", work.now.date())],
        "in the backlog": [*tasks, equal("status", "backlog")],
        "under an item that is in the backlog or cancelled": [*tasks, todo, equal("parked", True)],
        "assigned to others": [*where, ready_now(work)],
        "at the work level with no tasks yet": childless,
    }
    if resting := [each.pk for each in work.projects if each.status != "active"]:
        causes["in projects that are not active"] = [*tasks, todo, one_of("project", resting)]
    found, holdups = [], ""
    for cause, matching in causes.items():
        if some := work.ledger.find(
            Item, *matching, order=("status", "priority", "order", "pk"), limit=MOST_NAMED
        ):
            count = (
                work.ledger.store.count(Item, *matching, most=EXACT_TOTAL)
                if len(some) == MOST_NAMED
                else len(some)
            )
            names = ", ".join(each.key for each in some) + (", ..." if count > len(some) else "")
            found.append(f"{count:,}{'+' if count == EXACT_TOTAL else ''} {cause} ({names})")
            if cause == "blocked" and (roots := blocker_chain(work, some[0], graph).start_with):
                holdups = f" {some[0].key} is held up by {', '.join(roots[:MOST_NAMED])}."
    return (
        f"No task is ready: {'; '.join(found)}.{holdups}"
        if found
        else "No task is ready, and none is waiting."
    )
