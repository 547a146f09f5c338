"""Clients that open a stream and stop reading."""

import socket
import sys
from contextlib import ExitStack

import pytest

from tests.server.clients import API, Http, Mcp
from tests.server.processes import Server, eventually

IMPATIENT_SERVER = (
    "import sys; from todo_engine_cli.serving import listener; from todo_engine_cli.process import main; "
    "listener.STALL_SECONDS = 0.5; sys.exit(main())"
)
# Enough notifications for each write to fill a small buffer.
URIS = [f"project://current/tasks?limit={limit}" for limit in range(50, 100)]


class SmallBuffer:
    """The server, over connections that take only a few kilobytes unread."""

    def __init__(self, server):
        self.server = server

    def connect(self):
        connection = self.server.connect()
        connection.sock = socket.socket()
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.sock.settimeout(connection.timeout)
        connection.sock.connect((connection.host, connection.port))
        return connection


@pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="only Linux drops a stalled client")
@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_stalled_streams_are_dropped_while_others_go_on_and_can_resume(todo, shared_url):
    key, start = todo.api_key.create().key, todo.change.list(newest_first=True).cursor
    command = (sys.executable, "-c", IMPATIENT_SERVER, "serve", "--port", "0")
    with Server(shared_url, command=command) as server, ExitStack() as stack:
        http, slow = Http([server], key), Http([SmallBuffer(server)], key)
        stateless, handshake = (Mcp(http, "cursor", "WEB", stateless=each) for each in (True, False))
        stalled = {
            "events": ("GET", f"{API}/events", None, {}),
            "listen": stateless.message(
                "subscriptions/listen", notifications={"resourceSubscriptions": URIS}
            ),
            "subscribe": ("GET", handshake.path, None, handshake.headers),
        }
        streams = [
            stack.enter_context(slow.events(*request, headers | {"X-Correlation-Id": name}))
            for name, (*request, headers) in stalled.items()
        ]
        for uri in URIS:
            handshake.request("resources/subscribe", uri=uri)
        reading, made = stack.enter_context(http.events("GET", f"{API}/events")), []

        def are_dropped():
            made.append(todo.task.create(title="One more").id)
            assert next(reading)["id"] == made[-1]
            # A request is logged when it ends.
            return {each.get("correlation_id") for each in server.records} >= stalled.keys()

        eventually(are_dropped)
        for stream in streams:
            with pytest.raises(ConnectionResetError):
                list(stream)
        with http.events("GET", f"{API}/events", headers={"Last-Event-ID": str(start)}) as resumed:
            assert [next(resumed)["id"] for _ in made] == made
        assert {each["level"] for each in server.records} == {"info"}
