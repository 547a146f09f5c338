"""Real stores for every test. A test that asks for `store_kind`, even indirectly, runs on both."""

import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import postgres
from tests.support.acme import Acme, open_engine
from tests.support.clock import Clock

NO_POSTGRES = "no PostgreSQL"

settings.register_profile("default", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
settings.register_profile("explore", settings.get_profile("default"), derandomize=False, max_examples=2_000)
settings.load_profile("default")


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """Keeps each test, and the processes that it starts, away from the user's settings and data."""
    for name in list(os.environ):
        if name.startswith(("TODO_ENGINE_", "XDG_", "PROJECT_MCP_")) and name != postgres.URL_VARIABLE:
            monkeypatch.delenv(name)
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("LOGNAME", "alice")
    monkeypatch.chdir(home)
    return home


def pytest_collection_finish():
    # The collector would walk every imported module and collected test again and again.
    gc.freeze()
    # The processes that tests start are left untraced: they spend most of their time on imports.
    os.environ.pop("COVERAGE_PROCESS_CONFIG", None)


@pytest.fixture(scope="session")
def postgres_server():
    if not postgres.is_available():
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must test on PostgreSQL. {postgres.HOW_TO_INSTALL}")
        pytest.skip(NO_POSTGRES)
    # Tests that crash PostgreSQL have clusters of their own.
    with postgres.server(["fsync=off"]) as url:
        yield url


@pytest.fixture(scope="session")
def shared_postgres_url(postgres_server):
    with postgres.database(postgres_server) as url:
        yield url


@pytest.fixture
def empty_postgres_url(postgres_server):
    with postgres.database(postgres_server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def store_kind(request):
    return request.param


@pytest.fixture
def empty_url(request, store_kind, tmp_path):
    """A database with nothing in it."""
    if store_kind == "postgres":
        return request.getfixturevalue("empty_postgres_url")
    return f"sqlite:///{tmp_path / 'empty.db'}"


@pytest.fixture
def shared_url(request, store_kind, tmp_path_factory):
    """A database that holds other tests' enterprises, which is quicker and also tests isolation."""
    if store_kind == "postgres":
        return request.getfixturevalue("shared_postgres_url")
    return f"sqlite:///{tmp_path_factory.getbasetemp() / 'shared.db'}"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def engine(shared_url, clock):
    with open_engine(shared_url, clock) as opened:
        yield opened


@pytest.fixture
def acme(engine):
    return Acme.create(engine)


@pytest.fixture
def todo(acme):
    """The admin alice, in the project WEB."""
    return acme.connect()


@pytest.fixture
def agent(acme):
    """The agent cursor, acting for alice, in the project WEB."""
    return acme.connect("cursor")


def pytest_terminal_summary(terminalreporter):
    skipped = [
        each for each in terminalreporter.stats.get("skipped", ()) if NO_POSTGRES in str(each.longrepr)
    ]
    if skipped:
        terminalreporter.write_line(f"Skipped {len(skipped)} tests on PostgreSQL. {postgres.HOW_TO_INSTALL}")
