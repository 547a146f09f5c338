import json
import re

import pytest
from jsonschema import Draft202012Validator

from todo_engine import CATALOG, InvalidError
from todo_engine_mcp import serve_stdio
from todo_engine_mcp.tool_list import list_tools

# Some client drops a tool whose schema has any other keyword, or any other type.
KEYWORDS = {"type", "description", "properties", "required", "items", "enum"}
TYPES = ("object", "array", "string", "integer", "number", "boolean")


def names(tools):
    return {tool["name"] for tool in tools}


def assert_plain(schema):
    assert schema.keys() <= KEYWORDS
    assert schema["type"] in TYPES
    assert all(isinstance(choice, str) for choice in schema.get("enum", ()))
    assert set(schema.get("required", ())) <= schema.get("properties", {}).keys()
    if schema["type"] == "array":
        assert_plain(schema["items"])
    for each in schema.get("properties", {}).values():
        assert_plain(each)


@pytest.mark.parametrize("groups", [[], ["all"]])
@pytest.mark.parametrize("with_key", [False, True])
def test_every_tool_keeps_to_what_all_clients_accept(groups, with_key):
    for tool in list_tools(groups, with_key=with_key):
        assert re.fullmatch(r"[a-z_]+", tool["name"])
        assert len("todo-engine" + tool["name"]) < 60
        assert tool["description"]
        assert tool["inputSchema"]["type"] == "object"
        assert tool.get("outputSchema", {"type": "object"})["type"] == "object"
        Draft202012Validator.check_schema(tool["inputSchema"])
        assert_plain(tool["inputSchema"])


@pytest.mark.parametrize("with_key", [False, True])
def test_the_default_list_is_small_and_has_the_daily_loop(with_key):
    tools = list_tools(with_key=with_key)
    assert len(tools) <= 24
    assert len(json.dumps(tools, separators=(",", ":"))) <= 12_000
    assert names(tools) >= {
        *("scope_get", "scope_set", "project_update", "task_create", "task_update", "task_list", "task_next"),
        *("task_complete", "work_item_get", "comment_add", "change_list", "operation_help", "operation_call"),
        *("scope_search", "milestone_create", "milestone_update", "release_create", "release_update"),
        "plan_apply",
    }


def test_groups_add_their_operations_with_all_arguments():
    assert names(list_tools(["link"])) - names(list_tools()) == {"link_add", "link_remove"}
    everything = {tool["name"]: tool["inputSchema"] for tool in list_tools(["all"])}
    for name, operation in CATALOG.items():
        assert everything[name]["properties"].keys() == operation.input_schema["properties"].keys()
        assert everything[name].get("required") == operation.input_schema.get("required")


def test_only_tools_that_change_nothing_are_marked_read_only():
    marked = names(tool for tool in list_tools() if tool.get("annotations", {}).get("readOnlyHint"))
    assert marked >= {"scope_get", "task_list", "work_item_get", "operation_help"}
    assert not marked & {"scope_set", "task_next", "task_create", "operation_call"}


def test_an_unknown_group_is_refused_before_serving(engine):
    with pytest.raises(InvalidError, match="Did you mean 'task'"):
        serve_stdio(engine, tools=["tasks"])
