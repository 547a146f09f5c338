"""An exhausted pool, a transaction left open, a long import, and a database that hangs."""

import os
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import pytest
from sqlalchemy import create_engine, make_url

from tests.server.processes import PATIENCE_SECONDS, eventually
from tests.support import postgres
from tests.support.acme import Acme, open_engine
from tests.support.backlogs import BEADS
from tests.support.consistency import assert_consistent
from todo_engine import EngineContainer, TodoEngine, UnauthorizedError, UnavailableError
from todo_engine.store.postgres import store as postgres_store
from todo_engine.store.sql import patience
from todo_engine.store.sql.turns import Turns
from todo_engine_importers import import_path

# If each of these took a whole timeout of its own, they would outlast the tests' patience.
QUEUED = 200
# The least that libpq allows.
IMPATIENT = "?connect_timeout=2"


def refusals_of_a_queue(call):
    """The messages that calls get which queue for a few threads, as they do in a host."""
    pool = ThreadPoolExecutor(3)

    def refusal(_):
        with pytest.raises(UnavailableError) as error:
            call()
        return error.value.message

    try:
        return set(pool.map(refusal, range(QUEUED), timeout=PATIENCE_SECONDS / 2))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def test_all_who_queue_behind_an_open_transaction_are_told_and_write_once_it_ends(
    acme, todo, shared_url, monkeypatch
):
    monkeypatch.setattr(patience, "BRIEF_SECONDS", 0.002)
    with open_engine(shared_url, lock_timeout_seconds=0.5) as engine:
        other = Acme(engine, acme.slug).connect()
        with todo.transaction():
            todo.task.create(title="Holds the lock")
            (message,) = refusals_of_a_queue(lambda: other.task.create(title="Refused"))
            assert "locked for 0.5 seconds" in message
            assert other.task.list().total == 0
        assert other.task.create(title="After").id == "WEB-2"


def test_writers_wait_briefly_after_a_refusal_and_in_full_once_the_lock_moves_or_time_passes(monkeypatch):
    now, brief = 100, patience.BRIEF_SECONDS
    monkeypatch.setattr(patience, "monotonic", lambda: now)
    lock = patience.Patience(30)

    def waits(meanwhile=lambda: None):
        tried = []
        assert not lock.wait(lambda seconds: tried.append(seconds) or meanwhile())
        return tried

    assert [waits(), waits(), waits(lock.got_the_lock), waits()] == [[30], [brief], [brief, 30], [brief]]
    now += patience.JAM_SECONDS
    assert waits() == [30]


def test_writers_are_served_in_order_and_none_can_push_in():
    turns, served = Turns(1), []

    def write(number):
        assert turns.take(PATIENCE_SECONDS)
        served.append(number)
        turns.give_back()

    assert turns.take(0)
    assert not turns.take(0.01)
    with ThreadPoolExecutor(3) as pool:
        for number in (1, 2, 3):
            pool.submit(write, number)
            eventually(lambda number=number: len(turns._waiting) == number)
        turns.give_back()
        write(4)
    assert served == [1, 2, 3, 4]


def test_a_writer_can_wait_on_after_a_brief_try(acme, todo, monkeypatch):
    monkeypatch.setattr(patience.Patience, "wait", lambda _, attempt: attempt(0.01) or attempt(30))
    with ThreadPoolExecutor(1) as pool:
        with todo.transaction():
            waiting = pool.submit(acme.connect("bob").task.create, title="In its turn")
            with pytest.raises(TimeoutError):
                waiting.result(0.2)
        assert waiting.result().id == "WEB-1"


@pytest.mark.parametrize("store_kind", ["postgres"])
def test_the_server_rolls_back_a_transaction_whose_process_has_gone_quiet(
    acme, todo, shared_url, monkeypatch
):
    monkeypatch.setattr(postgres_store, "LEAST_ABANDONED_SECONDS", 0.5)
    with open_engine(shared_url, lock_timeout_seconds=0.01) as engine:
        sleeper = Acme(engine, acme.slug).connect()
        with pytest.raises(UnavailableError, match="idle-in-transaction"), sleeper.transaction():  # noqa: PT012
            sleeper.task.create(title="Never committed")
            todo.task.create(title="Waits, and goes through")
        sleeper.task.create(title="After")
    assert [each.title for each in todo.task.list().items] == ["Waits, and goes through", "After"]


