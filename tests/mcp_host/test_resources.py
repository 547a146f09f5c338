import json

import pytest
from mcp import MCPError
from mcp.types import PromptReference, ResourceTemplateReference

from todo_engine import RESOURCES

pytestmark = pytest.mark.anyio


async def test_every_resource_is_listed_or_has_a_template(connect, era):
    async with connect(era) as client:
        listed = (await client.list_resources()).resources
        templates = (await client.list_resource_templates()).resource_templates
        for each in listed:
            assert json.loads((await client.read_resource(each.uri)).contents[0].text)
    assert {each.uri for each in listed} >= {"project://current/spec", "project://current/tasks"}
    assert {each.uri_template.partition("{?")[0] for each in templates} >= {
        "project://current/tasks",
        "work-item://{id}",
    }
    assert {each.name for each in (*listed, *templates)} == {each.name for each in RESOURCES}
    assert all(each.description and each.mime_type == "application/json" for each in (*listed, *templates))


async def test_a_resource_has_what_the_library_reads(connect, era, todo):
    todo.task.create(title="Fix login", priority="high")
    todo.task.create(title="Tidy up")
    async with connect(era) as client:
        for uri in ("work-item://WEB-1", "project://current/tasks?priority=High&text=fix%20login"):
            (content,) = (await client.read_resource(uri)).contents
            assert (content.uri, content.mime_type) == (uri, "application/json")
            assert json.loads(content.text) == todo.read(uri)


async def test_a_failed_read_is_a_protocol_error_with_the_engines_as_data(connect, era):
    missing = -32002 if era == "handshake" else -32602
    async with connect(era) as client:
        for uri, number, code in (
            ("work-item://WEB-9", missing, "not_found"),
            ("project://current/nothing", missing, "not_found"),
            ("project://current/tasks?colour=red", -32602, "invalid"),
        ):
            with pytest.raises(MCPError) as caught:
                await client.read_resource(uri)
            error = caught.value
            assert (error.code, error.data["code"], error.data["message"]) == (number, code, error.message)
            assert error.data["hint"]


async def test_a_templates_arguments_are_completed(connect, era, todo):
    todo.task.create(title="Fix login")
    async with connect(era) as client:
        assert client.server_capabilities.completions is not None
        listed = (await client.list_resource_templates()).resource_templates
        templates = {each.name: ResourceTemplateReference(uri=each.uri_template) for each in listed}
        for template, name, value, expected in (
            ("work-item", "id", "web-", ["WEB-1"]),
            ("issues", "status", "In", ["in_progress", "in_review"]),
        ):
            result = await client.complete(templates[template], {"name": name, "value": value})
            assert result.completion.values == expected
        for ref in (templates["issues"], PromptReference(name="plan")):
            with pytest.raises(MCPError) as caught:
                await client.complete(ref, {"name": "colour", "value": ""})
            assert caught.value.data["code"] == "invalid"
