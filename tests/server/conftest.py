import pytest

from tests.cli.conftest import cli, repo
from tests.server.processes import Server

__all__ = ["cli", "repo"]


@pytest.fixture(scope="session")
def servers():
    """Finds or starts the one server on a database, as each takes seconds to start."""
    running = {}

    def on(url):
        if url not in running:
            running[url] = Server(url).__enter__()
        return running[url]

    yield on
    for each in running.values():
        each.__exit__()


@pytest.fixture
def server(servers, acme, shared_url):
    return servers(shared_url)


@pytest.fixture
def key(todo):
    """The admin alice's."""
    return todo.api_key.create().key


@pytest.fixture
def remote(cli, server, key, monkeypatch):
    """The command line of alice, against the server."""
    monkeypatch.setenv("TODO_ENGINE_URL", server.url)
    monkeypatch.setenv("TODO_ENGINE_API_KEY", key)
    return cli
