"""One item's page, and every form that writes items."""

from typing import Any
from uuid import uuid4

from todo_engine import ConflictError, InvalidError, NotFoundError
from todo_engine_web.choices import choices
from todo_engine_web.edits import clashing, edited
from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit

HISTORY = 20
PROPERTIES = (
    *("status", "stage", "priority", "type", "assignee", "parent", "sprint", "milestone", "release"),
    *("start_date", "due_date", "points", "estimate_hours"),
)
CRITERIA_EDITS = ("add_criteria", "check_criteria", "uncheck_criteria", "remove_criteria")


@page("/items/{id:str}")
def show(visit: Visit, id: str) -> Reply:
    todo, live = visit.todo, visit.live_url()
    try:
        item = todo.work_item.get(id=id)
    except NotFoundError:
        # A page that is open on it is only told, as drawing this one would take away what is typed there.
        if visit.by_script or not (deleted := todo.work_item.list(id=[id], deleted=True).items):
            raise
        return visit.render("deleted_item.html", http_status=404, item=deleted[0])
    return visit.render(
        "item.html",
        live=live,
        item=item,
        project=todo.project.get(id=item.project),
        comments=todo.comment.list(id=item.id, newest_first=True, **visit.query.filled("cursor")),
        history=todo.change.list(id=item.id, newest_first=True, limit=HISTORY).items,
        members=choices(todo.member.list, project=item.project),
        sprints=choices(todo.sprint.list, project=item.project),
        milestones=choices(todo.milestone.list, project=item.project),
        releases=choices(todo.release.list, project=item.project),
    )


@action("/projects/{key:str}/items")
def create(visit: Visit, key: str) -> Reply:
    given = visit.form.filled("description", *PROPERTIES)
    item = visit.todo.work_item.create(title=visit.form["title"], project=key, **given)
    similar = f" It is much like {item.similar[0].id}." if item.similar else ""
    return visit.back(f"Created {item.id}.{similar}")


@action("/items/{id:str}")
def update(visit: Visit, id: str) -> Reply:
    form = visit.form
    fields = form.only(*PROPERTIES) | _overrides(visit)
    fields |= {name: form.all(name) for name in CRITERIA_EDITS if form.all(name)}
    if "labels" in form:
        # One at a time, so that a label which someone has added meanwhile stays.
        old, new = _labels(form["was_labels"]), _labels(form["labels"])
        fields["add_labels"] = [each for each in new if each not in old]
        fields["remove_labels"] = [each for each in old if each not in new]
    visit.todo.work_item.update(id=id, **fields)
    return visit.back()


@action("/items/{id:str}/text")
def rewrite(visit: Visit, id: str) -> Reply:
    """Agents change an item's status all the time, so only another edit of the same text is a conflict."""
    form = visit.form
    edits: dict[str, Any] = edited(form, "title", "description")
    with visit.todo.transaction() as todo:
        if (names := clashing(form, edits, todo.work_item.get(id=id))) and not form["overwrite"]:
            raise ConflictError(
                f"Someone has changed the {' and the '.join(names)} since you began.",
                "Compare the two. If you overwrite theirs, it stays in the history.",
            )
        todo.work_item.update(id=id, **edits)
    return visit.back("Saved.")


@action("/items/{id:str}/comments")
def comment(visit: Visit, id: str) -> Reply:
    visit.todo.comment.add(id=id, body=visit.form["body"])
    return visit.back()


@action("/items/{id:str}/blockers")
def change_blockers(visit: Visit, id: str) -> Reply:
    if visit.form["remove"]:
        visit.todo.link.remove(id=visit.form["remove"], target=id, type="blocks")
    else:
        visit.todo.link.add(id=visit.form["add"], target=id, type="blocks")
    return visit.back()


@action("/items/{id:str}/deletion")
def delete(visit: Visit, id: str) -> Reply:
    item, correlation = visit.todo.work_item.get(id=id), str(uuid4())
    visit.todo.work_item.delete(id=id, correlation_id=correlation)
    return visit.redirect(f"/projects/{item.project}/list", f"Deleted {item.id}.", undo=correlation)


@action("/items/{id:str}/restoration")
def restore(visit: Visit, id: str) -> Reply:
    return visit.redirect(f"/items/{visit.todo.work_item.restore(id=id).id}")


@action("/items")
def update_many(visit: Visit) -> Reply:
    fields = visit.form.filled(*PROPERTIES)
    if label := visit.form["label"].strip():
        fields["add_labels"] = [label]
    if not (fields and (ids := visit.form.all("ids"))):
        raise InvalidError("There is nothing to change.", "Tick some items, and choose a new value.")
    done = visit.todo.work_item.update_many(ids=ids, **fields, **_overrides(visit))
    return visit.back(f"Changed {done.total}.", undo=done.correlation_id)


@action("/undo")
def undo(visit: Visit) -> Reply:
    which = visit.form.filled("of_correlation", "actor")
    visit.todo.call(
        "change_undo", which | ({"cursors": cursors} if (cursors := visit.form.all("cursor")) else {})
    )
    return visit.back("Undone.")


def _labels(text: str) -> list[str]:
    return [name for each in text.split(",") if (name := each.strip())]


def _overrides(visit: Visit) -> dict[str, Any]:
    return dict.fromkeys(visit.form.filled("force", "take_over"), True)
