"""From a tool call to an operation, and from its outcome to a tool result."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from todo_engine import (
    CATALOG,
    GROUPS,
    InvalidError,
    Todo,
    TodoEngineError,
    as_json,
    choices_hint,
    find_operation,
)
from todo_engine_mcp.tool_list import CONTEXT_KEY, OPERATION_CALL, OPERATION_HELP

CORRELATION_ID = "correlation_id"


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    # The keys among its arguments, outermost first.
    keys: list[Any]

    @classmethod
    def read(cls, name: str, given: Mapping[str, Any], meta: Mapping[str, Any]) -> Self:
        """Unwrap `operation_call`, and take out what is addressed to the host."""
        arguments, keys = dict(given), []
        correlation_id = meta.get(CORRELATION_ID)
        while True:
            keys.append(arguments.pop(CONTEXT_KEY, None))
            if (own := arguments.pop(CORRELATION_ID, None)) not in (None, ""):
                correlation_id = own
            if name != OPERATION_CALL["name"]:
                break
            name, arguments = _unwrap(arguments)
        if correlation_id is not None and name in CATALOG:
            arguments[CORRELATION_ID] = correlation_id
        return cls(name, arguments, keys)

    @property
    def writes(self) -> bool:
        return self.name in CATALOG and CATALOG[self.name].is_write(self.arguments)

    def run(self, todo: Todo) -> Any:
        if self.name == OPERATION_HELP["name"]:
            todo.verify()
            return _help(_name_in(self.arguments, OPERATION_HELP))
        return as_json(todo.call(self.name, self.arguments))


def tool_result(value: Any, *, is_error: bool = False) -> dict[str, Any]:
    # A dict, as the SDK would only turn a model into one before it validates the result.
    return {
        "resultType": "complete",
        "content": [{"type": "text", "text": msgspec.json.encode(value).decode()}],
        "structuredContent": value,
        "isError": is_error,
    }


def with_way_to_call(error: TodoEngineError, listed: Collection[str]) -> dict[str, str]:
    """The error's JSON. A model cannot call an unlisted tool, so a hint that names one also says how."""
    unlisted = [word for word in re.findall(r"\w+", error.hint) if word in CATALOG and word not in listed]
    way = " If that is not among your tools, run it with operation_call." if unlisted else ""
    return error.as_json() | {"hint": error.hint + way}


def _name_in(arguments: Mapping[str, Any], tool: Mapping[str, Any]) -> str:
    """Check the arguments of one of the host's own tools, and give the `name` among them."""
    fields = tool["inputSchema"]["properties"]
    for field in arguments:
        if field not in fields:
            raise InvalidError(f"{tool['name']} has no field {field!r:.80}.", choices_hint(fields, field))
    name = arguments.get("name")
    if not isinstance(name, str | None):
        raise InvalidError("name must be text.", "Give an operation's name, such as task_list.")
    return name or ""


def _unwrap(call: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    if not (name := _name_in(call, OPERATION_CALL)):
        raise InvalidError("operation_call needs name.", "operation_help lists the operations.")
    arguments = call.get("arguments")
    if arguments in (None, ""):
        return name, {}
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = msgspec.json.decode(arguments)
    if not isinstance(arguments, dict):
        raise InvalidError("arguments must be an object.", 'Give one such as {"id": "WEB-42"}.')
    return name, dict(arguments)


def _help(name: str) -> dict[str, Any]:
    if not name or name in GROUPS:
        listed = (each for each in CATALOG.values() if name in ("", each.group))
        return {"operations": {each.name: each.summary for each in listed}}
    operation = find_operation(name)
    return {
        "name": operation.name,
        "description": operation.description,
        "role": operation.role,
        "writes": operation.writes,
        "input_schema": operation.input_schema,
    }
