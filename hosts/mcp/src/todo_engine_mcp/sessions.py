"""How a request finds its session, which is what differs between transports."""

import threading
from contextlib import ExitStack
from typing import Any, Protocol

from mcp.server import ServerRequestContext

from todo_engine import InvalidError, Todo, TodoEngine, UnauthorizedError
from todo_engine_mcp import instructions
from todo_engine_mcp.tool_calls import ToolCall

Context = ServerRequestContext[Any, Any]


class Sessions(Protocol):
    """The methods are called on worker threads, and raise the engine's errors."""

    #: The caller has to send its key, so the tools have an argument for it.
    requires_key: bool
    engine: TodoEngine

    def api_key(self, ctx: Context) -> str:
        """The request's, or nothing. This one never blocks."""

    def advice(self, context_key: str | None) -> str:
        """What the instructions say of the key."""

    def greet(self, ctx: Context) -> Todo:
        """The session that a handshake announces."""

    def resume(self, ctx: Context, context_key: Any) -> Todo:
        """The session of a key that the request sent."""

    def carried(self, ctx: Context) -> Todo:
        """The session of a request that sent no key."""

    def call_without_key(self, ctx: Context, call: ToolCall) -> Any:
        """The result of a tool call that sent no key."""


def client_name(ctx: Context) -> str | None:
    if ctx.method != "initialize":
        return ctx.session.client_params.client_info.name if ctx.session.client_params else None
    match ctx.params:
        case {"clientInfo": {"name": str(name)}}:
            return name
    return None


class ConnectionSessions:
    """The sessions of one connection: one for each client name, and those whose keys it was sent.

    Their claims are renewed until `close`. A failure to open one is not remembered, so the next
    request tries again.
    """

    def __init__(self, engine: TodoEngine, *, requires_key: bool = False) -> None:
        self.requires_key = requires_key
        self.engine = engine
        self._by_client: dict[str | None, Todo] = {}
        self._by_key: dict[str | None, Todo] = {}
        self._opening = threading.Lock()
        self._renewals = ExitStack()

    def api_key(self, ctx: Context) -> str:
        return ""

    def advice(self, context_key: str | None) -> str:
        return (
            instructions.key_for_requests(context_key) if self.requires_key else instructions.KEY_IS_CARRIED
        )

    def greet(self, ctx: Context) -> Todo:
        client = client_name(ctx)
        if client not in self._by_client:
            with self._opening:
                if client not in self._by_client:
                    self._by_client[client] = self._hold(self.engine.handshake(client))
        return self._by_client[client]

    def resume(self, ctx: Context, context_key: Any) -> Todo:
        if isinstance(context_key, str) and context_key in self._by_key:
            return self._by_key[context_key]
        try:
            return self._hold(self.engine.resume(context_key))
        except InvalidError as error:
            # What is not even text is still a wrong key, and must not pass for a fault of the server.
            raise UnauthorizedError(error.message, error.hint) from None

    def carried(self, ctx: Context) -> Todo:
        # Opened even where it will be refused: if that fails, it is the reason that the client has no key.
        todo = self.greet(ctx)
        if self.requires_key:
            raise UnauthorizedError(
                "This server needs a context_key with every request.",
                "Send the one from the initialize or server/discover result, in _meta or as a tool "
                "argument. If that result had none, repeat the handshake.",
            )
        return todo

    def call_without_key(self, ctx: Context, call: ToolCall) -> Any:
        return call.run(self.carried(ctx))

    def _hold(self, todo: Todo) -> Todo:
        # Of two threads that resume one key at once, both go on with the first's session.
        held = self._by_key.setdefault(todo.context_key, todo)
        if held is todo:
            self._renewals.enter_context(todo.keeping_claims())
        return held

    def close(self) -> None:
        self._renewals.close()
