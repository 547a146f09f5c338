"""A client's two streams as the SDK's server sees them, with two of its answers put right."""

import asyncio
from contextlib import suppress
from typing import Any, Self

from mcp import types
from mcp.server import Server
from mcp.shared.message import SessionMessage

LAST_ANSWERS_SECONDS = 10


async def serve_duplex(server: Server[Any], incoming: Any, outgoing: Any) -> None:
    """Serve one connection, on a pair of the SDK's message streams, until the client ends it."""
    async with incoming, outgoing:
        duplex = _Duplex(incoming, outgoing)
        await server.run(duplex, duplex, server.create_initialization_options())


class _Duplex:
    def __init__(self, incoming: Any, outgoing: Any) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        # The method of each request that has no answer yet.
        self._unanswered: dict[object, str] = {}
        self._answered = asyncio.Event()
        self._refused_discovery: types.ErrorData | None = None

    async def receive(self) -> SessionMessage | Exception:
        return await anext(self)

    async def __anext__(self) -> SessionMessage | Exception:
        try:
            item: SessionMessage | Exception = await anext(self._incoming)
        except StopAsyncIteration:
            await self._last_answers()
            raise
        match getattr(item, "message", None):
            case types.JSONRPCRequest(method="subscriptions/listen"):
                pass  # Its answer comes only when the stream ends, so it is not waited for.
            case types.JSONRPCRequest(id=request_id, method=method):
                self._unanswered[request_id] = method
            case types.JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": str() | int() as request_id}
            ):
                self._unanswered.pop(request_id, None)
        return item

    async def _last_answers(self) -> None:
        # At the end of input the SDK drops the requests in flight, though their writes may be committed.
        with suppress(TimeoutError):
            async with asyncio.timeout(LAST_ANSWERS_SECONDS):
                while self._unanswered:
                    self._answered.clear()
                    await self._answered.wait()

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        if not isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            await self._outgoing.send(item)
            return
        method = self._unanswered.get(message.id)
        if method == "server/discover":
            self._refused_discovery = _unauthorized(message)
        elif method == "initialize" and self._refused_discovery and isinstance(message, types.JSONRPCError):
            # A client that is refused discovery falls back to initialize, and reports only that answer.
            # The SDK's would be about protocol versions.
            message.error = self._refused_discovery
        await self._outgoing.send(item)
        self._unanswered.pop(message.id, None)
        self._answered.set()

    def __aiter__(self) -> Self:
        return self

    async def aclose(self) -> None:
        """`serve_duplex` closes the streams, as the SDK would close this once for each direction."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _unauthorized(answer: types.JSONRPCResponse | types.JSONRPCError) -> types.ErrorData | None:
    match answer:
        case types.JSONRPCError(error=types.ErrorData(data={"code": "unauthorized"}) as error):
            return error
    return None
