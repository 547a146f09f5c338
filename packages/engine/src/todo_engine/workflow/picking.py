"""Which task comes next, what to know before starting it, and why there may be none."""

from collections.abc import Mapping
from typing import Any

from todo_engine.domain.item_views import Briefing, Related
from todo_engine.domain.items import LIVE, UNFINISHED, Item, ItemBrief
from todo_engine.domain.query import Compare, Condition, equal, one_of
from todo_engine.domain.readiness import WORKING_ORDER
from todo_engine.domain.values import DEFAULT_PAGE, EXACT_TOTAL
from todo_engine.runtime.work import Work
from todo_engine.workflow.filters import conditions, ready_now
from todo_engine.workflow.graph import Graph
from todo_engine.workflow.showing import latest_comments


def pick(work: Work, filters: Mapping[str, Any]) -> tuple[Item | None, str]:
    where = conditions(work, filters)
    offered = one_of("assignee", [None, *work.own_members, *work.own_teams])
    task = work.ledger.first(Item, *where, ready_now(work), offered, order=WORKING_ORDER)
    return (task, _why(work, task)) if task else (None, _why_none(work, where))


def _why(work: Work, task: Item) -> str:
    reasons = [f"{task.priority} priority"]
    # The urgent work may be in a project that the caller cannot see.
    if task.urgency != task.priority and work.identity.projects is None:
        reasons.append(f"{task.urgency} work waits on it")
    if task.due_date:
        reasons.append(f"due {task.due_date}")
    if task.holder is not None:
        reasons.append("an earlier claim on it lapsed")
    return f"First in line: {', '.join(reasons)}."


def _why_none(work: Work, where: list[Condition]) -> str:
    if (project := work.focus.project) and project.status != "active":
        return f"The project {project.key} is {project.status}, so none of its tasks is offered."
    tasks, todo = [*where, LIVE, equal("level", "task")], equal("status", "todo")
    causes: dict[str, list[Condition]] = {
        "in progress": [*tasks, equal("status", "in_progress")],
        "in review": [*tasks, equal("status", "in_review")],
        "blocked": [*tasks, todo, equal("blocked", True)],
        "deferred": [*tasks, todo, Compare("wakes_on", ">", work.now.date())],
        "in the backlog": [*tasks, equal("status", "backlog")],
        "under an item that is in the backlog or cancelled": [*tasks, todo, equal("parked", True)],
        "assigned to others": [*where, ready_now(work)],
        "at the work level with no tasks yet": [
            *where,
            LIVE,
            UNFINISHED,
            equal("level", "work"),
            equal("child_count", 0),
        ],
    }
    found = []
    for cause, matching in causes.items():
        if some := work.ledger.find(ItemBrief, *matching, limit=3):
            count = work.ledger.store.count(Item, *matching, most=EXACT_TOTAL)
            amount = f"{count:,}{'+' if count == EXACT_TOTAL else ''}"
            found.append(
                f"{amount} {cause} ({', '.join(each.key for each in some)}{', ...' if count > 3 else ''})"
            )
    return f"No task is ready: {'; '.join(found)}." if found else "No task is ready, and none is waiting."


def briefing(work: Work, task: Item, graph: Graph) -> Briefing:
    prerequisites = [each for each in graph.linked(task.pk, upstream=True) if each.live]
    visible = [each for each in prerequisites if work.identity.sees(each.project)]
    return Briefing(
        ancestors=tuple(work.show.all(Related, graph.items(task.ancestors))),
        prerequisites=tuple(work.show.all(Related, visible[:DEFAULT_PAGE])),
        notes=latest_comments(work, task),
        note_count=task.comment_count,
    )
