"""From a URI to its content."""

from collections import defaultdict
from typing import Any
from urllib.parse import unquote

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
            return resource, {name: _decoded(value) for name, value in match.groupdict().items()}
    raise NotFoundError(
        f"There is no resource {quoted(uri)}.", choices_hint((each.uri for each in RESOURCES), base)
    )


def _decoded(part: str) -> str:
    try:
        return unquote(part, errors="strict")
    except UnicodeDecodeError:
        raise InvalidError(f"{quoted(part)} is not UTF-8.", "Percent-encode the text as UTF-8.") from None


def read_resource(path: OperationPath, uri: str) -> dict[str, Any]:
    resource, named = find_resource(read_text(uri, "uri"))
    operation, arguments = CATALOG[resource.operation], dict(resource.defaults)
    allowed = resource.query | {"scope": "scope"}
    given: dict[str, list[str]] = defaultdict(list)
    for pair in filter(None, uri.partition("?")[2].replace("+", " ").split("&")):
        raw_name, _, value = pair.partition("=")
        if (name := _decoded(raw_name)) not in allowed:
            raise InvalidError(
                f"{resource.uri} has no parameter {quoted(name)}.", choices_hint(allowed, name)
            )
        is_list = operation.fields.shapes[allowed[name]].schema["type"] == "array"
        # A template joins a list with commas, and encodes those in a value. A JSON list keeps its own.
        parts = value.split(",") if is_list and not _decoded(value).startswith("[") else [value]
        # A client that fills in a template sends the parameters that were left empty too.
        given[allowed[name]] += [_decoded(part) for part in parts if part]
    arguments |= {name: values[0] if len(values) == 1 else values for name, values in given.items() if values}
    arguments = operation.fields.read(arguments | named, resource.uri)
    return resource.reshape(as_json(path.run(operation, arguments)), arguments)
