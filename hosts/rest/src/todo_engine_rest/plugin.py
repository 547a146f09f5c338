"""The API as a part of any Litestar app."""

from litestar import HttpMethod, route
from litestar.config.app import AppConfig
from litestar.plugins import InitPlugin
from litestar.types import ASGIApp

from todo_engine import TodoEngine
from todo_engine_rest.api import Api
from todo_engine_rest.guards import Guards
from todo_engine_rest.settings import ServerSettings

PREFIX = "/api/v1"


class TodoEnginePlugin(InitPlugin):
    """Adds the API's routes under `prefix`, and changes nothing else. The engine stays yours to close."""

    def __init__(
        self, engine: TodoEngine, settings: ServerSettings | None = None, *, prefix: str = PREFIX
    ) -> None:
        self.guards = Guards(settings or ServerSettings())
        self.api = Api(engine, self.guards, f"/{prefix.strip('/')}".rstrip("/"))

    def on_app_init(self, app_config: AppConfig) -> AppConfig:
        guarded = self.guards.around(self.api.handle)
        paths = [root + rest for root in self.api.roots for rest in ("", "/{rest:path}")]

        # Not a mount, which would also take the app's own routes whose paths start the same way.
        @route(paths, http_method=list(HttpMethod), include_in_schema=False)
        async def todo_engine() -> ASGIApp:
            return guarded

        app_config.route_handlers.append(todo_engine)
        return app_config

    def end_streams(self) -> None:
        """End the event streams, now and from now on. Any thread or signal handler may call it."""
        self.api.streams.end()
