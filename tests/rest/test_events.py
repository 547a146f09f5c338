import asyncio
from contextlib import contextmanager
from itertools import islice

import pytest

from tests.rest.client import API, ToolClient, events
from todo_engine_rest import events as module
from todo_engine_rest.exchange import Exchange


@contextmanager
def following(client, path="/events", **headers):
    with client.http.stream("GET", API + path, headers=client.headers | headers) as response:
        assert response.headers["content-type"] == "text/event-stream"
        stream = events(response)
        assert next(stream) == {"": "connected"}
        yield stream


def test_a_stream_follows_its_project_and_resumes(api, todo):
    todo.project.create(key="APP")
    todo.task.create(title="Before")
    with following(api, "/projects/WEB/events") as stream:
        todo.task.create(title="Elsewhere", project="APP")
        todo.task.create(title="One")
        first = next(stream)
    assert (first["data"]["new"]["title"], first["id"]) == ("One", str(first["data"]["cursor"]))
    todo.task.create(title="Two")
    with following(api, "/events?scope=WEB&since=0", **{"Last-Event-ID": first["id"]}) as stream:
        assert next(stream)["data"]["new"]["title"] == "Two"


def test_a_stream_that_cannot_start_is_a_problem(api, http, key):
    assert api.request("GET", "/events", headers={"Last-Event-ID": "999999"}).status_code == 400
    assert api.request("GET", "/events?colour=red").status_code == 400
    assert api.request("GET", "/projects/NIL/events").status_code == 404
    assert ToolClient(http, key.key).request("GET", "/projects/WEB/events").status_code == 400


def test_a_quiet_stream_has_heartbeats_that_say_where_to_resume(api, todo, monkeypatch):
    monkeypatch.setattr(module, "HEARTBEAT_SECONDS", 0.01)
    with following(api) as stream:
        assert list(islice(stream, 2)) == [{"": "heartbeat"}, {"id": str(todo.change.list().cursor)}]


def test_shutdown_ends_streams_and_not_requests(api, server, todo):
    position = [{"id": str(todo.change.list().cursor)}]
    with following(api) as stream:
        server.end_streams()
        assert list(stream) == position
    with following(api) as stream:
        assert list(stream) == position
    assert api.request("GET", "/tasks").is_success


@pytest.mark.parametrize("leaves", [True, False])
@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_nothing_is_read_for_a_client_that_does_not_read(todo, leaves, monkeypatch):
    monkeypatch.setattr(module, "FAREWELL_SECONDS", 0)
    change, seen = todo.change.list().items[0], []

    async def changes():
        try:
            while True:
                seen.append("read")
                yield change
        finally:
            seen.append("closed")

    async def run():
        stuck, streams = asyncio.Event(), module.Streams()

        async def send(message):
            if stuck.is_set() or b"data:" in message.get("body", b""):
                stuck.set()
                await asyncio.Future()

        async def receive():
            await stuck.wait()
            if not leaves:
                streams.end()
                await asyncio.Future()
            return {"type": "http.disconnect"}

        await streams.serve(Exchange({"method": "GET", "headers": []}, receive, send), changes(), None)

    asyncio.run(run())
    assert seen == ["read", "closed"]
