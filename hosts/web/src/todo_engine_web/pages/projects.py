"""The enterprise's projects."""

from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit


@page("/")
def home(visit: Visit) -> Reply:
    projects = visit.todo.project.list(limit=100, **visit.query.filled("cursor"))
    return visit.render("projects.html", projects=projects)


@page("/tree")
def tree(visit: Visit) -> Reply:
    return visit.render("enterprise_tree.html")


@page("/projects/{key:str}")
def front(visit: Visit, key: str) -> Reply:
    return visit.redirect(f"/projects/{visit.todo.project.get(id=key).key}/board")


@action("/projects")
def create(visit: Visit) -> Reply:
    project = visit.todo.project.create(key=visit.form["key"], **visit.form.filled("name", "description"))
    return visit.redirect(f"/projects/{project.key}/board", f"Created {project.name}.")
