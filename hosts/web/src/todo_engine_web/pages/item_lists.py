"""A project's items as a board, a list and a tree."""

from typing import Any

from todo_engine import Status
from todo_engine_web.choices import choices
from todo_engine_web.routing import page
from todo_engine_web.visit import Reply, Visit

COLUMNS: tuple[Status, ...] = ("backlog", "todo", "in_progress", "in_review", "done")
CARDS, ROWS = 20, 50
FILTERS = ("priority", "type", "assignee", "labels", "sprint", "milestone", "release", "documents")


def _filters(visit: Visit, *names: str) -> dict[str, Any]:
    """One that the URL repeats matches any of its values."""
    return visit.query.filled("text") | {name: visit.query.all(name) for name in visit.query.filled(*names)}


def _render(visit: Visit, key: str, template: str, **context: Any) -> Reply:
    members = choices(visit.todo.member.list, project=key)
    return visit.render(template, project=visit.todo.project.get(id=key), members=members, **context)


@page("/projects/{key:str}/board")
def board(visit: Visit, key: str) -> Reply:
    live, filters = visit.live_url(), _filters(visit, *FILTERS)
    columns = {
        status: visit.todo.task.list(
            project=[key],
            status=[status],
            sort="-updated" if status == "done" else "status",
            limit=CARDS,
            **filters,
        )
        for status in COLUMNS
    }
    return _render(visit, key, "board.html", live=live, columns=columns)


@page("/projects/{key:str}/list")
def table(visit: Visit, key: str) -> Reply:
    live, filters = (
        visit.live_url(),
        _filters(visit, *FILTERS, "status") | visit.query.filled("sort", "cursor"),
    )
    found = visit.todo.work_item.list(project=[key], limit=ROWS, full=True, **filters)
    return _render(visit, key, "list.html", live=live, found=found)


@page("/projects/{key:str}/tree")
def tree(visit: Visit, key: str) -> Reply:
    return _render(visit, key, "tree.html", found=_children(visit, key))


@page("/projects/{key:str}/branch")
def branch(visit: Visit, key: str) -> Reply:
    """The rows that the tree's script puts under an item as it opens."""
    return visit.render("branch.html", key=key, found=_children(visit, key))


def _children(visit: Visit, key: str) -> Any:
    parent = visit.query["parent"] or "none"
    return visit.todo.work_item.list(
        project=[key], parent=[parent], limit=ROWS, **visit.query.filled("cursor")
    )
