"""How an HTTP request finds its session. The store has them all, so any process can serve it."""

import time
from functools import lru_cache
from typing import Any

from todo_engine import Todo, TodoEngine, UnauthorizedError
from todo_engine_mcp import instructions
from todo_engine_mcp.http.exchange import Exchange
from todo_engine_mcp.sessions import Context, client_name
from todo_engine_mcp.tool_calls import ToolCall
from todo_engine_mcp.tool_list import CONTEXT_KEY

OPENING_TOOLS = ("scope_get", "scope_set")
MOST_SPARE_SESSIONS, SPARE_SECONDS = 1024, 3600


class _StoredSessions:
    def __init__(self, engine: TodoEngine) -> None:
        self.engine = engine

    def api_key(self, ctx: Context) -> str:
        return Exchange.of(ctx).api_key

    def greet(self, ctx: Context) -> Todo:
        exchange = Exchange.of(ctx)
        return self.engine.handshake(client_name(ctx), scope=exchange.default_scope, api_key=exchange.api_key)

    def resume(self, ctx: Context, context_key: Any) -> Todo:
        exchange = Exchange.of(ctx)
        if exchange.session_id not in (None, context_key):
            self.engine.authenticate(exchange.api_key, exchange.session_id).verify()
        exchange.context_key = context_key
        return self.engine.authenticate(exchange.api_key, context_key)


class HeaderSessions(_StoredSessions):
    """After a handshake, `Mcp-Session-Id` is the context key."""

    requires_key = False

    def advice(self, context_key: str | None) -> str:
        return instructions.KEY_IS_CARRIED

    def carried(self, ctx: Context) -> Todo:
        session_id = Exchange.of(ctx).session_id
        assert session_id is not None
        return self.resume(ctx, session_id)

    def call_without_key(self, ctx: Context, call: ToolCall) -> Any:
        return call.run(self.carried(ctx))


class StatelessSessions(_StoredSessions):
    """Nothing carries the key, so a tool call must send it."""

    requires_key = True

    def __init__(self, engine: TodoEngine) -> None:
        super().__init__(engine)
        self._spare = lru_cache(MOST_SPARE_SESSIONS)(self._open_spare)

    def advice(self, context_key: str | None) -> str:
        return instructions.key_for_tools(context_key)

    def carried(self, ctx: Context) -> Todo:
        """Lists and reads need no key, but still the client's approval, its rights and the default scope.

        They share a session whose key nobody is told. So it never moves, and each process's is as good.
        """
        exchange = Exchange.of(ctx)
        period = time.monotonic() // SPARE_SECONDS
        todo = self._spare(exchange.api_key, client_name(ctx), exchange.default_scope, period)
        exchange.context_key = todo.context_key
        return todo

    def _open_spare(self, api_key: str, client: str | None, scope: str | None, _period: float) -> Todo:
        return self.engine.handshake(client, scope=scope, api_key=api_key)

    def call_without_key(self, ctx: Context, call: ToolCall) -> Any:
        if call.name in OPENING_TOOLS:
            todo = self.greet(ctx)
            return {CONTEXT_KEY: todo.context_key} | call.run(todo)
        # A client that is not approved should hear that, and not be sent for a key that it cannot get.
        self.carried(ctx).verify()
        raise UnauthorizedError(
            "This call needs a context_key.",
            "Call scope_get without one: its result has your context_key. Send that with every tool call.",
        )
