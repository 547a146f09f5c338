import json
import subprocess
import sys

import pytest
from mcp import MCPError

from todo_engine_mcp.tool_list import list_tools

pytestmark = pytest.mark.anyio
NOT_APPROVED = "Unauthorized. Agent not approved for Enterprise"


async def read(client, uri):
    return json.loads((await client.read_resource(uri)).contents[0].text)


async def test_scope_and_claims_follow_a_client_from_server_to_server(serve, era, todo):
    todo.project.create(key="API", name="API")
    async with serve(2) as site, site.connect(era) as agent:
        assert (await agent.call("scope_set", scope_slug="API"))["project"] == "API"
        assert [(await agent.call("task_create", title=title))["id"] for title in "ab"] == ["API-1", "API-2"]
        assert (await agent.call("task_next", claim=True))["task"]["id"] == "API-1"
        for _ in site.apps:
            scope = await agent.call("scope_get")
            assert (scope["actor"], scope["acting_for"]) == ("cursor", "alice")
            assert [claim["id"] for claim in scope["claims"]] == ["API-1"]
        uri = f"project://current/tasks?context_key={agent.greeting['context_key']}"
        assert [(await read(agent, uri))["total"] for _ in site.apps] == [2, 2]
        assert (await agent.call("task_complete", id="API-1"))["task"]["status"] == "done"


async def test_it_offers_what_stdio_does(serve, connect, era, todo):
    todo.task.create(title="First")

    async def offer(agent):
        ref = {"type": "ref/resource", "uri": "work-item://{id}"}
        return (
            (await agent.list_resources()).resources,
            (await agent.list_resource_templates()).resource_templates,
            (await agent.complete(ref, {"name": "id", "value": "WEB"})).completion.values,
            await read(agent, "project://current/tasks"),
            await agent.call("work_item_get", id="WEB-1"),
            await agent.refusal("work_item_get", id="WEB-9"),
            await agent.refusal("task_create", titel="x"),
        )

    async with serve() as site, site.connect(era) as remote, connect(era) as local:
        assert await offer(remote) == await offer(local)
        listed = [tool.input_schema for tool in (await remote.list_tools()).tools]
        assert listed == [tool["inputSchema"] for tool in list_tools(with_key=era != "handshake")]


async def test_a_stateless_call_needs_a_key_which_the_scope_tools_give(serve, todo):
    todo.project.create(key="API", name="API")
    async with serve(2) as site, site.connect("stateless") as agent:
        error = await agent.refusal("task_create", title="Lost")
        assert error["code"] == "unauthorized"
        assert "scope_get" in error["hint"]
        web = (await agent.call("scope_get"))["context_key"]
        api = (await agent.call("scope_set", scope_slug="API"))["context_key"]
        assert (await agent.call("task_create", title="a", context_key=web))["id"] == "WEB-1"
        assert (await agent.call("task_create", title="b", context_key=api))["id"] == "API-1"
        assert (await read(agent, f"project://current/spec?context_key={api}"))["key"] == "API"
        assert [(await read(agent, "project://current/spec"))["key"] for _ in site.apps] == ["WEB", "WEB"]


async def test_discovery_tells_the_model_its_key(serve, acme):
    async with serve() as site, site.connect("discovery", scope=acme.slug) as agent:
        assert agent.greeting["scope"]["slug"] == acme.slug
        assert agent.greeting["context_key"] in agent.instructions
        assert len(agent.instructions.encode()) <= 2048


async def test_an_unapproved_client_is_told_so(serve, era):
    async with serve() as site:
        with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match=NOT_APPROVED), flatten_subgroups=True):
            async with site.connect(era, name="stranger"):
                pass


async def test_a_client_that_skips_discovery_is_checked_too(serve):
    async with serve() as site, site.connect("stateless", name="stranger") as agent:
        for tool in ("scope_get", "task_list"):
            assert (await agent.refusal(tool))["message"] == NOT_APPROVED
        with pytest.raises(MCPError, match=NOT_APPROVED):
            await agent.read_resource("colaflow://projects.list")


async def test_a_handshake_in_a_scope_that_does_not_exist_fails(serve):
    async with serve() as site:
        with pytest.RaisesGroup(pytest.RaisesExc(MCPError, match="NOPE"), flatten_subgroups=True):
            async with site.connect("handshake", scope="NOPE"):
                pass


async def test_the_correlation_header_is_journalled_unless_the_call_has_its_own(serve, era, todo):
    async with serve() as site, site.connect(era, **{"x-correlation-id": "run-7"}) as agent:
        await agent.call("task_create", title="a")
        await agent.call("task_create", title="b", correlation_id="own")
    assert [len(todo.change.list(of_correlation=each).items) for each in ("run-7", "own")] == [1, 1]


def test_stdio_does_not_load_the_http_app():
    code = "import sys, todo_engine_mcp; print('todo_engine_mcp.http' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


async def test_the_loop_costs_one_call_to_plan_and_one_a_task(serve, era, todo):
    tasks = [{"ref": "b", "title": "B", "depends_on": ["a"]}, {"ref": "a", "title": "A"}]
    items = [{"title": "Checkout", "type": "story", "children": tasks}]
    async with serve(2) as site, site.connect(era) as agent:
        result = await agent.call("plan_apply", name="checkout", items=items, claim_next=True)
        for expected in (result["ids"]["a"], result["ids"]["b"]):
            assert result["next"]["task"]["id"] == expected
            result = await agent.call("task_complete", id=expected, note="Done", claim_next=True)
        assert result["next"]["task"] is None
    assert {item.status for item in todo.work_item.list().items} == {"done"}
