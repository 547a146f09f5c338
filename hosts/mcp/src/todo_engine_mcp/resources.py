"""The engine's resources, as MCP lists and reads them."""

from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import unquote_plus

import msgspec
from mcp import types

from todo_engine import RESOURCES, Resource, Todo
from todo_engine_mcp.tool_list import CONTEXT_KEY


def list_resources() -> list[types.Resource]:
    return [types.Resource(uri=each.uri, **_labels(each)) for each in RESOURCES if each.is_concrete]


def list_templates() -> list[types.ResourceTemplate]:
    return [
        types.ResourceTemplate(uri_template=each.template, **_labels(each))
        for each in RESOURCES
        if each.template
    ]


def _labels(resource: Resource) -> dict[str, Any]:
    return {"name": resource.name, "description": resource.description, "mime_type": resource.mime_type}


@dataclass(frozen=True, slots=True)
class ResourceRead:
    # As the client wrote it, and as the engine gets it: without the keys.
    requested: str
    uri: str
    keys: list[str]

    @classmethod
    def of(cls, requested: str) -> Self:
        base, _, query = requested.partition("?")
        kept, keys = [], []
        for parameter in query.split("&"):
            name, _, value = parameter.partition("=")
            if unquote_plus(name) == CONTEXT_KEY:
                keys.append(unquote_plus(value))
            elif parameter:
                kept.append(parameter)
        return cls(requested, f"{base}?{'&'.join(kept)}" if kept else base, keys)

    def run(self, todo: Todo) -> types.ReadResourceResult:
        text = msgspec.json.encode(todo.read(self.uri)).decode()
        content = types.TextResourceContents(uri=self.requested, mime_type="application/json", text=text)
        return types.ReadResourceResult(contents=[content])
