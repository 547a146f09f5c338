"""The ASGI app: it picks the era, and answers 401 where a key is bad."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from mcp import MCPError, types
from mcp.server._streamable_http_modern import handle_modern_request
from mcp.server.context import CallNext, HandlerResult
from mcp.server.streamable_http import check_accept_headers
from mcp.server.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from todo_engine import TodoEngine, TodoEngineError, UnauthorizedError, UnavailableError
from todo_engine_mcp.errors import request_correlation_id
from todo_engine_mcp.http.exchange import Exchange
from todo_engine_mcp.http.handshake_era import answer_post, session_id_of, version_of
from todo_engine_mcp.http.sessions import HeaderSessions, StatelessSessions
from todo_engine_mcp.http.streams import Channels, OpenStreams
from todo_engine_mcp.server import build_server
from todo_engine_mcp.sessions import Context
from todo_engine_mcp.tool_calls import CORRELATION_ID
from todo_engine_mcp.workers import Workers, start_workers

# When one of these succeeds, its operation has checked the keys.
SELF_CHECKING = ("tools/call", "resources/read")


@dataclass(frozen=True)
class _Running:
    loop: asyncio.AbstractEventLoop
    workers: Workers
    streams: OpenStreams
    channels: Channels | None


class HttpApp:
    """MCP over Streamable HTTP, as an ASGI app for any path. Serve it inside `lifespan()`.

    It checks keys; Host, Origin and rate are left to the app around it. `tools` names the groups to list
    beside the default tools. `single_process` says that all of a client's requests come to this process,
    which the handshake era's `resources/subscribe` needs.
    """

    def __init__(
        self, engine: TodoEngine, *, tools: Sequence[str] = (), single_process: bool = False
    ) -> None:
        self._engine = engine
        self._single_process = single_process
        self._with_handshake = build_server(HeaderSessions(engine), tools=tools, can_subscribe=single_process)
        self._stateless = build_server(StatelessSessions(engine), tools=tools)
        for server in (self._with_handshake, self._stateless):
            server.middleware.append(self._around_handler)
        self._state: _Running | None = None

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        streams = OpenStreams()
        channels = Channels(streams)
        async with start_workers(self._engine) as workers, aclosing(channels):
            loop = asyncio.get_running_loop()
            self._state = _Running(loop, workers, streams, channels if self._single_process else None)
            try:
                yield
            finally:
                streams.end()
                self._state = None

    def end_streams(self) -> None:
        """End the open streams, and any opened later. Safe from any thread or a signal handler."""
        if state := self._state:
            state.loop.call_soon_threadsafe(state.streams.end)

    @property
    def _running(self) -> _Running:
        if self._state is None:
            raise RuntimeError("Serve an HttpApp inside `async with app.lifespan()`.")
        return self._state

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            raise ValueError(f"HttpApp serves only HTTP, not {scope['type']}.")
        exchange = Exchange(scope, receive)
        request_correlation_id.set(exchange.headers.get("x-correlation-id"))
        guarded = self._guarded(exchange, send)
        try:
            response = await self._serve(exchange, guarded)
        except TodoEngineError as error:
            response = exchange.refusal(error)
        except ClientDisconnect:
            response = Response(status_code=400)
        if response:
            await response(scope, receive, guarded)

    def _guarded(self, exchange: Exchange, send: Send) -> Send:
        """`send`, but with a 401 in place of any reply to a caller whose keys are bad.

        Checking first would cost every call a second trip to the database. Nothing is done unchecked, as
        the engine checks each operation: this settles only the status.
        """
        is_refused = False

        async def guarded(message: Message) -> None:
            nonlocal is_refused
            if message["type"] == "http.response.start" and not exchange.is_checked:
                try:
                    await self._check(exchange)
                except UnauthorizedError as error:
                    is_refused = True
                    await exchange.refusal(error)(exchange.request.scope, exchange.request.receive, send)
            if not is_refused:
                await send(message)

        return guarded

    async def _check(self, exchange: Exchange) -> None:
        """Raise only for a bad key: a database that is away ends no stream and hides no reply."""
        with suppress(UnavailableError):
            await self._verify(exchange)

    async def _verify(self, exchange: Exchange) -> None:
        def verify() -> None:
            self._engine.authenticate(exchange.api_key, exchange.context_key).verify()

        await self._running.loop.run_in_executor(self._running.workers.reads, verify)

    async def _serve(self, exchange: Exchange, send: Send) -> Response | None:
        """The reply, unless it has been sent already."""
        running, method = self._running, exchange.request.method
        if not exchange.api_key:
            exchange.is_checked = True
            raise UnauthorizedError("This server needs an API key.", "Send `Authorization: Bearer KEY`.")
        if version_of(exchange) not in HANDSHAKE_PROTOCOL_VERSIONS:
            await self._serve_stateless(exchange, send)
        elif method == "POST":
            return await answer_post(exchange, self._with_handshake, running.workers, running.channels)
        elif method == "GET" and running.channels:
            if not check_accept_headers(exchange.request)[1]:
                error = MCPError(types.INVALID_REQUEST, "Accept must allow text/event-stream.")
                return exchange.failure(error, 406)
            session_id, receive = session_id_of(exchange), exchange.request.receive
            await self._verify(exchange)
            exchange.is_checked = True
            check = partial(self._check, exchange)
            await running.channels.serve(session_id, version_of(exchange), check, receive, send)
        else:
            # To a DELETE this says that the session stays: its key and claims outlast a connection.
            error = MCPError(types.INVALID_REQUEST, "Method not allowed.")
            return exchange.failure(error, 405, {"allow": "GET, POST" if running.channels else "POST"})
        return None

    async def _serve_stateless(self, exchange: Exchange, send: Send) -> None:
        # This era has no such header, and a server must ignore it.
        exchange.session_id = exchange.context_key = None
        unread: list[Message] = [{"type": "http.request", "body": await exchange.read_body()}]

        async def receive() -> Message:
            return unread.pop() if unread else await exchange.request.receive()

        workers, scope = self._running.workers, exchange.request.scope
        await handle_modern_request(self._stateless, None, True, workers, scope, receive, send)

    async def _around_handler(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        exchange = Exchange.of(ctx)
        exchange.request_id = ctx.request_id
        if ctx.method == "subscriptions/listen":
            with self._running.streams.open():
                return await call_next(ctx)
            return {"resultType": "complete", "_meta": {SUBSCRIPTION_ID_META_KEY: ctx.request_id}}
        if correlation_id := request_correlation_id.get():
            meta: Any = {CORRELATION_ID: correlation_id, **(ctx.meta or {})}
            ctx = replace(ctx, meta=meta)
        result = await call_next(ctx)
        if ctx.method in SELF_CHECKING and isinstance(result, dict):
            exchange.is_checked = not result.get("isError")
        return result
