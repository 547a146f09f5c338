"""What plain HTTP requests get, above all with a bad key."""

import logging
from datetime import timedelta

import pytest

from tests.support.stdio_client import STATELESS_VERSION
from todo_engine import LARGEST_REQUEST
from todo_engine_mcp.http import streams

pytestmark = pytest.mark.anyio
one_store = pytest.mark.parametrize("store_kind", ["sqlite"])
ACCEPT = {"accept": "application/json, text/event-stream"}
CLIENT = {"name": "cursor", "version": "1"}
INITIALIZE = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
REQUESTS = [
    ("tools/call", {"name": "task_create", "arguments": {"title": "Must not land"}}),
    ("tools/call", {"name": "task_create", "arguments": {"no_such_field": 1}}),
    ("tools/call", {"name": "operation_help"}),
    ("tools/list", {}),
    ("prompts/get", {"name": "stand_up"}),
    ("resources/read", {"uri": "project://current/tasks"}),
]


def request(era, method, params, context_key=None):
    """The arguments of a POST."""
    headers = dict(ACCEPT)
    if era == "handshake":
        headers |= {"mcp-session-id": context_key} if context_key else {}
    else:
        headers |= {"mcp-protocol-version": STATELESS_VERSION, "mcp-method": method}
        headers |= {"mcp-name": name} if (name := params.get("name") or params.get("uri")) else {}
        envelope = {"protocolVersion": STATELESS_VERSION, "clientInfo": CLIENT, "clientCapabilities": {}}
        meta = {f"io.modelcontextprotocol/{name}": value for name, value in envelope.items()}
        params = params | {"_meta": meta | ({"context_key": context_key} if context_key else {})}
    return {"headers": headers, "json": {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}}


async def open_session(site, http):
    reply = await http.post(site.url, **request("handshake", "initialize", INITIALIZE))
    assert reply.headers["mcp-session-id"] == reply.json()["result"]["_meta"]["context_key"]
    return reply.headers["mcp-session-id"]


def assert_401(reply):
    assert reply.status_code == 401, reply.text
    assert reply.headers["www-authenticate"].startswith("Bearer ")
    assert reply.json()["error"]["data"]["code"] == "unauthorized"
    assert "tek_" not in reply.text
    assert "tec_" not in reply.text


@pytest.mark.parametrize(
    "fault", ["no key", "wrong key", "expired", "revoked", "agent revoked", "wrong session", "another's key"]
)
async def test_a_bad_key_gets_401_on_the_next_request(serve, todo, clock, caplog, fault):
    caplog.set_level(logging.DEBUG, "todo_engine")
    caplog.set_level(logging.DEBUG, "todo_engine_mcp")
    key = todo.api_key.create(member="bob", expires_at=clock() + timedelta(hours=1))
    async with serve(single_process=True) as site, site.http(key.key) as http:
        session = await open_session(site, http)
        assert (await http.post(site.url, **request("handshake", "ping", {}, session))).status_code == 200
        match fault:
            case "no key":
                del http.headers["authorization"]
            case "wrong key":
                http.headers["authorization"] += "x"
            case "expired":
                clock.advance(hours=2)
            case "revoked":
                todo.api_key.revoke(id=key.id)
            case "agent revoked":
                todo.member.revoke(name="cursor")
            case "wrong session":
                session += "x"
            case "another's key":
                http.headers["authorization"] = f"Bearer {site.key.key}"
        for era in ("handshake", "stateless"):
            for method, params in REQUESTS:
                assert_401(await http.post(site.url, **request(era, method, params, session)))
        assert_401(await http.post(site.url, **request("handshake", "ping", {}, session)))
        for method in ("GET", "DELETE"):
            assert_401(await http.request(method, site.url, headers=ACCEPT | {"mcp-session-id": session}))
        if fault in ("no key", "wrong key", "expired", "revoked"):
            assert_401(await http.post(site.url, **request("handshake", "initialize", INITIALIZE)))
            assert_401(await http.post(site.url, **request("stateless", "server/discover", {})))
    assert todo.task.list().total == 0
    assert "tek_" not in caplog.text
    assert "tec_" not in caplog.text


@one_store
async def test_a_good_key_does_not_excuse_a_bad_one_beside_it(serve, todo):
    async with serve() as site, site.http() as http:
        good = await open_session(site, http)
        for era in ("handshake", "stateless"):
            for outer, inner in ((good, "tec_wrong"), ("tec_wrong", good), (good, 5)):
                call = {"name": "task_create", "arguments": {"title": "x", "context_key": inner}}
                assert_401(await http.post(site.url, **request(era, "tools/call", call, outer)))
    assert todo.task.list().total == 0


async def test_revoking_a_key_ends_its_streams(serve, todo, monkeypatch):
    monkeypatch.setattr(streams, "CHECK_SECONDS", 0.05)
    async with serve(single_process=True) as site, site.http() as http:
        session = await open_session(site, http)
        wanted = {"notifications": {"resourceSubscriptions": ["project://current/tasks"]}}
        async with (
            http.stream("GET", site.url, headers=ACCEPT | {"mcp-session-id": session}) as held,
            http.stream("POST", site.url, **request("stateless", "subscriptions/listen", wanted)) as listen,
        ):
            assert (held.status_code, listen.status_code) == (200, 200)
            todo.api_key.revoke(id=site.key.id)
            assert b"data:" not in await held.aread()
            assert b'"code":"unauthorized"' in await listen.aread()


@one_store
async def test_end_streams_ends_both_kinds_and_leaves_calls_working(serve):
    async with serve(single_process=True) as site, site.http() as http:
        session = await open_session(site, http)
        listening = request(
            "stateless", "subscriptions/listen", {"notifications": {"toolsListChanged": True}}
        )
        async with (
            http.stream("GET", site.url, headers=ACCEPT | {"mcp-session-id": session}) as held,
            http.stream("POST", site.url, **listening) as listen,
        ):
            site.apps[0].end_streams()
            assert b"data:" not in await held.aread()
            assert b'"resultType":"complete"' in await listen.aread()
        reply = await http.post(site.url, **request("handshake", *REQUESTS[0], session))
        assert reply.headers["content-type"] == "application/json"
        assert reply.json()["result"]["structuredContent"]["id"] == "WEB-1"


@one_store
async def test_a_malformed_request_gets_its_status(serve):
    async with serve() as site, site.http(**ACCEPT, **{"content-type": "application/json"}) as http:
        assert (await http.post(site.url, **request("handshake", "tools/list", {}))).status_code == 400
        http.headers["mcp-session-id"] = await open_session(site, http)
        for status, arguments in (
            (400, {"content": b"{"}),
            (400, {"content": b"[" * 100_000}),
            (400, {"json": []}),
            (400, {"json": {"jsonrpc": "2.0", "id": {}, "method": "ping"}}),
            (400, {"json": {}, "headers": {"mcp-protocol-version": "1999-01-01"}}),
            (406, {"json": {}, "headers": {"accept": "text/html"}}),
            (413, {"content": b" " * (LARGEST_REQUEST + 1)}),
            (415, {"content": b"{}", "headers": {"content-type": "text/plain"}}),
        ):
            reply = await http.post(site.url, **arguments)
            assert (reply.status_code, "error" in reply.json()) == (status, True)
        for method in ("GET", "DELETE"):
            reply = await http.request(method, site.url)
            assert (reply.status_code, reply.headers["allow"]) == (405, "POST")
        notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        assert (await http.post(site.url, json=notice)).status_code == 202
