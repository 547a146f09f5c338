"""URIs bound to read operations. A resource that is declared here is served by every host."""

from todo_engine.resources.colaflow import COLAFLOW
from todo_engine.resources.resource import Resource

RESOURCES: tuple[Resource, ...] = (
    Resource(
        "project://current/spec",
        "project-spec",
        "The project in scope: its description, tech stack, standards and requirements.",
        "project_spec",
    ),
    Resource(
        "project://current/tasks",
        "project-tasks",
        "The tasks in scope, unfinished first. The query takes the filters of task_list.",
        "task_list",
        "*",
    ),
    Resource(
        "project://current/plan",
        "project-plan",
        "The milestones, releases and sprints in scope, with their progress.",
        "plan_get",
    ),
    Resource(
        "work-item://{id}",
        "work-item",
        "One item in full, with its blockers, children, links and latest comments.",
        "work_item_get",
    ),
    *COLAFLOW,
)
