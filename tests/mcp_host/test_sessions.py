import asyncio

import pytest
from mcp import MCPError

from tests.support.acme import Acme, open_engine

pytestmark = pytest.mark.anyio
NOT_APPROVED = "Unauthorized. Agent not approved for Enterprise"
LISTINGS = ("list_tools", "list_resources", "list_resource_templates")


async def protocol_refusal(request):
    with pytest.raises(MCPError) as caught:
        await request
    return caught.value.data


async def assert_all_refused(client, meta=None):
    errors = [await client.refusal(tool, meta) for tool in ("task_list", "operation_help")]
    errors += [await protocol_refusal(getattr(client, listing)(meta=meta)) for listing in LISTINGS]
    errors.append(await protocol_refusal(client.read_resource("project://current/spec", meta=meta)))
    assert {error["code"] for error in errors} == {"unauthorized"}
    return errors[0]


@pytest.mark.parametrize("requires_key", [False, True])
async def test_the_handshake_gives_a_key_the_scope_and_what_is_offered(connect, era, acme, requires_key):
    async with connect(era, requires_key=requires_key) as client:
        greeting, key = client.greeting, client.greeting["context_key"]
        listed = await client.list_tools(meta={"context_key": key})
        assert greeting["scope"]["slug"] == f"{acme.slug}/WEB"
        assert greeting["scope"]["session"] == acme.engine.resume(key).scope.get().session
        assert greeting["tools"] == [tool.name for tool in listed.tools]
        assert "work-item://{id}" in greeting["resources"]
        assert len(client.instructions.encode()) < 2_000
        assert (key in client.instructions) == requires_key


async def test_an_unapproved_agent_is_refused_at_the_handshake(connect, era):
    with pytest.RaisesGroup(MCPError, flatten_subgroups=True, allow_unwrapped=True) as caught:
        async with connect(era, name="stranger"):
            pass
    error = caught.value
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    assert (error.message, error.data["code"]) == (NOT_APPROVED, "unauthorized")
    assert "todo-engine member approve stranger" in error.data["hint"]


async def test_skipping_discovery_does_not_skip_approval(connect, todo):
    async with connect("stateless", name="stranger") as client:
        assert (await assert_all_refused(client))["message"] == NOT_APPROVED
        todo.member.approve(name="stranger")
        assert (await client.call("scope_get"))["actor"] == "stranger"


async def test_revoking_an_agent_refuses_its_next_request(connect, era, todo):
    async with connect(era) as client:
        await client.call("task_list")
        todo.member.revoke(name="cursor")
        assert (await assert_all_refused(client))["message"] == NOT_APPROVED


async def test_a_wrong_key_is_refused_wherever_it_is_sent(connect, era):
    async with connect(era) as client:
        good = {"context_key": client.greeting["context_key"]}
        for key in ("tec_wrong", "", 7, ["x"], "a\0b"):
            await assert_all_refused(client, {"context_key": key})
        wrong = {"context_key": "tec_wrong"}
        errors = [
            await client.refusal("task_create", title="x", **wrong),
            await client.refusal("task_create", good, title="x", **wrong),
            await client.refusal("task_create", wrong, title="x", **good),
            await client.refusal("operation_call", name="task_list", arguments=wrong, **good),
            await client.refusal("operation_call", name="task_list", arguments=good, **wrong),
            await protocol_refusal(client.read_resource("project://current/spec?context_key=tec_wrong")),
        ]
        assert {error["code"] for error in errors} == {"unauthorized"}
        assert (await client.call("task_list"))["total"] == 0


async def test_a_required_key_is_needed_on_every_request(connect, era):
    async with connect(era, requires_key=True) as client:
        assert "context_key" in (await assert_all_refused(client))["message"]
        key = {"context_key": client.greeting["context_key"]}
        await client.call("task_create", key, title="In _meta")
        await client.call("task_create", title="As an argument", **key)
        await client.call("operation_call", name="task_create", arguments={"title": "Inside", **key})
        read = await client.read_resource(f"project://current/tasks?context_key={key['context_key']}&limit=1")
        assert '"total":3' in read.contents[0].text
        for tool in (await client.list_tools(meta=key)).tools:
            assert "context_key" in tool.input_schema["properties"]


async def test_the_session_remembers_its_scope_and_its_key_brings_it_to_another_server(connect, era, todo):
    todo.project.create(key="API")
    async with connect(era) as client:
        await client.call("scope_set", scope_slug="API")
        assert (await client.call("task_create", title="x"))["id"] == "API-1"
        key = client.greeting["context_key"]
    async with connect(era) as other:
        assert (await other.call("scope_get", context_key=key))["project"] == "API"
        assert (await other.call("scope_get"))["project"] == "WEB"


async def test_first_requests_that_arrive_together_share_one_session(connect):
    async with connect("stateless") as client:
        scopes = await asyncio.gather(*(client.call("scope_get") for _ in range(8)))
    assert len({scope["session"] for scope in scopes}) == 1


async def test_a_broken_default_scope_fails_calls_until_it_is_mended(connect, era, acme, todo):
    async with connect(era, scope=f"{acme.slug}/LATER") as client:
        assert client.greeting["error"]["code"] == "not_found"
        assert (await client.list_tools()).tools
        assert await client.refusal("task_list") == client.greeting["error"]
        todo.project.create(key="LATER")
        assert (await client.call("task_create", title="x"))["id"] == "LATER-1"


@pytest.mark.parametrize("store_kind", ["sqlite"])
async def test_an_unusable_database_fails_calls_until_it_is_back(connect, era, tmp_path):
    in_the_way = tmp_path / "data"
    in_the_way.touch()
    url = f"sqlite:///{in_the_way / 'todo.db'}"
    async with connect(era, url=url, scope="acme/WEB") as client:
        assert (await client.list_tools()).tools
        assert (await client.refusal("task_list"))["code"] == "unavailable"
        assert (await protocol_refusal(client.read_resource("work-item://WEB-1")))["code"] == "unavailable"
        in_the_way.unlink()
        with open_engine(url) as engine:
            Acme.create(engine, "acme")
        assert (await client.call("task_create", title="x"))["id"] == "WEB-1"
