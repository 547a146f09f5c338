"""The conventional routes of each operation, by a rule and a table of exceptions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from todo_engine import CATALOG, InvalidError, NotFoundError, Operation
from todo_engine_rest.exchange import RefusalError

IN_PROJECT = "/projects/{key}"
# `{key:id}` is a parameter called key that gives the argument id. A second route leaves it to the scope.
_EXCEPTIONS = {
    "comment_add": ["POST /work-items/{id}/comments"],
    "comment_list": ["GET /work-items/{id}/comments"],
    "link_add": ["POST /work-items/{id}/links"],
    "link_remove": ["DELETE /work-items/{id}/links/{target}"],
    "scope_get": ["GET /scope"],
    "scope_set": ["PUT /scope"],
    "scope_search": ["GET /projects/{key:scope}/search", "GET /search"],
    "sprint_close": ["POST /sprints/{id}/close", "POST /sprints/close"],
    "project_get": ["GET /projects/{key:id}", "GET /project"],
    "project_update": ["PATCH /projects/{key:id}", "PATCH /project"],
    "project_spec": ["GET /projects/{key:id}/spec", "GET /project/spec"],
    "project_report": ["GET /projects/{key:id}/report", "GET /project/report"],
    "member_approve": ["POST /members/{id:name}/approve"],
    "member_revoke": ["POST /members/{id:name}/revoke"],
    "enterprise_get": ["GET /enterprises/{id}", "GET /enterprise"],
    "enterprise_update": ["PATCH /enterprises/{id}", "PATCH /enterprise"],
}
_METHODS = {"create": "POST", "list": "GET", "get": "GET", "update": "PATCH", "delete": "DELETE"}
_OUTSIDE_PROJECTS = {"project", "member", "api_key", "enterprise"}
# Their ids mean the same in every project, which a sprint's name does not.
_ITEMS = {"task", "work_item"}


@dataclass(frozen=True)
class Route:
    operation: Operation
    operation_id: str
    method: str
    path: str
    # Each parameter of the path, in order, with the argument that it gives.
    parameters: Mapping[str, str]

    @property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    @property
    def status(self) -> int:
        return 201 if self.operation.verb in ("create", "add") else 200

    @property
    def locates(self) -> bool:
        """It makes something that has a URL of its own."""
        return self.operation.verb == "create" and f"{self.operation.group}_get" in CATALOG

    @property
    def needs_session(self) -> bool:
        """Without a session to remember it, the call would have no effect."""
        return self.operation.name == "scope_set"


def collection(group: str) -> str:
    return "/plan" if group == "plan" else f"/{group.replace('_', '-')}s"


def _by_rule(operation: Operation) -> list[str]:
    fields, verb = operation.fields, operation.verb
    names_one = "id" in fields.required and fields.shapes["id"].schema["type"] == "string"
    nests = any(each.schema.get("items", {}).get("type") == "object" for each in fields.shapes.values())
    method = _METHODS.get(verb, "POST" if operation.writes or nests else "GET")
    path = collection(operation.group) + ("/{id}" if names_one else "")
    path += "" if verb in _METHODS else f"/{verb.replace('_', '-')}"
    flat, nested = f"{method} {path}", f"{method} /projects/{{key:scope}}{path}"
    if operation.group in _OUTSIDE_PROJECTS or (names_one and operation.group in _ITEMS):
        return [flat]
    return [flat, nested] if names_one else [nested, flat]


def routes_of(operation: Operation) -> Iterator[Route]:
    """The first has the operation's name as its id."""
    for place, line in enumerate(_EXCEPTIONS.get(operation.name) or _by_rule(operation)):
        method, path = line.split()
        parameters = {}
        for part in (each[1:-1] for each in path.split("/") if each.startswith("{")):
            name, _, argument = part.partition(":")
            parameters[name], path = argument or name, path.replace(f"{{{part}}}", f"{{{name}}}")
        suffix = "" if not place else "_in_project" if path.startswith(IN_PROJECT) else "_in_scope"
        yield Route(operation, operation.name + suffix, method, path, parameters)


@cache
def all_routes() -> tuple[Route, ...]:
    return tuple(route for operation in CATALOG.values() for route in routes_of(operation))


def no_route() -> NotFoundError:
    return NotFoundError("There is no such route.", "The API's /openapi.json and /docs list the routes.")


def wrong_method(allowed: Sequence[str]) -> RefusalError:
    choices = ", ".join(allowed)
    return RefusalError(
        InvalidError("This route does not take that method.", f"Use {choices}."), 405, allow=choices
    )


@dataclass
class Router[T]:
    """A tree of path segments. A fixed segment comes before a parameter."""

    children: dict[str | None, Router[T]] = field(default_factory=dict)
    targets: dict[str, T] = field(default_factory=dict)

    def add(self, method: str, path: str, target: T) -> None:
        node = self
        for segment in path.split("/")[1:]:
            node = node.children.setdefault(None if segment.startswith("{") else segment, Router())
        if node.targets.setdefault(method, target) is not target:
            raise ValueError(f"Two operations have the route {method} {path}.")

    def find(self, method: str, segments: Sequence[str]) -> tuple[T, list[str]]:
        """The target, and the values of its path's parameters."""
        node: Any = self
        values = []
        for segment in segments:
            if segment in node.children:
                node = node.children[segment]
            elif segment and None in node.children:
                node = node.children[None]
                values.append(segment)
            else:
                raise no_route()
        if not node.targets:
            raise no_route()
        if method not in node.targets:
            raise wrong_method(list(node.targets))
        return node.targets[method], values
