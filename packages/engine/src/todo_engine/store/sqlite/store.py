"""`ProjectStore` on one SQLite file, which many processes can share."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import cast

from sqlalchemy import URL, Connection, Engine, QueuePool, create_engine, exc

from todo_engine.domain.errors import InvalidError, TodoEngineError, UnavailableError
from todo_engine.store.interface import ProjectStore, Transaction
from todo_engine.store.migrations import VERSION_TABLE
from todo_engine.store.sql.compiled import OWNED
from todo_engine.store.sql.patience import Patience
from todo_engine.store.sql.store import FULL_HINT, LOCKED_HINT, Mode, SqlStore
from todo_engine.store.sql.transaction import SqlTransaction
from todo_engine.store.sql.turns import Turns
from todo_engine.store.sqlite.asides import Aside, Asides
from todo_engine.store.sqlite.statements import ENLARGED, SqliteStatements
from todo_engine.store.sqlite.statistics import write_statistics
from todo_engine.store.sqlite.text_search import ROW_TEST, row_holds

# SQLite's own wait backs off to 100 ms, which lets a busy process starve the others.
POLL_SECONDS = 0.001
SLOWEST_POLL_SECONDS = 0.02
# Overdue bookkeeping keeps its place in the queue, but polls in short spells, so that closing need not wait.
OVERDUE_POLL_SECONDS = 0.2
# Or the log would stay as large as the largest import.
LARGEST_IDLE_LOG = 64 * 1024 * 1024
WATCH_SECONDS = 0.05
LEAST_FREE_BYTES = 64 * 1024
DAMAGED = "is damaged", "Check TODO_ENGINE_DATABASE_URL. If it names the right file, restore a backup."
TROUBLES = {
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_READONLY: (
        "is read-only",
        "Let this user write to the file, to its folder, and to any -wal and -shm file beside it.",
    ),
}
OTHER_TROUBLE = (
    "cannot be used",
    "Check the file, its permissions and the free space, or set TODO_ENGINE_DATABASE_URL to another.",
)

_shared_statements = cache(SqliteStatements)
_unsafe_files: set[Path] = set()


class _BusyError(UnavailableError):
    """Another writer holds the file."""


def create_sqlite_engine(url: URL) -> Engine:
    return create_engine(
        url.set(drivername="sqlite", database=str(_file_of(url))),
        isolation_level="AUTOCOMMIT",
        # Connections are cheap, and a reader must not queue for one behind waiting writers.
        max_overflow=-1,
        pool_use_lifo=True,
        hide_parameters=True,
        execution_options={OWNED: True},
    )


def _file_of(url: URL) -> Path:
    if url.database in (None, "", ":memory:"):
        raise InvalidError(
            "The embedded store needs a file, which its threads and processes share.",
            "Name one, as in sqlite:///todo.db. In tests, put it in a temporary folder.",
        )
    return Path(str(url.database)).expanduser().absolute()


def _create_private(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Never opens a file that exists: closing it would drop this process's locks on the database.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _code_of(error: object) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_busy(error: BaseException | None) -> bool:
    return _code_of(error) == sqlite3.SQLITE_BUSY


def _is_full(error: object, path: Path) -> bool:
    # Where it cannot make its -shm file, SQLite reports only an I/O error.
    with suppress(OSError):
        if _code_of(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            return shutil.disk_usage(path.parent).free < LEAST_FREE_BYTES
    return _code_of(error) == sqlite3.SQLITE_FULL


def _poll(driver: sqlite3.Connection, statement: str, patience: float) -> bool:
    """Whether the statement got its lock in time."""
    began = time.monotonic()
    while True:
        try:
            driver.execute(statement).close()
            return True
        except sqlite3.OperationalError as error:
            if not _is_busy(error):
                raise
        waited = time.monotonic() - began
        if waited >= patience:
            return False
        time.sleep(min(POLL_SECONDS + waited / 100, SLOWEST_POLL_SECONDS))


class SqliteStore(SqlStore):
    embedded = True

    def __init__(self, engine: Engine, *, migrate: bool = True, lock_timeout_seconds: float = 30) -> None:
        super().__init__(
            engine, _shared_statements(), migrate=migrate, lock_timeout_seconds=lock_timeout_seconds
        )
        self._path = _file_of(engine.url)
        self._open_at_fork = False
        self._opened_file: os.stat_result

    def _start_process(self) -> None:
        super()._start_process()
        self._writers = Turns(1)
        self._patience = Patience(self._lock_timeout)
        self._asides = Asides(self._write_asides)

    def before_fork(self) -> None:
        # SQLite notes each file's locks in the process. A child would inherit the notes but not the locks.
        pool = self._engine.pool
        self._open_at_fork = bool(self._signals) or (isinstance(pool, QueuePool) and pool.checkedout() > 0)
        if not self._open_at_fork:
            self._engine.dispose()

    def after_fork_in_child(self) -> None:
        if self._open_at_fork:
            _unsafe_files.add(self._path)
        super().after_fork_in_child()

    @contextmanager
    def _savepoint(self, connection: Connection, mode: Mode) -> Iterator[Connection]:
        # After a full disk SQLite rolls everything back, and a new savepoint would commit on its own.
        if not connection.closed and not _driver(connection).in_transaction:
            raise self._unusable("an earlier failure has rolled this transaction back")
        with super()._savepoint(connection, mode):
            yield connection

    @contextmanager
    def _top_level(self, mode: Mode) -> Iterator[Connection]:
        if self._path in _unsafe_files:
            raise UnavailableError(
                f"This process was forked while {self._path} was in use, so it cannot lock the file safely.",
                "Fork while no call is running, or start processes with spawn or forkserver.",
            )
        self._require_same_file()
        if mode == "read":
            with super()._top_level(mode) as connection:
                yield connection
            return
        # This process's writers queue here, in order, and only the first polls the file.
        if not self._wait(mode, self._writers.take, self._lock_timeout):
            raise self._busy()
        try:
            with super()._top_level(mode) as connection:
                self._patience.got_the_lock()
                try:
                    yield connection
                finally:
                    if not connection.invalidated and ENLARGED in connection.info:
                        connection.detach()
        finally:
            self._writers.give_back()

    def _require_same_file(self) -> None:
        """SQLite would go on writing to a file that has lost its name, and nobody would see the writes."""
        try:
            if not self._prepared:
                _create_private(self._path)
                self._opened_file = self._path.stat()
            with suppress(FileNotFoundError):
                if os.path.samestat(self._path.stat(), self._opened_file):
                    return
        except OSError as error:
            raise self._unusable(error) from error
        raise UnavailableError(
            f"The store at {self._path} was deleted, moved or replaced while in use.",
            "Put it back, or restart this program to use what is there now.",
        )

    def _wait(self, mode: Mode, attempt: Callable[[float], bool], if_overdue: float) -> bool:
        if mode == "overdue":
            return attempt(if_overdue)
        return attempt(0) if mode == "aside" else self._patience.wait(attempt)

    def _begin(self, connection: Connection, mode: Mode) -> None:
        driver = _driver(connection)
        waiting = f"PRAGMA busy_timeout = {round(self._lock_timeout * 1000)}"
        try:
            if not connection.info.get(OWNED):
                driver.execute(waiting)
                if not _poll(driver, "PRAGMA journal_mode = WAL", self._lock_timeout):
                    raise self._busy()
                driver.executescript(
                    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; "
                    f"PRAGMA journal_size_limit = {LARGEST_IDLE_LOG}"
                )
                driver.create_function(ROW_TEST, 2, row_holds, deterministic=True)
                connection.info[OWNED] = True
            if mode == "read":
                driver.execute("BEGIN")
                return
            driver.execute("PRAGMA busy_timeout = 0")
            try:
                if not self._wait(mode, partial(_poll, driver, "BEGIN IMMEDIATE"), OVERDUE_POLL_SECONDS):
                    raise self._busy()
            finally:
                driver.execute(waiting)
        except sqlite3.Error as error:
            raise exc.DBAPIError(None, None, error) from error

    def aside(self, enterprise: int, action: Callable[[Transaction], None]) -> Future[None]:
        return self._asides.add(enterprise, action)

    def _write_asides(self, asides: Sequence[Aside], mode: Mode) -> bool:
        try:
            self.prepare()
            with self._transaction(mode) as connection:
                for enterprise, action, _ in asides:
                    transaction = SqlTransaction(connection, self._statements, enterprise)
                    with transaction.in_flight:
                        action(transaction)
        except _BusyError:
            return False
        return True

    def _writes(self, stop: threading.Event) -> Iterator[int | None]:
        # The number moves whenever another connection commits, and reading it takes microseconds.
        with closing(sqlite3.connect(f"{self._path.as_uri()}?mode=rw", uri=True)) as connection:
            seen = None
            while not stop.is_set():
                if (version := connection.execute("PRAGMA data_version").fetchone()) != seen:
                    seen = version
                    yield None
                stop.wait(WATCH_SECONDS)

    def joined(self, connection: object) -> ProjectStore:
        raise InvalidError(
            "`using` joins a PostgreSQL transaction, and this store is SQLite.",
            "Use `with todo.transaction():` to make several calls atomic.",
        )

    def _stored_revision(self, connection: Connection) -> str | None:
        if not connection.exec_driver_sql(
            f"SELECT 1 FROM sqlite_master WHERE name = '{VERSION_TABLE}'"
        ).scalar():
            return None
        return connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()

    def _before_migrating(self, connection: Connection, revision: str | None) -> None:
        if revision is None:
            return
        self._copy_to(self._path.with_name(f"{self._path.name}.{revision}.backup"))

    def _copy_to(self, path: Path) -> None:
        try:
            _create_private(path)
            with closing(sqlite3.connect(self._path)) as source, closing(sqlite3.connect(path)) as target:
                source.backup(target)
        except (OSError, sqlite3.Error) as error:
            if _is_full(error, path):
                raise UnavailableError(f"The disk is too full for a copy at {path}.", FULL_HINT) from error
            raise self._unusable(error) from error

    def damage(self) -> list[str]:
        self.prepare()
        with self._transaction("read") as connection:
            # Only a query makes FTS5 notice what other connections wrote. The check would call that damage.
            connection.exec_driver_sql("SELECT rowid FROM search WHERE search MATCH 'x'").all()
            found = connection.exec_driver_sql("PRAGMA integrity_check").scalars().all()
        return [f"{self._path} is damaged: {each}" for each in found if each != "ok"]

    def _after_migrating(self, connection: Connection) -> None:
        write_statistics(connection)

    def _busy(self) -> _BusyError:
        return _BusyError(
            f"Another writer has kept {self._path} locked for {self._lock_timeout:g} seconds.",
            LOCKED_HINT,
        )

    def _unusable(self, cause: BaseException | str) -> UnavailableError:
        if _is_full(cause, self._path):
            return UnavailableError(f"The store at {self._path} cannot grow: the disk is full.", FULL_HINT)
        state, hint = TROUBLES.get(_code_of(cause), OTHER_TROUBLE)
        return UnavailableError(f"The store at {self._path} {state}: {cause}", hint)

    def _explain(self, error: exc.SQLAlchemyError) -> TodoEngineError:
        cause = getattr(error, "orig", error)
        if _code_of(cause) in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            self._distrust_connections()
        return self._busy() if _is_busy(cause) else self._unusable(cause)

    def close(self) -> None:
        self._asides.close()
        super().close()
