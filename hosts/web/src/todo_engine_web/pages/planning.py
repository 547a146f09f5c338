"""Sprints, milestones, releases and documents, which share their pages."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from todo_engine import find_operation
from todo_engine_web.charts import plots
from todo_engine_web.choices import choices
from todo_engine_web.edits import clashing, edited
from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit

PAGE = 50


@dataclass(frozen=True)
class Kind:
    name: str
    # Those of its form. The first is what it is called, and the last its long text.
    fields: tuple[str, ...]
    # The filter that lists its items.
    item_filter: str
    purpose: str

    def choices(self, field: str) -> list[str]:
        return list(find_operation(f"{self.name}_create").fields.shapes[field].schema.get("enum", ()))


KINDS = {
    "sprints": Kind(
        "sprint",
        ("name", "start_date", "end_date", "goal"),
        "sprint",
        "A sprint is a stretch of time with a goal. What is left at its end carries over.",
    ),
    "milestones": Kind(
        "milestone",
        ("name", "status", "due_date", "description"),
        "milestone",
        "A milestone is a goal with a date. Its progress comes from its items.",
    ),
    "releases": Kind(
        "release",
        ("name", "version", "status", "due_date", "description"),
        "release",
        "A release is a version to ship. Its notes are made from its finished items.",
    ),
    "documents": Kind(
        "document",
        ("title", "kind", "body"),
        "documents",
        "Requirements, standards and decisions. Agents get them with the tasks that they concern.",
    ),
}
LISTS = [f"/projects/{{key:str}}/{plural}" for plural in KINDS]
ENTITIES = [f"/{plural}/{{id:str}}" for plural in KINDS]


def _kind(visit: Visit) -> Kind:
    parts = list(filter(None, visit.path.split("/")))
    return KINDS[parts[2] if parts[0] == "projects" else parts[0]]


@page(*LISTS)
def listing(visit: Visit, key: str) -> Reply:
    kind, project = _kind(visit), visit.todo.project.get(id=key)
    arguments = {"project": project.key, "limit": PAGE, **visit.query.filled("cursor")}
    found = visit.todo.call(f"{kind.name}_list", arguments)
    return visit.render("planning/list.html", kind=kind, project=project, found=found)


@page(*ENTITIES, *(f"{each}/{{id:str}}" for each in LISTS))
def view(visit: Visit, id: str, key: str | None = None) -> Reply:
    todo, kind = visit.todo, _kind(visit)
    entity = todo.call(f"{kind.name}_get", {"id": id, "scope": key})
    # A document of the enterprise has no project of its own.
    key = entity.project or key
    filters: dict[str, Any] = {kind.item_filter: [entity.id], **visit.query.filled("cursor")}
    context: dict[str, Any] = {}
    if kind.name == "sprint":
        context["burndown"] = plots.burndown(entity.burndown, entity.end_date)
        context["planned"] = choices(todo.sprint.list, project=key, status="planned")
    return visit.render(
        "planning/view.html",
        kind=kind,
        entity=entity,
        project=todo.project.get(id=key) if key else None,
        items=todo.work_item.list(project=key, limit=PAGE, **filters),
        **context,
    )


@action(*LISTS)
def create(visit: Visit, key: str) -> Reply:
    kind, project = _kind(visit), visit.todo.project.get(id=key)
    fields = {"project": visit.form["project"] or project.key, **visit.form.filled(*kind.fields)}
    entity = visit.todo.call(f"{kind.name}_create", fields)
    return visit.redirect(f"/projects/{project.key}/{kind.name}s/{entity.id}", f"Created the {kind.name}.")


@action(*ENTITIES)
def update(visit: Visit, id: str) -> Reply:
    todo, kind = visit.todo, _kind(visit)
    current, edits = todo.call(f"{kind.name}_get", {"id": id}), edited(visit.form, *kind.fields)
    if names := clashing(visit.form, edits, current):
        return visit.render(
            "planning/conflict.html",
            http_status=409,
            kind=kind,
            entity=current,
            project=todo.project.get(id=current.project) if current.project else None,
            clashing=names,
            mine={name: getattr(current, name) for name in kind.fields} | edits,
        )
    todo.call(f"{kind.name}_update", {"id": id, "expected_revision": current.revision, **edits})
    return visit.back("Saved.")


@action(*(f"{each}/items" for each in ENTITIES))
def change_items(visit: Visit, id: str) -> Reply:
    kind, leaves = _kind(visit), bool(visit.form["leave"])
    ids = (visit.form["leave"] or visit.form["join"]).replace(",", " ").split()
    change: dict[str, Any] = {kind.name: None if leaves else id}
    if kind.name == "document":
        change = {"remove_documents" if leaves else "add_documents": [id]}
    done = visit.todo.work_item.update_many(ids=ids, **change)
    return visit.back(f"{'Removed' if leaves else 'Added'} {done.total:,}.", undo=done.correlation_id)


@action(*(f"{each}/delete" for each in ENTITIES))
def delete(visit: Visit, id: str) -> Reply:
    kind, correlation = _kind(visit), str(uuid4())
    visit.todo.call(f"{kind.name}_delete", {"id": id, "correlation_id": correlation})
    return visit.redirect(visit.form["next"], f"Deleted the {kind.name}.", undo=correlation)


@action("/sprints/{id:str}/start")
def start(visit: Visit, id: str) -> Reply:
    return visit.back(f"Started {visit.todo.sprint.start(id=id).name}.")


@action("/sprints/{id:str}/close")
def close(visit: Visit, id: str) -> Reply:
    closed = visit.todo.sprint.close(id=id, **visit.form.filled("carry_to"))
    moved = f" {closed.carried_over:,} unfinished moved to {closed.carried_to or 'no sprint'}."
    return visit.back(f"Closed {closed.sprint.name}.{moved if closed.carried_over else ''}")
