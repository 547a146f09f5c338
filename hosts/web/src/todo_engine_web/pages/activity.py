"""The inbox, and the live page of who holds what."""

from collections import defaultdict
from collections.abc import Sequence

from todo_engine import Change, NotFoundError, WorkItem
from todo_engine_web.routing import page
from todo_engine_web.visit import Reply, Visit

CLAIMS, CHANGES = 50, 30
ABOUT_ITEMS = ("work_item", "comment", "link")


@page("/inbox")
def inbox(visit: Visit) -> Reply:
    return visit.render("inbox.html", live=visit.live_url(), inbox=visit.todo.member.inbox(limit=50))


@page("/live")
def live(visit: Visit) -> Reply:
    stream = visit.live_url()
    changes = visit.todo.change.list(newest_first=True, limit=CHANGES).items
    held = visit.todo.task.list(status="in_progress", full=True, limit=CLAIMS, **visit.query.filled("cursor"))
    holders = defaultdict(list)
    for task in held.items:
        if isinstance(task, WorkItem) and task.claim:
            holders[task.claim.holder, task.claim.acting_for].append(task)
    titles = _titles(visit, changes)
    return visit.render("live.html", live=stream, held=held, holders=holders, changes=changes, titles=titles)


def _titles(visit: Visit, changes: Sequence[Change]) -> dict[str, str]:
    ids = list({each.id for each in changes if each.entity in ABOUT_ITEMS})
    try:
        return {each.id: each.title for each in visit.todo.work_item.list(id=ids, limit=CHANGES).items}
    except NotFoundError:
        # One has since moved to a project that the member may not see.
        return {}
