"""The whole server: the API, health checks, metrics and mounted apps, behind one set of guards."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

from litestar import Litestar, Request, Response
from litestar.exceptions import HTTPException
from litestar.plugins import PluginProtocol

from todo_engine import LARGEST_REQUEST, InvalidError, TodoEngine, TodoEngineError
from todo_engine_rest.exchange import ASGIApp, Exchange, Message, Reply, problem
from todo_engine_rest.guards import Handler, logger, unexpected
from todo_engine_rest.plugin import TodoEnginePlugin
from todo_engine_rest.routes import no_route, wrong_method
from todo_engine_rest.settings import ServerSettings

Lifespan = Callable[[], AbstractAsyncContextManager[Any]]
_HEALTHY = Reply(b'{"status":"ok"}')


class Server:
    """An ASGI app."""

    def __init__(self, plugin: TodoEnginePlugin, litestar: Litestar, mounts: Mapping[str, ASGIApp]) -> None:
        self._plugin, self._litestar = plugin, litestar
        self._mounts = {f"/{path.strip('/')}": app for path, app in mounts.items()}
        self._probes: dict[str, Handler] = {"/healthz": self._health, "/readyz": self._readiness}
        if plugin.guards.metrics:
            self._probes["/metrics"] = plugin.guards.metrics.show
        self._guarded = plugin.guards.around(self._dispatch)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await (self._litestar if scope["type"] == "lifespan" else self._guarded)(scope, receive, send)

    def end_streams(self) -> None:
        """Call this when shutdown begins, from any thread or a signal handler.

        An HTTP server waits for open responses before it ends the lifespan, and /events never ends by itself.
        """
        self._plugin.end_streams()

    async def _dispatch(self, exchange: Exchange) -> None:
        path = exchange.scope["path"].removeprefix(exchange.scope.get("root_path", ""))
        if probe := self._probes.get(path):
            if exchange.method not in ("GET", "HEAD"):
                raise wrong_method(["GET", "HEAD"])
            exchange.operation = path[1:]
            return await probe(exchange)
        for root, app in self._mounts.items():
            if path == root or path.startswith(f"{root}/"):
                return await self._enter(root, app, exchange)
        return await self._litestar(exchange.scope, exchange.receive, exchange.send)  # type: ignore[arg-type]

    async def _health(self, exchange: Exchange) -> None:
        await exchange.reply(_HEALTHY)

    async def _readiness(self, exchange: Exchange) -> None:
        try:
            await self._plugin.api.ping()
        except TodoEngineError as error:
            # Anyone may ask, and the cause can name the database's host and user.
            logger.warning("Not ready: %s", error.message)
            raise type(error)("The database is not ready.", "The server's log has the cause.") from None
        await exchange.reply(_HEALTHY)

    async def _enter(self, root: str, app: ASGIApp, exchange: Exchange) -> None:
        exchange.operation = root[1:]
        self._plugin.guards.admit(exchange)
        # Read here, so that the size limit holds whatever the app does with an error.
        unread: list[Message] = [{"type": "http.request", "body": await exchange.body(), "more_body": False}]

        async def receive() -> Message:
            return unread.pop() if unread else await exchange.receive()

        headers = [each for each in exchange.scope["headers"] if each[0] != b"x-correlation-id"]
        headers.append((b"x-correlation-id", exchange.correlation_id.encode()))
        await app({**exchange.scope, "headers": headers}, receive, exchange.send)


def _as_problem(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    if isinstance(error, TodoEngineError):
        reply = problem(error)
    elif isinstance(error, HTTPException) and error.status_code < 500:
        refusal = no_route() if error.status_code == 404 else InvalidError(error.detail)
        reply = problem(refusal, error.status_code, error.headers or {})
    else:
        reply = unexpected(error, request.scope)
    return Response(reply.body, status_code=reply.status, headers=reply.headers, media_type=reply.media_type)


def create_app(
    engine: TodoEngine,
    settings: ServerSettings | None = None,
    *,
    mounts: Mapping[str, ASGIApp] = {},
    lifespans: Sequence[Lifespan] = (),
    plugins: Sequence[PluginProtocol] = (),
) -> Server:
    """The server as an ASGI app. It configures no logging, and leaves the engine open.

    A mounted app gets every request at or under its path, with the path unchanged, once the guards have
    passed it. It checks the API key itself. `lifespans` are entered at start-up, in order.
    """
    plugin = TodoEnginePlugin(engine, settings)
    litestar = Litestar(
        plugins=[plugin, *plugins],
        lifespan=[_ignoring_app(each) for each in lifespans],
        exception_handlers={Exception: _as_problem},
        request_max_body_size=LARGEST_REQUEST,
        logging_config=None,
        openapi_config=None,
    )
    return Server(plugin, litestar, mounts)


def _ignoring_app(lifespan: Lifespan) -> Callable[[Litestar], AbstractAsyncContextManager[Any]]:
    return lambda _: lifespan()
