"""The part of `ProjectStore` that is the same on every SQL database."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Literal, Self

from attrs import evolve
from sqlalchemy import Connection, Engine, exc, func, select

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import ConflictError, InvalidError, TodoEngineError, UnavailableError
from todo_engine.domain.query import equal
from todo_engine.store import migrations
from todo_engine.store.interface import Directory, ProjectStore, Transaction
from todo_engine.store.sql.compiled import OWNED
from todo_engine.store.sql.forking import guard_across_fork
from todo_engine.store.sql.signals import Signals
from todo_engine.store.sql.statements import Statements
from todo_engine.store.sql.transaction import SqlDirectory, SqlTransaction

# "aside" writes outside the enterprise's lock; "overdue" is one that SQLite had to put off, and that waits
# its turn; "exclusive" also shuts out other exclusive ones.
Mode = Literal["read", "write", "aside", "overdue", "exclusive"]
DATABASE_FAILURES = (exc.DBAPIError, exc.TimeoutError, exc.PendingRollbackError)
LOCKED_HINT = "Nothing was written. Try again: an import may be running, or a transaction was left open."
FULL_HINT = "Free some space on that disk, then try again."


@contextmanager
def savepoint(connection: Connection) -> Iterator[None]:
    connection.exec_driver_sql("SAVEPOINT todo_engine")
    try:
        yield
    except BaseException:
        with suppress(exc.SQLAlchemyError):
            connection.exec_driver_sql("ROLLBACK TO SAVEPOINT todo_engine")
            connection.exec_driver_sql("RELEASE SAVEPOINT todo_engine")
        raise
    connection.exec_driver_sql("RELEASE SAVEPOINT todo_engine")


class SqlStore(ProjectStore):
    def __init__(
        self, engine: Engine, statements: Statements, *, migrate: bool, lock_timeout_seconds: float
    ) -> None:
        self.borrowed = not engine.get_execution_options().get(OWNED)
        self._engine = engine
        self._statements = statements
        self._migrate = migrate
        self._lock_timeout = lock_timeout_seconds
        self._prepared = False
        # The connection of a batch or of the caller's transaction, and its guard against other threads.
        self._outer: Connection | None = None
        self._outer_turn = threading.RLock()
        self._start_process()
        guard_across_fork(self)

    def _start_process(self) -> None:
        """Make the locks and threads, which belong to one process."""
        self._signals = Signals(self._writes)
        self._connections_are_stale = threading.Event()

    def before_fork(self) -> None:
        """Let go of what a child must not inherit."""

    def after_fork_in_child(self) -> None:
        # The parent goes on using these connections, so the child forgets them without closing them.
        self._engine.dispose(close=False)
        self._start_process()

    @abstractmethod
    def _begin(self, connection: Connection, mode: Mode) -> None: ...

    @abstractmethod
    def _writes(self, stop: threading.Event) -> Iterator[int | None]:
        """The source of `Signals`."""

    @abstractmethod
    def _explain(self, error: exc.SQLAlchemyError) -> TodoEngineError: ...

    def _failure(self, error: exc.SQLAlchemyError) -> TodoEngineError:
        if isinstance(error, exc.TimeoutError):
            return UnavailableError(
                "Every connection of the pool is in use, and none came free in time.",
                "Nothing was written. Try again, or end the transactions that hold the connections.",
            )
        return self._explain(error)

    def _distrust_connections(self) -> None:
        """A connection that found the database read-only or damaged stays so after that is mended."""
        if not self.borrowed:
            self._engine.dispose()
            # Reads may open more of them before then, so the next write starts afresh too.
            self._connections_are_stale.set()

    @abstractmethod
    def _stored_revision(self, connection: Connection) -> str | None: ...

    def _before_migrating(self, connection: Connection, revision: str | None) -> None:
        """What the database needs before its tables are created or changed."""

    def _after_migrating(self, connection: Connection) -> None:
        """What its planner should know of the new tables."""

    def _lock(self, connection: Connection, transaction: SqlTransaction) -> None:
        transaction.lock()

    def read(self, enterprise: int) -> AbstractContextManager[Transaction]:
        return self._bound(enterprise, "read")

    def write(self, enterprise: int) -> AbstractContextManager[Transaction]:
        return self._bound(enterprise, "write")

    @contextmanager
    def _bound(self, enterprise: int, mode: Mode) -> Iterator[Transaction]:
        self.prepare()
        with self._transaction(mode) as connection:
            transaction = SqlTransaction(
                connection, self._statements, enterprise, is_shared=self._outer is not None
            )
            if mode == "write":
                self._lock(connection, transaction)
            with transaction.in_flight:
                yield transaction

    def listening(self, enterprise: int, wake: Callable[[], None]) -> AbstractContextManager[None]:
        return self._signals.listening(enterprise, wake)

    @contextmanager
    def directory(self) -> Iterator[Directory]:
        self.prepare()
        with self._transaction("read") as connection:
            yield SqlDirectory(connection, self._statements)

    @contextmanager
    def found(self, enterprise: EnterpriseRecord) -> Iterator[tuple[Transaction, bool]]:
        self.prepare()
        with self._transaction("exclusive") as connection:
            if SqlDirectory(connection, self._statements).enterprises(equal("slug", enterprise.slug)):
                raise ConflictError(
                    f"The enterprise {enterprise.slug!r} already exists.", "Choose another slug."
                )
            table = self._statements.tables[enterprise.KIND]
            pk = (connection.scalar(select(func.max(table.c.pk))) or 0) + 1
            connection.execute(table.insert(), vars(evolve(enterprise, pk=pk)))
            transaction = SqlTransaction(connection, self._statements, pk)
            with transaction.in_flight:
                yield transaction, pk == 1

    @contextmanager
    def batch(self, enterprise: int) -> Iterator[ProjectStore]:
        self.prepare()
        # What the block itself raises is the caller's own, even if it comes from some database.
        with self._transaction("write", explain_block=False) as connection:
            with self._explaining():
                self._lock(connection, SqlTransaction(connection, self._statements, enterprise))
            yield self._within(connection)

    def _within(self, connection: Connection) -> Self:
        store = copy(self)
        store._outer, store._outer_turn = connection, threading.RLock()
        return store

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except DATABASE_FAILURES as error:
            raise self._failure(error) from error

    @contextmanager
    def _transaction(self, mode: Mode, *, explain_block: bool = True) -> Iterator[Connection]:
        from_block = None
        try:
            with (
                self._top_level(mode) if self._outer is None else self._savepoint(self._outer, mode) as opened
            ):
                try:
                    yield opened
                except DATABASE_FAILURES as error:
                    from_block = error
                    raise
        except DATABASE_FAILURES as error:
            if error is from_block and not explain_block:
                raise
            raise self._failure(error) from error

    @contextmanager
    def _top_level(self, mode: Mode) -> Iterator[Connection]:
        with self._connect(mode) as connection:
            try:
                yield connection
            except BaseException:
                # ROLLBACK makes psycopg forget its prepared statements, and a read has nothing to undo.
                with suppress(exc.SQLAlchemyError):
                    connection.exec_driver_sql("COMMIT" if mode == "read" else "ROLLBACK")
                raise
            connection.exec_driver_sql("COMMIT")

    def _connect(self, mode: Mode) -> Connection:
        if mode != "read" and self._connections_are_stale.is_set():
            self._connections_are_stale.clear()
            self._engine.dispose()
        try:
            return self._begun(mode)
        except exc.DBAPIError as error:
            # A pooled connection dies when the server restarts. Nothing has been done on it yet.
            if not error.connection_invalidated:
                raise
        return self._begun(mode)

    def _begun(self, mode: Mode) -> Connection:
        connection = self._engine.connect()
        try:
            # The store begins and ends transactions itself, to say exactly which kind it needs.
            if self.borrowed:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            self._begin(connection, mode)
        except BaseException:
            connection.close()
            raise
        return connection

    @contextmanager
    def _savepoint(self, connection: Connection, mode: Mode) -> Iterator[Connection]:
        with self._outer_turn:
            if connection.closed:
                raise InvalidError("The transaction has ended.", "Make the call inside its `with` block.")
            with savepoint(connection):
                yield connection

    def prepare(self) -> None:
        if self._prepared:
            return
        with self._transaction("read") as connection:
            revision = self._known_revision(connection)
        if revision != migrations.HEAD:
            # Other hosts may still be running on a shared database, so a person picks the moment.
            if not self._migrate or (revision is not None and not self.embedded):
                state = f"has schema {revision}" if revision else "is not set up"
                raise UnavailableError(
                    f"The database {state}, and this version of todo-engine needs {migrations.HEAD}.",
                    "Run `todo-engine db upgrade`, or call `TodoEngine.upgrade()`.",
                )
            self.upgrade()
        self._prepared = True

    def upgrade(self) -> tuple[str | None, str]:
        with self._transaction("exclusive") as connection:
            revision = self._known_revision(connection)
            if revision != migrations.HEAD:
                self._before_migrating(connection, revision)
                migrations.bring_up(connection, self._statements, revision)
                self._after_migrating(connection)
        return revision, migrations.HEAD

    def _known_revision(self, connection: Connection) -> str | None:
        revision = self._stored_revision(connection)
        if revision is not None and revision not in migrations.REVISIONS:
            raise UnavailableError(
                f"The database has schema {revision}, which is newer than this version of todo-engine "
                f"knows ({migrations.HEAD}).",
                "Upgrade todo-engine.",
            )
        return revision

    def backup(self, path: Path) -> None:
        with self._transaction("read") as connection:
            if self._stored_revision(connection) is None:
                raise InvalidError(
                    "The database is empty, so there is nothing to back up.",
                    "Check TODO_ENGINE_DATABASE_URL.",
                )
        try:
            path.touch(mode=0o600, exist_ok=False)
        except OSError as error:
            raise InvalidError(
                f"The backup cannot be written to {path}: {error.strerror}.", "Name a new file."
            ) from None
        try:
            self._copy_to(path)
        except BaseException:
            path.unlink()
            raise

    @abstractmethod
    def _copy_to(self, path: Path) -> None:
        """Into a file that exists and is private."""

    def damage(self) -> list[str]:
        return []

    def close(self) -> None:
        self._signals.close()
        if not self.borrowed:
            self._engine.dispose()
