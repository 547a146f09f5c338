"""Resources: URIs bound to read operations. Declaring one here registers it with every host."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, unquote

from attrs import frozen

from todo_engine.catalog import CATALOG
from todo_engine.domain.errors import InvalidError, NotFoundError, choices_hint, quoted
from todo_engine.runtime.presenter import as_json

Call = Callable[[str, Mapping[str, Any]], Any]


@frozen(slots=False)
class Resource:
    # Without the query. A part in braces is an argument of the operation.
    uri: str
    name: str
    description: str
    operation: str
    takes_query: bool = False
    mime_type: str = "application/json"

    @property
    def is_concrete(self) -> bool:
        """It can be read as it stands."""
        return "{" not in self.uri

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that its query takes."""
        names = CATALOG[self.operation].fields.shapes if self.takes_query else ()
        return tuple(name for name in names if name != "correlation_id")

    @property
    def template(self) -> str | None:
        """Its RFC 6570 template, if it has an id or filters."""
        if self.parameters:
            return f"{self.uri}{{?{','.join(self.parameters)}}}"
        return None if self.is_concrete else self.uri

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(self.uri)) + "/?")


RESOURCES: tuple[Resource, ...] = (
    Resource(
        "project://current/spec",
        "project-spec",
        "The project in scope: its description, tech stack and counts by status.",
        "project_get",
    ),
    Resource(
        "project://current/tasks",
        "project-tasks",
        "The tasks in scope, unfinished first. The query takes the filters of task_list.",
        "task_list",
        takes_query=True,
    ),
    Resource(
        "work-item://{id}",
        "work-item",
        "One item in full, with its blockers, children, links and latest comments.",
        "work_item_get",
    ),
)


def read_resource(uri: str, call: Call) -> Any:
    base, _, query = uri.partition("?")
    for resource in RESOURCES:
        if match := resource.pattern.fullmatch(base):
            arguments = _query_arguments(resource, query) | {
                k: unquote(v) for k, v in match.groupdict().items()
            }
            return as_json(call(resource.operation, arguments))
    raise NotFoundError(
        f"There is no resource {quoted(uri)}.", choices_hint((each.uri for each in RESOURCES), base)
    )


def _query_arguments(resource: Resource, query: str) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    allowed = dict.fromkeys((*resource.parameters, "scope"))
    for name, values in parse_qs(query, keep_blank_values=True).items():
        if name not in allowed:
            raise InvalidError(
                f"{resource.uri} has no parameter {quoted(name)}.", choices_hint(allowed, name)
            )
        arguments[name] = values[0] if len(values) == 1 else values
    return arguments
