"""One HTTP request: who sent it, its body, and the replies that need no stream."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec
from mcp import MCPError
from mcp.types.version import LATEST_HANDSHAKE_VERSION
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope

from todo_engine import LARGEST_REQUEST, TodoEngineError, TooLargeError, UnauthorizedError
from todo_engine_mcp.errors import protocol_error
from todo_engine_mcp.sessions import Context

SESSION_HEADER, VERSION_HEADER = "mcp-session-id", "mcp-protocol-version"
_SCOPE_KEY = "todo_engine_mcp.exchange"


class Exchange:
    def __init__(self, scope: Scope, receive: Receive) -> None:
        # The SDK makes a request of its own from the scope, so that is how handlers get here.
        self.request = Request({**scope, _SCOPE_KEY: self}, receive)
        self.headers = self.request.headers
        scheme, _, credentials = self.headers.get("authorization", "").partition(" ")
        self.api_key = credentials.strip() if scheme.lower() == "bearer" else ""
        self.session_id = self.headers.get(SESSION_HEADER)
        #: The last key that the request was found to send, of whatever type.
        self.context_key: Any = self.session_id
        #: The reply takes account of the keys, so they need no other check.
        self.is_checked = False
        self.request_id: str | int | None = None

    @classmethod
    def of(cls, ctx: Context) -> Self:
        assert ctx.request is not None
        exchange: Self = ctx.request.scope[_SCOPE_KEY]
        return exchange

    @property
    def default_scope(self) -> str | None:
        return self.request.query_params.get("scope") or None

    async def read_body(self) -> bytes:
        body = bytearray()
        async for chunk in self.request.stream():
            body += chunk
            if len(body) > LARGEST_REQUEST:
                raise TooLargeError(
                    f"The request is past the limit of {LARGEST_REQUEST:,} bytes.",
                    "Split it into several calls.",
                )
        return bytes(body)

    def answer(self, result: Mapping[str, Any], headers: Mapping[str, str] | None = None) -> Response:
        return self._reply({"result": result}, 200, headers)

    def failure(self, error: MCPError, status: int, headers: Mapping[str, str] | None = None) -> Response:
        return self._reply({"error": error.error.model_dump(mode="json", exclude_none=True)}, status, headers)

    def refusal(self, error: TodoEngineError) -> Response:
        headers = {}
        if isinstance(error, UnauthorizedError):
            reason = ', error="invalid_token"' if self.api_key else ""
            headers["www-authenticate"] = f'Bearer realm="todo-engine"{reason}'
        return self.failure(protocol_error(error, LATEST_HANDSHAKE_VERSION), error.http_status, headers)

    def _reply(self, outcome: Mapping[str, Any], status: int, headers: Mapping[str, str] | None) -> Response:
        body = msgspec.json.encode({"jsonrpc": "2.0", "id": self.request_id, **outcome})
        return Response(body, status, headers, "application/json")
