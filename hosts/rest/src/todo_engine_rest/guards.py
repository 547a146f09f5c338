"""What every request passes: the Host and Origin checks, the rate limit, the log and the metrics."""

import errno
import logging
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from ipaddress import ip_address
from math import ceil
from time import monotonic, perf_counter
from typing import Any
from uuid import uuid4

import msgspec

from todo_engine import ForbiddenError, InternalError, RateLimitedError, TodoEngineError, UnavailableError
from todo_engine_rest.exchange import ASGIApp, Exchange, RefusalError, Reply, problem, without_keys
from todo_engine_rest.metrics import Metrics
from todo_engine_rest.settings import ServerSettings

Handler = Callable[[Exchange], Awaitable[None]]

MINUTE = 60
# Made-up keys are counted too, and must not fill the memory.
MOST_KEYS_COUNTED = 50_000
CLIENT_LEFT = 499
_EXCHANGE = "todo_engine.exchange"
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d{1,5})?")

logger = logging.getLogger("todo_engine_rest")
logger.addHandler(logging.NullHandler())
request_log = logging.getLogger("todo_engine_rest.requests")


def correlation_id_of(scope: Mapping[str, Any]) -> str:
    """A request's id as the log may have it. One that has not passed the guards gets a new one."""
    return without_keys(scope[_EXCHANGE].correlation_id) if _EXCHANGE in scope else str(uuid4())


def unexpected(error: Exception, scope: Mapping[str, Any]) -> Reply:
    return problem(logged_failure(error, correlation_id_of(scope)))


def logged_failure(error: Exception, name: str) -> TodoEngineError:
    """Log a failure under its request's correlation id, and give an error that tells nothing of a bug."""
    logger.error("Request %s failed unexpectedly.", name, exc_info=error, extra={"correlation_id": name})
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        hint = "Imports and exports pass through its temporary folder. Try again once that has room."
        return UnavailableError("The server's disk is full.", hint)
    return InternalError(hint=f"Check whether it took effect. The server's log has the cause, under {name}.")


def _host_name(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority)
    return match[1] or match[2] if match else ""


def _cannot_be_rebound(name: str) -> bool:
    """Another site can point its own name at this server, but not localhost or an address."""
    if name not in ("localhost", "127.0.0.1"):
        try:
            ip_address(name)
        except ValueError:
            return False
    return True


class RateLimit:
    """A key's minute starts with its first request."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = monotonic) -> None:
        self._most, self._clock = per_minute, clock
        self._minutes: OrderedDict[int, tuple[float, int]] = OrderedDict()

    def count(self, key: str) -> None:
        if not self._most:
            return
        now, minutes = self._clock(), self._minutes
        while minutes and (next(iter(minutes.values()))[0] <= now or len(minutes) > MOST_KEYS_COUNTED):
            minutes.popitem(last=False)
        end, used = minutes.get(hash(key), (now + MINUTE, 0))
        if used >= self._most:
            wait = ceil(end - now)
            error = RateLimitedError(
                f"This key has reached its limit of {self._most:,} requests a minute.",
                f"Try again in {wait} s. TODO_ENGINE_RATE_LIMIT sets the limit.",
            )
            raise RefusalError(error, retry_after=str(wait))
        minutes[hash(key)] = end, used + 1


class Guards:
    def __init__(self, settings: ServerSettings) -> None:
        self._hosts = [_host_name(each.lower()) or each.lower() for each in settings.allowed_hosts]
        self._rate = RateLimit(settings.rate_limit_per_minute)
        self.metrics = Metrics(settings.metrics_token) if settings.metrics_token else None

    def admit(self, exchange: Exchange, *, or_cookie: bool = False) -> str:
        """The API key or sign-in token, which is within its rate. The engine says whether it is valid."""
        key = (or_cookie and exchange.sign_in_token) or exchange.bearer
        self._rate.count(key)
        return key

    def around(self, handler: Handler) -> ASGIApp:
        """Where guarded apps nest, a request passes the guards once."""

        async def guarded(scope: Any, receive: Any, send: Any) -> None:
            if scope["type"] != "http":
                await send({"type": "websocket.close"})
            elif _EXCHANGE in scope:
                await _answer(handler, scope[_EXCHANGE])
            else:
                exchange = scope[_EXCHANGE] = Exchange(scope, receive, send)
                started = perf_counter()
                try:
                    await _answer(checked, exchange)
                finally:
                    # The two refer to each other, which would keep them until a collection.
                    del scope[_EXCHANGE]
                    self._record(exchange, perf_counter() - started)

        async def checked(exchange: Exchange) -> None:
            self._check_site(exchange.headers.get("host", "").lower(), exchange.headers.get("origin"))
            await handler(exchange)

        return guarded

    def _check_site(self, host: str, origin: str | None) -> None:
        name = _host_name(host)
        # A browser always sends a Host. Some load balancers' health checks send none.
        if host and not (_cannot_be_rebound(name) or any(fnmatchcase(name, each) for each in self._hosts)):
            raise ForbiddenError(
                f"This server does not answer to the host {host[:80]!r}.",
                "Its owner can add the name to TODO_ENGINE_ALLOWED_HOSTS.",
            )
        if origin is None:
            return
        # A proxy may replace the Host, so a page from a name that was listed in full is also our own.
        site = origin.lower().partition("://")[2]
        if not site or (site != host and _host_name(site) not in self._hosts):
            raise ForbiddenError(
                f"Pages from {origin[:80]!r} may not call this server.", "Call it from your own server."
            )

    def _record(self, exchange: Exchange, seconds: float) -> None:
        status = exchange.status or CLIENT_LEFT
        if self.metrics:
            self.metrics.observe(exchange.operation, status, seconds)
        if request_log.isEnabledFor(logging.INFO):
            line = {
                "time": datetime.now(UTC),
                "method": exchange.method,
                "path": exchange.scope["path"][:200],
                "operation": exchange.operation,
                "status": status,
                "duration_ms": round(seconds * 1000, 2),
                "correlation_id": exchange.correlation_id,
                "client": (exchange.scope.get("client") or [None])[0],
            }
            request_log.info(without_keys(msgspec.json.encode(line).decode()))


async def _answer(handler: Handler, exchange: Exchange) -> None:
    try:
        await handler(exchange)
        return
    except RefusalError as refusal:
        reply = refusal.reply
    except TodoEngineError as error:
        reply = problem(error)
    except Exception as error:
        reply = unexpected(error, exchange.scope)
    if exchange.status is None:
        await exchange.reply(reply)