def test_during_an_import_reads_go_on_and_a_write_waits_or_says_why_not(acme, todo, shared_url, tmp_path):
    (file := tmp_path / "issues.jsonl").write_bytes(BEADS)
    under_way, go_on = threading.Event(), threading.Event()

    def hold(*_):
        under_way.set()
        go_on.wait(PATIENCE_SECONDS)

    with open_engine(shared_url, lock_timeout_seconds=0.1) as engine, ThreadPoolExecutor(2) as pool:
        impatient = Acme(engine, acme.slug).connect()
        importing = pool.submit(import_path, todo, file, progress=hold)
        assert under_way.wait(PATIENCE_SECONDS)
        waiting = pool.submit(acme.connect("bob").task.create, title="Waits")
        try:
            with pytest.raises(UnavailableError, match="locked") as refusal:
                impatient.task.create(title="Refused")
            assert todo.task.list().total == 0
        finally:
            go_on.set()
        assert "import" in refusal.value.hint
        assert (importing.result().created, waiting.result().id) == (2, "WEB-3")


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_sessions_are_stored_by_one_thread_while_writers_never_leave_the_file_free(
    acme, todo, shared_url, clock
):
    over = threading.Event()

    def write():
        while not over.is_set():
            with todo.transaction():
                over.wait(0.02)

    def is_stored(key):
        with suppress(UnauthorizedError):
            return elsewhere.resume(key)

    with open_engine(shared_url, clock) as elsewhere, ThreadPoolExecutor(3) as pool:
        try:
            with todo.transaction():
                writers = [pool.submit(write) for _ in range(3)]
                before = threading.active_count()
                keys = [acme.engine.handshake("cursor", scope=acme.slug).context_key for _ in range(50)]
                assert threading.active_count() <= before + 1
            eventually(lambda: all(map(is_stored, keys)))
            assert not any(each.done() for each in writers)
        finally:
            over.set()


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_overdue_bookkeeping_is_made_in_order_and_one_failure_spares_the_rest(acme, todo):
    store, made = acme.engine._services.store, []
    enterprise = todo._path.session.open()
    with todo.transaction():
        first = store.aside(enterprise, lambda _: made.append("first"))
        failing = store.aside(enterprise, lambda _: 1 / 0)
        last = store.aside(enterprise, lambda _: made.append("last"))
        assert made == []
    assert (first.result(PATIENCE_SECONDS), last.result(PATIENCE_SECONDS)) == (None, None)
    assert isinstance(failing.exception(), ZeroDivisionError)
    assert made[-2:] == ["first", "last"]


@contextmanager
def every_connection_of(database):
    with ExitStack() as held:
        for _ in range(database.pool.size() + database.pool._max_overflow):
            held.enter_context(database.connect())
        yield


@pytest.mark.parametrize(
    ("store_kind", "is_borrowed"), [("postgres", False), ("postgres", True), ("sqlite", True)]
)
def test_an_exhausted_pool_is_named_and_serves_again(acme, shared_url, is_borrowed):
    container = EngineContainer(config={"database_url": shared_url, "lock_timeout_seconds": 0.1})
    if is_borrowed:
        url = shared_url.replace("postgresql:", "postgresql+psycopg:")
        container.database.override(create_engine(url, pool_size=1, max_overflow=0, pool_timeout=0.1))
    with container.engine() as engine:
        todo = Acme(engine, acme.slug).connect()
        with every_connection_of(container.database()):
            for call in (todo.task.list, lambda: todo.task.create(title="Refused")):
                with pytest.raises(UnavailableError, match="Every connection of the pool"):
                    call()
        assert todo.task.create(title="After").id == "WEB-1"
    container.database().dispose()


def test_a_server_with_no_connection_left_says_so_and_serves_again(cluster, cluster_url):
    # A superuser is exempt from the limit. It ends in the same state as max_connections does, 53300.
    role, url = f"limited_{uuid.uuid4().hex[:8]}", make_url(cluster_url)
    with postgres.connect(cluster.url) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'secret' CONNECTION LIMIT 1")
        admin.execute(f"ALTER DATABASE {url.database} OWNER TO {role}")
    limited = url.set(username=role, password="secret").render_as_string(hide_password=False)
    with open_engine(limited) as engine:
        with postgres.connect(limited), pytest.raises(UnavailableError, match="too many connections"):
            engine.ping()
        with postgres.connect(cluster.url) as admin:
            eventually(
                lambda: not admin.execute(f"SELECT FROM pg_stat_activity WHERE usename = '{role}'").rowcount
            )
        assert Acme.create(engine).connect().task.create(title="After").id == "WEB-1"


def test_all_who_queue_for_a_server_that_hangs_are_told_and_served_once_it_answers(cluster, cluster_url):
    with TodoEngine.open(cluster_url + IMPATIENT) as engine:
        todo = Acme.create(engine, "acme").connect()
        with cluster.paused():
            (message,) = refusals_of_a_queue(lambda: todo.task.create(title="Refused"))
        assert "does not answer" in message
        eventually(lambda: answers(engine))
        assert todo.task.create(title="After").id == "WEB-1"
        assert_consistent(engine, "acme")


def answers(engine):
    try:
        engine.ping()
    except UnavailableError:
        return False
    return True


def test_a_slow_statement_is_waited_for_and_a_connection_that_alone_hangs_is_replaced(cluster, cluster_url):
    container = EngineContainer(config={"database_url": cluster_url + IMPATIENT})
    with container.engine() as engine, ThreadPoolExecutor(1) as pool:
        todo = Acme.create(engine).connect()
        with container.database().connect() as slow:
            sleeping = pool.submit(slow.exec_driver_sql, "SELECT 7 FROM pg_sleep(2.5)")
            with container.database().connect() as pooled:
                backend = pooled.exec_driver_sql("SELECT pg_backend_pid()").scalar()
            os.kill(backend, signal.SIGSTOP)
            try:
                assert todo.task.create(title="On another connection").id == "WEB-1"
            finally:
                os.kill(backend, signal.SIGCONT)
            assert sleeping.result().scalar() == 7
