"""Which tools are listed, and with which of their arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from todo_engine import CATALOG, GROUPS, InvalidError, Operation, choices_hint

ALL = "all"
CONTEXT_KEY = "context_key"

# The default list, with the common arguments. A client pays for every byte in every prompt.
_COMMON = {
    "scope_get": "",
    "scope_set": "scope_slug",
    "scope_search": "query kind cursor",
    "task_next": "claim labels type",
    "task_claim": "id take_over",
    "task_complete": "id note criteria_met commit pull_request in_review claim_next",
    "task_release": "id note",
    "task_list": "status priority type assignee labels parent ready blocked text limit cursor "
    "sprint milestone release",
    "task_create": "title description type priority assignee parent depends_on labels acceptance_criteria "
    "sprint milestone release",
    "task_update": "id title description status priority assignee depends_on add_labels remove_labels "
    "sprint milestone release",
    "plan_apply": "name items dry_run claim_next",
    "work_item_create": "title description type parent",
    "work_item_get": "id",
    "comment_add": "id body",
    "change_list": "since id actor newest_first limit",
    "project_update": "id name description tech_stack status",
    "milestone_create": "name due_date description",
    "milestone_update": "id name status due_date description",
    "release_create": "name version due_date",
    "release_update": "id name version status due_date",
}
# Of an argument that is a list of objects, the common fields of each.
_COMMON_FIELDS = {
    (
        "plan_apply",
        "items",
    ): "ref title description type priority parent depends_on acceptance_criteria children"
}
# They write no data, but change what the session's later calls do.
MOVES_SESSION = {"scope_set"}
_READ_ONLY = {"annotations": {"readOnlyHint": True}}
_KEY_ARGUMENT = {CONTEXT_KEY: {"type": "string"}}

OPERATION_HELP: dict[str, Any] = {
    "name": "operation_help",
    "description": "Show all arguments of an operation; tools list only the common ones. "
    "Without a name, list every operation.",
    "inputSchema": {
        "type": "object",
        "properties": {"name": {"type": "string", "description": "An operation or a group."}},
    },
    **_READ_ONLY,
}
OPERATION_CALL: dict[str, Any] = {
    "name": "operation_call",
    "description": "Run any operation that operation_help shows, with any of its arguments.",
    "inputSchema": {
        "type": "object",
        "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
        "required": ["name"],
    },
}


def list_tools(groups: Sequence[str] = (), *, with_key: bool = False) -> list[dict[str, Any]]:
    """The default tools, and every operation of `groups` with all its arguments."""
    choices = (ALL, *GROUPS)
    for group in groups:
        if group not in choices:
            raise InvalidError(f"There is no group of tools {group!r}.", choices_hint(choices, group))
    schemas = {name: _common_schema(name) for name in _COMMON}
    for name, operation in CATALOG.items():
        if ALL in groups or operation.group in groups:
            schemas[name] = operation.input_schema
    tools = [
        *(_tool(CATALOG[name], schema) for name, schema in schemas.items()),
        OPERATION_HELP,
        OPERATION_CALL,
    ]
    return [_with_key(tool) for tool in tools] if with_key else tools


def _common_schema(name: str) -> dict[str, Any]:
    schema = _showing(CATALOG[name].input_schema, _COMMON[name])
    for argument, shape in schema["properties"].items():
        if fields := _COMMON_FIELDS.get((name, argument)):
            schema["properties"][argument] = shape | {"items": _showing(shape["items"], fields)}
    return schema


def _showing(schema: Mapping[str, Any], names: str) -> dict[str, Any]:
    return {**schema, "properties": {name: schema["properties"][name] for name in names.split()}}


def _tool(operation: Operation, schema: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "name": operation.name,
        "description": operation.summary,
        "inputSchema": _without_limits(schema),
        **({} if operation.writes or operation.name in MOVES_SESSION else _READ_ONLY),
    }


def _without_limits(schema: Any) -> Any:
    """They would cost bytes in every prompt, and a refusal names the limit."""
    if not isinstance(schema, Mapping):
        return schema
    return {name: _without_limits(each) for name, each in schema.items() if name != "maxLength"}


def _with_key(tool: Mapping[str, Any]) -> dict[str, Any]:
    # Not marked as required, since it may come in `_meta` instead.
    schema = tool["inputSchema"]
    return {**tool, "inputSchema": schema | {"properties": schema["properties"] | _KEY_ARGUMENT}}
