"""The `initialize` revisions over HTTP. The SDK's own transport would keep each session in memory."""

from typing import Any

import msgspec
from mcp import MCPError, types
from mcp.server import Server
from mcp.server._streamable_http_modern import _SingleExchangeDispatchContext
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, modern_error_data
from mcp.server.streamable_http import check_accept_headers
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from pydantic import ValidationError
from starlette.responses import Response

from todo_engine import InvalidError, TodoEngineError
from todo_engine_mcp.errors import protocol_error
from todo_engine_mcp.http.exchange import SESSION_HEADER, VERSION_HEADER, Exchange
from todo_engine_mcp.http.streams import Channels
from todo_engine_mcp.tool_list import CONTEXT_KEY
from todo_engine_mcp.workers import Workers

_TRANSPORT = TransportContext(kind="streamable-http", can_send_request=False)


def version_of(exchange: Exchange) -> str:
    return exchange.headers.get(VERSION_HEADER, types.DEFAULT_NEGOTIATED_VERSION)


def session_id_of(exchange: Exchange) -> str:
    if exchange.session_id is None:
        raise InvalidError(
            "This request needs the Mcp-Session-Id header.",
            "Send initialize first: its reply has the header.",
        )
    return exchange.session_id


async def answer_post(
    exchange: Exchange, server: Server[Workers], workers: Workers, channels: Channels | None
) -> Response:
    if not check_accept_headers(exchange.request)[0]:
        return exchange.failure(MCPError(types.INVALID_REQUEST, "Accept must allow application/json."), 406)
    if exchange.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        return exchange.failure(
            MCPError(types.INVALID_REQUEST, "Content-Type must be application/json."), 415
        )
    try:
        message = _read_message(await exchange.read_body())
    except MCPError as error:
        return exchange.failure(error, 400)
    if not isinstance(message, types.JSONRPCRequest):
        # This server asks nothing of a client, and a call that is under way cannot be cancelled.
        session_id_of(exchange)
        return Response(status_code=202)
    exchange.request_id = message.id
    if message.method == "initialize":
        # It starts afresh, also for a client that still sends the id of a session that has expired.
        exchange.session_id = exchange.context_key = None
    else:
        session_id_of(exchange)
    dispatch = _SingleExchangeDispatchContext(
        _TRANSPORT, message.id, ServerMessageMetadata(request_context=exchange.request)
    )
    try:
        runner = ServerRunner(server, await _connection(exchange, message.method, channels), workers)
        result = await runner.on_request(dispatch, message.method, message.params)
        return exchange.answer(result, _session_header(result) if message.method == "initialize" else None)
    except TodoEngineError as error:
        return exchange.failure(protocol_error(error, version_of(exchange)), 200)
    except Exception as error:
        return exchange.failure(MCPError.from_error_data(modern_error_data(error)), 200)


def _read_message(body: bytes) -> types.JSONRPCMessage:
    try:
        decoded = msgspec.json.decode(body)
    except ValueError, RecursionError:
        raise MCPError(types.PARSE_ERROR, "The body is not JSON.") from None
    try:
        # The union would take a request with a bad id for a notification, which gets no answer.
        if isinstance(decoded, dict) and decoded.keys() >= {"id", "method"}:
            return types.JSONRPCRequest.model_validate(decoded)
        return types.jsonrpc_message_adapter.validate_python(decoded)
    except ValidationError:
        raise MCPError(types.INVALID_REQUEST, "The body must be one JSON-RPC message.") from None


async def _connection(exchange: Exchange, method: str, channels: Channels | None) -> Connection:
    if channels and method == "resources/subscribe":
        return await channels.require(session_id_of(exchange))
    if channels and method == "resources/unsubscribe" and (held := channels.find(session_id_of(exchange))):
        return held
    return Connection.from_envelope(version_of(exchange), None, None)


def _session_header(result: dict[str, Any]) -> dict[str, str]:
    meta = result["_meta"]
    if "error" in meta:
        # Without an id no later request could work, so this handshake cannot put off the failure.
        raise TodoEngineError.from_json(meta["error"])
    return {SESSION_HEADER: meta[CONTEXT_KEY]}
