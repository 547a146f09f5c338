"""The open streams of a process, and the handshake era's, on which its subscriptions arrive."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import anyio
import msgspec
from mcp.server.connection import Connection
from mcp.server.runner import aclose_shielded
from mcp.shared.exceptions import NoBackChannelError
from starlette.types import Receive, Send

from todo_engine import InvalidError, UnauthorizedError

CHECK_SECONDS, PING_SECONDS = 2, 15
# A client opens its stream while it sends its first requests, and opens it again when it breaks.
OPENING_SECONDS, REOPENING_SECONDS = 2, 60
_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache, no-transform"),
    (b"x-accel-buffering", b"no"),
]


class OpenStreams:
    """A server that is stopping waits for its requests, and a stream would never finish."""

    def __init__(self) -> None:
        self._scopes: set[anyio.CancelScope] = set()
        self._ended = False

    @contextmanager
    def open(self) -> Iterator[anyio.CancelScope]:
        with anyio.CancelScope() as scope:
            if self._ended:
                scope.cancel()
            self._scopes.add(scope)
            try:
                yield scope
            finally:
                self._scopes.remove(scope)

    def end(self) -> None:
        self._ended = True
        for scope in self._scopes:
            scope.cancel()


class _Channel:
    """One session's way to its client. The SDK's connection holds the subscriptions."""

    def __init__(self, version: str) -> None:
        self.connection = Connection.from_envelope(version, None, None, outbound=self)
        self.stream: anyio.CancelScope | None = None
        self.expiry: asyncio.Task[None] | None = None
        # A set in order, so a client that is away costs one event for each URI at most.
        self._unsent: dict[bytes, None] = {}
        self._has_unsent = asyncio.Event()

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: object = None) -> None:
        message = msgspec.json.encode({"jsonrpc": "2.0", "method": method, "params": params})
        self._unsent[b"event: message\ndata: %b\n\n" % message] = None
        self._has_unsent.set()

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: object = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)

    async def pour(self, send: Send) -> None:
        while True:
            events, self._unsent = b"".join(self._unsent), {}
            self._has_unsent.clear()
            await send({"type": "http.response.body", "body": events or b": ping\n\n", "more_body": True})
            with anyio.move_on_after(PING_SECONDS):
                await self._has_unsent.wait()


class Channels:
    """The sessions whose GET stream is, or lately was, in this process."""

    def __init__(self, streams: OpenStreams) -> None:
        self._streams = streams
        self._channels: dict[str, _Channel] = {}
        self._opened = asyncio.Condition()

    def find(self, session_id: str) -> Connection | None:
        channel = self._channels.get(session_id)
        return channel.connection if channel else None

    async def require(self, session_id: str) -> Connection:
        """Behind a balancer the stream may be on another server, where no update from here would reach."""
        with anyio.move_on_after(OPENING_SECONDS):
            async with self._opened:
                await self._opened.wait_for(lambda: session_id in self._channels)
        if connection := self.find(session_id):
            return connection
        raise InvalidError(
            "This session has no GET stream on this server, so no update could reach you.",
            "Open the stream first. Behind a balancer, use subscriptions/listen of protocol 2026-07-28.",
        )

    async def serve(
        self,
        session_id: str,
        version: str,
        check: Callable[[], Awaitable[None]],
        receive: Receive,
        send: Send,
    ) -> None:
        """Stream until the client leaves or opens another, `check` refuses it, or the server stops."""
        channel = self._channels.get(session_id) or self._channels.setdefault(session_id, _Channel(version))
        for earlier in (channel.stream, channel.expiry):
            if earlier:
                earlier.cancel()

        async def end_on_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            stream.cancel()

        async def end_on_refusal() -> None:
            with suppress(UnauthorizedError):
                while True:
                    await anyio.sleep(CHECK_SECONDS)
                    await check()
            stream.cancel()

        with self._streams.open() as stream:
            channel.stream = stream
            try:
                with anyio.CancelScope(shield=True):
                    await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
                async with self._opened:
                    self._opened.notify_all()
                async with anyio.create_task_group() as watchers:
                    watchers.start_soon(end_on_disconnect)
                    watchers.start_soon(end_on_refusal)
                    await channel.pour(send)
            finally:
                if channel.stream is stream:
                    channel.expiry = asyncio.create_task(self._expire(session_id))
        await send({"type": "http.response.body", "body": b""})

    async def _expire(self, session_id: str) -> None:
        await asyncio.sleep(REOPENING_SECONDS)
        await aclose_shielded(self._channels.pop(session_id).connection)

    async def aclose(self) -> None:
        while self._channels:
            _, channel = self._channels.popitem()
            channel.stream = None
            if channel.expiry:
                channel.expiry.cancel()
            await aclose_shielded(channel.connection)
