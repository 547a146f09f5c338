import pytest

from tests.cli.conftest import cli, repo
from tests.server.processes import Server
from tests.support import postgres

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


@pytest.fixture(scope="session")
def cluster():
    """One that a test may stop, pause or kill, if it leaves it running."""
    if not (binaries := postgres.find_binaries()):
        pytest.skip("no PostgreSQL programs, to start and stop a cluster with")
    with postgres.Cluster(binaries, postgres.FRAGILE) as running:
        yield running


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
