import httpx2
import pytest

from tests.rest.client import RouteClient
from tests.rest.serving import serving
from todo_engine_rest import ServerSettings, create_app


class Switch:
    """One server for all tests, each of which puts its own app in."""

    app = None

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


@pytest.fixture(scope="session")
def switch():
    switch = Switch()
    with (
        serving(switch, lifespan="off") as url,
        httpx2.Client(base_url=url, trust_env=False, timeout=20) as http,
    ):
        switch.http = http
        yield switch


@pytest.fixture
def serve(switch, engine):
    """Serve the app anew, with settings or mounts."""

    def serve(mounts=None, **settings):
        switch.app = create_app(engine, ServerSettings(**settings), mounts=mounts or {})
        return switch.app

    return serve


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def http(switch, server):
    return switch.http


@pytest.fixture
def key(todo):
    return todo.api_key.create()


@pytest.fixture
def api(http, key):
    """alice's key, with no session."""
    return RouteClient(http, key.key, client=None)
