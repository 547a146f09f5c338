"""That nothing was sent is shown by a later update arriving first."""

import asyncio
import os
import sys
import threading
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import Implementation, ResourceUpdatedNotification
from sqlalchemy import make_url

from tests.support import postgres
from tests.support.acme import Acme, open_engine
from tests.support.stdio_client import PATIENCE_SECONDS, SERVER, StdioClient
from todo_engine_mcp import duplex, subscriptions

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:resources/(un)?subscribe is removed")]
one_store = pytest.mark.parametrize("store_kind", ["sqlite"])
ITEM, OTHER, TASKS = "work-item://WEB-1", "work-item://WEB-2", "project://current/tasks"


class Heard:
    """A client's message handler, which keeps the URIs of updates."""

    def __init__(self):
        self._uris = asyncio.Queue()

    async def __call__(self, message):
        if isinstance(message, ResourceUpdatedNotification):
            self._uris.put_nowait(message.params.uri)

    async def next(self):
        return await asyncio.wait_for(self._uris.get(), PATIENCE_SECONDS)


@pytest.fixture
def heard():
    return Heard()


@pytest.fixture
def items(todo):
    return [todo.task.create(title=title) for title in ("first", "second")]


@asynccontextmanager
async def subscribed(client, *uris):
    if client.session.initialize_result is None:
        async with client.listen(resource_subscriptions=uris) as stream:
            yield stream
    else:
        for uri in uris:
            await client.subscribe_resource(uri)
        yield None
        for uri in uris:
            await client.unsubscribe_resource(uri)


async def refusal(client, *uris):
    with pytest.raises(MCPError) as caught:
        async with subscribed(client, *uris):
            pass
    return caught.value.data["code"]


def of_a_process(env, era, heard):
    return Client(
        StdioServerParameters(command=SERVER[0], args=list(SERVER[1:]), env=os.environ | env),
        mode="legacy" if era == "handshake" else "auto",
        client_info=Implementation(name="cursor", version="1"),
        message_handler=heard,
    )


def watchers():
    tasks = [task for task in asyncio.all_tasks() if "todo_engine_mcp" in task.get_coro().cr_code.co_filename]
    threads = [thread for thread in threading.enumerate() if thread.name == "todo-engine-changes"]
    return [task for task in tasks if task.get_coro().__name__ != "serve_duplex"] + threads


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_client_hears_of_another_processs_write(env, era, heard, todo, items):
    async with of_a_process(env, era, heard) as client, subscribed(client, ITEM):
        assert client.server_capabilities.resources.subscribe
        todo.task.update(id="WEB-1", title="Renamed")
        assert await heard.next() == ITEM
        assert "Renamed" in (await client.read_resource(ITEM)).contents[0].text


async def test_updates_go_on_after_the_database_drops_its_connections(
    empty_postgres_url, postgres_server, era, heard
):
    with open_engine(empty_postgres_url) as engine:
        todo = Acme.create(engine, "acme").connect()
        env = {"TODO_ENGINE_DATABASE_URL": empty_postgres_url, "TODO_ENGINE_SCOPE": "acme/WEB"}
        async with of_a_process(env, era, heard) as client, subscribed(client, TASKS):
            for title in ("before", "after", "after the second time"):
                todo.task.create(title=title)
                assert await heard.next() == TASKS
                with postgres.connect(postgres_server) as admin:
                    ours = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s"
                    assert admin.execute(ours, [make_url(empty_postgres_url).database]).fetchall()


async def test_nothing_is_sent_for_a_hidden_project_or_an_unrelated_item(connect, era, heard, todo, items):
    todo.project.create(key="OPS", name="Operations")
    todo.task.create(title="Secret", scope="OPS")
    todo.member.update(id="cursor", projects=["WEB"])
    unaffected = ("colaflow://issues.search?type=bug", "colaflow://projects.list", OTHER)
    async with connect(era, heard=heard) as client:
        assert await refusal(client, "work-item://OPS-1") == "not_found"
        async with subscribed(client, *unaffected, ITEM):
            todo.task.create(title="Secret bug", type="bug", scope="OPS")
            for title in ("once", "twice"):
                todo.task.update(id="WEB-1", title=title)
                assert await heard.next() == ITEM


@one_store
async def test_moving_the_scope_updates_the_current_projects_resources(connect, era, heard, todo, items):
    todo.project.create(key="OPS", name="Operations")
    async with connect(era, heard=heard) as client, subscribed(client, ITEM, TASKS):
        await client.call("scope_set", scope_slug="OPS")
        assert await heard.next() == TASKS


@one_store
async def test_subscribing_is_checked_as_reading_is(connect, era, heard, todo, items):
    async with connect(era, heard=heard, requires_key=True) as client:
        key = f"context_key={client.greeting['context_key']}"
        assert await refusal(client, ITEM) == "unauthorized"
        assert await refusal(client, f"{ITEM}?context_key=wrong") == "unauthorized"
        assert await refusal(client, f"{TASKS}?colour=red&{key}") == "invalid"
        async with subscribed(client, f"{ITEM}?{key}"):
            todo.task.delete(id="WEB-1")
            assert await heard.next() == f"{ITEM}?{key}"


@one_store
async def test_unsubscribing_stops_one_resource_and_keeps_the_others(connect, heard, todo, items):
    async with connect(heard=heard) as client:
        for uri in (OTHER, ITEM):
            await client.subscribe_resource(uri)
        await client.unsubscribe_resource(OTHER)
        for item in reversed(items):
            todo.task.update(id=item.id, title="Renamed")
        assert await heard.next() == ITEM


async def test_nothing_is_left_running_after_unsubscribing_or_leaving(connect, era, items):
    async with connect(era) as client:
        async with subscribed(client, ITEM, TASKS):
            await until(watchers)
        await until(lambda: not watchers())
        if era == "handshake":
            await client.subscribe_resource(ITEM)
            await until(watchers)
    await until(lambda: not watchers())


async def test_a_revoked_members_stream_ends_with_the_refusal(connect, todo, items):
    async with connect("discovery") as client, subscribed(client, ITEM) as stream:
        todo.member.revoke(name="cursor")
        with pytest.raises(Exception, match="ended without") as caught:
            await asyncio.wait_for(anext(stream), PATIENCE_SECONDS)
        assert caught.value.__cause__.data["code"] == "unauthorized"


async def test_a_revoked_members_subscriptions_end(connect, todo, items):
    async with connect() as client:
        await client.subscribe_resource(ITEM)
        await until(watchers)
        todo.member.revoke(name="cursor")
        await until(lambda: not watchers())
        assert await refusal(client, ITEM) == "unauthorized"


@one_store
async def test_a_session_has_a_limited_number_of_streams(connect, items, monkeypatch):
    monkeypatch.setattr(subscriptions, "MOST_FEEDS", 2)
    async with connect("discovery") as client, AsyncExitStack() as streams:
        for _ in range(2):
            await streams.enter_async_context(subscribed(client, ITEM))
        assert await refusal(client, ITEM) == "too_large"


@one_store
def test_an_open_stream_does_not_hold_up_the_exit(env, items):
    # With this patience, a server that waited for the stream would outlast the client's.
    patient = f"import {duplex.__name__} as d, todo_engine_cli as c; d.LAST_ANSWERS_SECONDS = 3600; c.main()"
    with StdioClient(env, stateless=True, command=(sys.executable, "-c", patient, "mcp")) as client:
        client.send("subscriptions/listen", notifications={"resourceSubscriptions": [ITEM]})
        assert client.notification()["method"] == "notifications/subscriptions/acknowledged"
        assert (client.finish(), client.log) == (0, "")
