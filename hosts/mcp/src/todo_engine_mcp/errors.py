"""The engine's errors, as the protocol carries them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mcp import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from todo_engine import InternalError, NotFoundError, TodoEngineError, UnauthorizedError

# Only the handshake revisions have this code.
RESOURCE_NOT_FOUND = -32002
_CODES = {
    "invalid": INVALID_PARAMS,
    "not_found": INVALID_PARAMS,
    "too_large": INVALID_PARAMS,
    "unavailable": INTERNAL_ERROR,
    "internal": INTERNAL_ERROR,
}

logger = logging.getLogger("todo_engine_mcp")
#: Of the HTTP request that is being served. It ties a line of the log to the request's own.
request_correlation_id: ContextVar[str | None] = ContextVar("request_correlation_id", default=None)


def refusal(error: Exception) -> TodoEngineError:
    """What to tell the client of an exception. What a person needs to see goes to the log."""
    extra = {"correlation_id": request_correlation_id.get()}
    if not isinstance(error, TodoEngineError):
        logger.error("A request failed unexpectedly.", exc_info=error, extra=extra)
        return InternalError()
    if isinstance(error, UnauthorizedError):
        # Many IDEs show only the message, and the hint has the command that approves the agent.
        logger.warning("%s (%s)", error.message, error.hint, extra=extra)
    return error


def protocol_error(error: TodoEngineError, protocol_version: str) -> MCPError:
    code = _CODES.get(error.code, INVALID_REQUEST)
    if isinstance(error, NotFoundError) and protocol_version not in MODERN_PROTOCOL_VERSIONS:
        code = RESOURCE_NOT_FOUND
    return MCPError(code, error.message, error.as_json())


@contextmanager
def as_protocol_error(protocol_version: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise protocol_error(refusal(error), protocol_version) from None
