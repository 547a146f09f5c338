"""The library inside someone else's app, starting with the examples in the docs."""

import asyncio
import contextvars
import os
import re
import resource
import runpy
import signal
import subprocess
import sys
from datetime import date
from pathlib import Path

import attrs
import pytest
from litestar.testing import TestClient
from sqlalchemy import NullPool, create_engine, exc, text
from sqlalchemy.ext.asyncio import create_async_engine

from tests.support.acme import Acme, open_engine
from todo_engine import (
    ConflictError,
    EngineContainer,
    InvalidError,
    NotFoundError,
    Source,
    SourceItem,
    TodoEngine,
    UnavailableError,
)

DOCS = Path(__file__).parents[2] / "docs"


def example(name, folder):
    (code,) = re.findall(rf'```python title="{name}"\n(.*?)```', (DOCS / "library.md").read_text(), re.DOTALL)
    (folder / name).write_text(code)
    return folder / name


def test_the_plain_script_prints_what_its_comments_say(own_home, capsys):
    script = example("script.py", own_home)
    runpy.run_path(str(script))
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*# (.*)", script.read_text())


def test_the_web_app_commits_or_rolls_back_its_order_and_task_together(
    empty_postgres_url, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHOP_DATABASE_URL", empty_postgres_url.replace("postgresql:", "postgresql+psycopg:"))
    module = runpy.run_path(str(example("shop.py", tmp_path)))
    shop = module["shop"]
    with TestClient(module["app"]) as client:
        replies = [
            client.post("/orders", json={"product": product}, headers={"X-User": "u-17"})
            for product in ("kettle", "unicorn", "", "toaster")
        ]
        client.blocking_portal.call(shop.async_database().dispose)
    assert [reply.status_code for reply in replies] == [201, 400, 400, 201]
    assert replies[2].json()["message"] == "title is empty."
    todo = shop.todo.engine().connect(scope="OPS", actor="shop")
    assert [(task.id, task.title, task.creator) for task in todo.task.list(full=True).items] == [
        ("OPS-1", "kettle", "u-17"),
        ("OPS-2", "toaster", "u-17"),
    ]
    assert "unicorn" not in repr(todo.change.list())
    assert shop.todo.settings().lease_seconds == 900
    with shop.database().connect() as connection:
        assert connection.scalars(text("SELECT task FROM orders")).all() == ["OPS-1", "OPS-2"]
    shop.database().dispose()


def test_a_type_checker_passes_the_example_and_catches_mistakes(tmp_path):
    (tmp_path / "wrong.py").write_text(
        "from todo_engine import EngineContainer, Todo\n"
        "async def main(todo: Todo) -> None:\n"
        "    todo.task.create(title='x', prioriti='high')\n"
        "    todo.task.create(title='x', priority='urgent')\n"
        "    todo.task.get(id='WEB-1').titel\n"
        "    await todo.run_async(todo.task.complete, id='WEB-1', notes='x')\n"
        "    (await todo.run_async(todo.task.list, status='todo', labels=['a'])).items[0].title\n"
        "    EngineContainer().engine().conect()\n"
    )
    cache = DOCS.parent / ".mypy_cache" / "examples"
    command = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={cache}", "wrong.py"]
    report = subprocess.run(
        [*command, example("script.py", tmp_path)], cwd=tmp_path, capture_output=True, text=True
    )
    assert re.findall(r"(\w+\.py:\d+): error", report.stdout) == [
        f"wrong.py:{line}" for line in (3, 4, 5, 6, 8)
    ]


def test_importing_opens_nothing_and_configures_no_logging(own_home):
    program = (
        "import logging, sys, todo_engine\n"
        "assert not {'sqlalchemy', 'alembic', 'mcp', 'litestar'} & set(sys.modules)\n"
        "todo_engine.EngineContainer().engine()\n"
        "assert not logging.root.handlers and 'alembic' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert list(own_home.iterdir()) == []


def test_every_provider_resolves(empty_url):
    container = EngineContainer(config={"database_url": empty_url})
    assert all(provider() is not None for provider in container.providers.values())
    assert empty_url not in repr(container.settings())


@pytest.mark.parametrize(
    "config", [{"lease_seconds": "soon"}, {"lease_seconds": 0}, {"lease": 5}, {"scope": 5}]
)
def test_a_bad_setting_is_named(config):
    with pytest.raises(InvalidError, match=next(iter(config))):
        EngineContainer(config=config).engine()


def test_the_apps_own_database_url_is_never_used(own_home, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{own_home}/theirs.db")
    TodoEngine.open().close()
    assert [file.name for file in own_home.rglob("*.db")] == ["todo.db"]


def test_results_are_frozen_and_can_be_awaited(todo):
    task = asyncio.run(todo.run_async(todo.task.create, title="Awaited"))
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        task.title = "Changed"


def test_a_transaction_keeps_all_or_nothing_and_survives_a_refused_call(todo):
    def plan(*, fail):
        with todo.transaction() as inside:
            inside.task.create(title="First")
            with pytest.raises(NotFoundError):
                inside.task.create(title="Refused", depends_on=["WEB-9"])
            todo.task.create(title="Second")
            if fail:
                raise exc.OperationalError("The app's own statement", None, Exception())
        return inside

    with pytest.raises(exc.OperationalError):
        plan(fail=True)
    assert todo.task.list().total == 0
    ended = plan(fail=False)
    assert (
        len({change.correlation_id for change in todo.change.list().items if change.entity == "work_item"})
        == 1
    )
    assert [row.id for row in todo.task.list().items] == ["WEB-1", "WEB-2"]
    with pytest.raises(InvalidError, match="has ended"):
        ended.task.list()


@pytest.fixture
def app_database(shared_url):
    database = create_engine(shared_url.replace("postgresql:", "postgresql+psycopg:"))
    yield database
    database.dispose()


def test_an_app_with_its_own_engine_must_name_the_actor(app_database, acme):
    with TodoEngine.open(app_database) as engine:
        with pytest.raises(InvalidError, match="who is acting"):
            engine.connect(scope=acme.slug)
        assert Acme(engine, acme.slug).connect("cursor").scope.get().acting_for is None
    # The app's connections come back as they were: in a transaction of their own.
    with app_database.connect() as connection:
        assert not connection.dialect.detect_autocommit_setting(connection.connection.dbapi_connection)


@pytest.mark.parametrize("store_kind", ["postgres"])
class TestJoiningATransaction:
    def test_a_refused_call_leaves_it_usable_and_its_settings_as_they_were(self, app_database, todo):
        with app_database.begin() as connection:
            joined = todo.using(connection)
            joined.task.create(title="Kept")
            with pytest.raises(InvalidError):
                joined.link.add(id="WEB-1", target="WEB-1")
            assert (joined.task.list().total, todo.task.list().total) == (1, 0)
            assert connection.scalar(text("SHOW lock_timeout")) == "0"
        assert todo.task.list().total == 1

    def test_a_member_made_in_it_is_forgotten_on_rollback(self, app_database, todo):
        with app_database.connect() as connection:
            todo.using(connection).member.create(name="ghost")
            todo.using(connection).task.create(title="Haunted", assignee="ghost")
        todo.member.create(name="real")
        with pytest.raises(NotFoundError):
            todo.member.get(id="ghost")

    def test_a_stale_snapshot_is_a_conflict(self, app_database, todo):
        with app_database.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            todo.using(connection).task.list()
            todo.task.create(title="Meanwhile")
            with pytest.raises(ConflictError, match="again"):
                todo.using(connection).task.create(title="From the past")

    def test_its_wait_for_the_lock_is_bounded(self, app_database, acme, todo, shared_url):
        config = {"database_url": shared_url, "lock_timeout_seconds": 0.1}
        with EngineContainer(config=config).engine() as impatient, app_database.begin() as first:
            todo.using(first).task.create(title="Holds the lock")
            with app_database.begin() as second, pytest.raises(UnavailableError, match="locked"):
                Acme(impatient, acme.slug).connect().using(second).task.create(title="Waits")

    def test_only_a_transaction_can_be_joined(self, app_database, todo):
        with pytest.raises(InvalidError, match="Connection or Session"):
            todo.using(app_database)
        autocommit = app_database.connect().execution_options(isolation_level="AUTOCOMMIT")
        with autocommit, pytest.raises(InvalidError, match="autocommit"):
            todo.using(autocommit).task.create(title="x")
        with pytest.raises(InvalidError, match="synchronous"):
            TodoEngine.open(create_async_engine(app_database.url))


forks = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


def in_child(action):
    """Forks, and gives a function that waits for the child and says whether `action` held there."""
    if pid := os.fork():
        return lambda: os.waitpid(pid, 0)[1] == 0
    signal.alarm(60)
    try:
        os._exit(0 if action() else 1)
    finally:
        os._exit(2)


@forks
class TestForking:
    def test_children_get_their_own_answers_and_keep_their_writes(self, empty_url):
        engine = TodoEngine.open(empty_url)
        todo = Acme.create(engine, "acme").connect()
        go, signal_go = os.pipe()

        def work():
            todo.task.list()
            os.read(go, 1)
            made = [todo.task.create(title=f"{os.getpid()}/{n}") for n in range(10)]
            return all(todo.task.get(id=task.id).title == task.title for task in made)

        children = [in_child(work) for _ in range(3)]
        engine.close()
        os.write(signal_go, b"123")
        assert [finished() for finished in children] == [True] * 3
        with TodoEngine.open(empty_url) as again:
            assert Acme(again, "acme").connect().task.list().total == 30

    @pytest.mark.parametrize("store_kind", ["sqlite"])
    def test_a_child_forked_in_mid_call_refuses_the_embedded_file(self, todo, shared_url):
        def refused():
            with pytest.raises(UnavailableError, match="forked"):
                TodoEngine.open(shared_url)
            return True

        with todo.transaction():
            assert in_child(refused)()


def test_a_transaction_may_end_in_another_context_and_later_calls_go_on_without_it(todo):
    block, first = todo.transaction(), contextvars.copy_context()
    first.run(block.__enter__).task.create(title="From a web framework's dependency")
    contextvars.copy_context().run(block.__exit__, None, None, None)
    assert first.run(todo.task.list).total == 1


def test_a_scope_that_was_rolled_back_never_becomes_another_item(acme, todo):
    with pytest.raises(RuntimeError), todo.transaction():  # noqa: PT012
        todo.scope.set(scope_slug=todo.work_item.create(title="Never", type="epic").id)
        raise RuntimeError
    acme.connect().work_item.create(title="Takes its number", type="epic")
    with pytest.raises(NotFoundError, match="scope no longer exists"):
        todo.task.create(title="Under what?")


@forks
def test_after_a_full_disk_nothing_of_a_transaction_is_kept(tmp_path):
    with TodoEngine.open(f"sqlite:///{tmp_path}/todo.db") as engine:
        todo = Acme.create(engine).connect()

        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
            with pytest.raises(UnavailableError), todo.transaction():  # noqa: PT012
                resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, hard))
                with pytest.raises(UnavailableError):
                    [todo.task.create(title="Large", description="x " * 100_000) for _ in range(50)]
                resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
                todo.task.create(title="Last")
            return True

        assert in_child(fill_the_disk)()
        assert todo.task.list().total == 0


@pytest.mark.parametrize("store_kind", ["postgres"])
def test_what_asyncpg_writes_psycopg_reads(todo, shared_url):
    def plan(connection):
        joined = todo.using(connection)
        first = joined.task.create(title="First", due_date=date.max, start_date=date.min, labels=["a"])
        joined.task.create(title="Second", depends_on=[first.id])
        return joined.task.list(status=["todo", "done"], text="second").total

    async def main():
        database = create_async_engine(shared_url.replace("postgresql:", "postgresql+asyncpg:"))
        async with database.begin() as connection:
            assert await connection.run_sync(plan) == 1
        await database.dispose()

    asyncio.run(main())
    assert todo.task.next().task.due_date == date.max


@pytest.mark.parametrize("store_kind", ["postgres"])
def test_a_read_only_transaction_is_the_callers_mistake(app_database, todo):
    with app_database.begin() as connection:
        connection.execute(text("SET TRANSACTION READ ONLY"))
        with pytest.raises(InvalidError, match="read-only"):
            todo.using(connection).task.create(title="x")


def test_an_imports_progress_may_use_the_joined_connection(empty_postgres_url, monkeypatch):
    monkeypatch.setattr("todo_engine.loading.creation.BATCH", 60)
    source, answers = Source(format="x", items=[SourceItem(fields={"title": str(n)}) for n in range(70)]), []
    database = create_engine(
        empty_postgres_url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool
    )
    with open_engine(empty_postgres_url) as engine:
        todo = Acme.create(engine).connect()
        with database.begin() as connection:
            todo.using(connection).transfer.load(
                source=source, progress=lambda *_: answers.append(connection.scalar(text("SELECT 1")))
            )
        assert (answers, todo.task.list().total) == ([1] * 70, 70)
