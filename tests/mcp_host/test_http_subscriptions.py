"""That nothing was sent is shown by a later update arriving first."""

import pytest
from mcp import MCPError

from tests.mcp_host.test_http_keys import ACCEPT, one_store, open_session, request
from tests.mcp_host.test_subscriptions import ITEM, OTHER, TASKS, Heard, refusal, subscribed
from tests.support.acme import Acme
from tests.support.borders import SECRET, furnish
from todo_engine_mcp.http import streams

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:resources/(un)?subscribe is removed")]


async def test_a_subscriber_hears_of_a_write_elsewhere(serve, era, todo):
    heard, items = Heard(), [todo.task.create(title=title) for title in "ab"]
    async with (
        serve(single_process=True) as site,
        site.connect(era, heard=heard) as agent,
        subscribed(agent, ITEM, OTHER),
    ):
        assert agent.server_capabilities.resources.subscribe
        for item, uri in zip(items, (ITEM, OTHER), strict=True):
            todo.task.update(id=item.id, title="Changed")
            assert await heard.next() == uri


async def test_a_listener_follows_a_scope_that_another_server_moved(serve, todo):
    heard = Heard()
    todo.project.create(key="API", name="API")
    todo.task.create(title="Only in WEB")
    async with serve(2) as site, site.connect("discovery", heard=heard) as agent:
        uri = f"{TASKS}?context_key={agent.greeting['context_key']}"
        async with subscribed(agent, uri):
            await agent.call("scope_set", scope_slug="API")
            assert await heard.next() == uri


@one_store
async def test_several_processes_do_not_offer_subscribe(serve):
    async with serve(2) as site, site.connect("handshake") as agent:
        assert not agent.server_capabilities.resources.subscribe
        with pytest.raises(MCPError, match="Method not found"):
            await agent.subscribe_resource(TASKS)


@one_store
async def test_subscribing_is_refused_where_the_stream_is_on_another_server(serve, monkeypatch):
    monkeypatch.setattr(streams, "OPENING_SECONDS", 0.05)
    async with serve(2, single_process=True) as site, site.http() as http:
        session = await open_session(site, http)
        async with http.stream("GET", site.url, headers=ACCEPT | {"mcp-session-id": session}):
            subscribe = request("handshake", "resources/subscribe", {"uri": TASKS}, session)
            assert "no GET stream" in (await http.post(site.url, **subscribe)).json()["error"]["message"]


@one_store
async def test_subscriptions_outlast_a_broken_stream(serve, todo):
    async with serve(single_process=True) as site, site.http() as http:
        session = await open_session(site, http)
        headers = ACCEPT | {"mcp-session-id": session}
        async with http.stream("GET", site.url, headers=headers):
            await http.post(site.url, **request("handshake", "resources/subscribe", {"uri": TASKS}, session))
        await http.post(site.url, **request("handshake", "ping", {}, session))
        todo.task.create(title="Meanwhile")
        async with http.stream("GET", site.url, headers=headers) as stream:
            assert TASKS in await anext(
                line async for line in stream.aiter_lines() if line.startswith("data:")
            )


async def test_nothing_is_heard_from_across_a_border(serve, era, engine, acme, todo):
    heard, other = Heard(), Acme.create(engine)
    foreign, hidden = furnish(other, "OUT", SECRET, by_uuid=True), furnish(acme, "FAR", SECRET)
    own, key = todo.task.create(title="Own"), todo.api_key.create(member="alice", projects=["WEB"]).key
    wide = ("colaflow://projects.list", f"colaflow://issues.search?q={SECRET}")
    async with serve(single_process=True) as site, site.connect(era, key=key, heard=heard) as agent:
        for far in (foreign, hidden):
            assert await refusal(agent, f"work-item://{far.item}") == "not_found"
        async with subscribed(agent, *wide, ITEM):
            for writer in (other.connect(scope="OUT"), acme.connect(scope="FAR")):
                writer.task.create(title=SECRET)
            for title in ("Once", "Twice"):
                todo.task.update(id=own.id, title=title)
                assert await heard.next() == ITEM
