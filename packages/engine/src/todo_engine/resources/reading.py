"""From a URI to its content."""

from typing import Any
from urllib.parse import parse_qs, unquote

from todo_engine.catalog import CATALOG
from todo_engine.domain.errors import InvalidError, NotFoundError, choices_hint, quoted
from todo_engine.resources import RESOURCES
from todo_engine.resources.resource import Resource
from todo_engine.runtime.arguments import read_text
from todo_engine.runtime.path import OperationPath
from todo_engine.runtime.presenter import as_json


def find_resource(uri: str) -> tuple[Resource, dict[str, str]]:
    """The resource of a URI or of its template, and the arguments in its path."""
    base = uri.partition("{?")[0].partition("?")[0]
    for resource in RESOURCES:
        if match := resource.pattern.fullmatch(base):
            return resource, {name: unquote(value) for name, value in match.groupdict().items()}
    raise NotFoundError(
        f"There is no resource {quoted(uri)}.", choices_hint((each.uri for each in RESOURCES), base)
    )


def read_resource(path: OperationPath, uri: str) -> dict[str, Any]:
    resource, named = find_resource(read_text(uri, "uri"))
    operation, arguments = CATALOG[resource.operation], dict(resource.defaults)
    allowed = resource.query | {"scope": "scope"}
    for name, values in parse_qs(uri.partition("?")[2], keep_blank_values=True).items():
        if name not in allowed:
            raise InvalidError(
                f"{resource.uri} has no parameter {quoted(name)}.", choices_hint(allowed, name)
            )
        # A client that fills in a template sends the parameters that were left empty too.
        if values := [value for value in values if value]:
            arguments[allowed[name]] = values[0] if len(values) == 1 else values
    arguments = operation.fields.read(arguments | named, resource.uri)
    return resource.reshape(as_json(path.run(operation, arguments)), arguments)
