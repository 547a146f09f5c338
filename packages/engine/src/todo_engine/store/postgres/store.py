"""`ProjectStore` on PostgreSQL."""

import os
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, select

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import ConflictError, InvalidError, TodoEngineError, UnavailableError
from todo_engine.store.interface import WRITERS_AT_THE_LOCK, ProjectStore, Transaction
from todo_engine.store.migrations import VERSION_TABLE
from todo_engine.store.postgres.notifications import NOTIFY, is_behind_pooler, listen
from todo_engine.store.postgres.silence import Gate, WatchedConnection, is_silence
from todo_engine.store.postgres.statements import PostgresStatements
from todo_engine.store.postgres.statistics import SAME_PLAN_FOR_ALL, statistics_settings
from todo_engine.store.postgres.text_search import SCHEMA, SHORT_PENDING_LIST
from todo_engine.store.sql.compiled import OWNED
from todo_engine.store.sql.patience import Patience
from todo_engine.store.sql.store import FULL_HINT, LOCKED_HINT, Mode, SqlStore, savepoint
from todo_engine.store.sql.transaction import SqlTransaction
from todo_engine.store.sql.turns import Turns

CONNECT_TIMEOUT_SECONDS = 5
EXCLUSIVE_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'todo_eng')})"
LOCK_NOT_AVAILABLE, READ_ONLY = "55P03", "25006"
UNFIT_TRANSACTION = {
    "25P01": "The connection is in autocommit mode.",
    "25P02": "Your transaction has already failed.",
    READ_ONLY: "Your transaction is read-only.",
}
HINTS = {
    READ_ONLY: "Nothing was written. The server is a standby, or default_transaction_read_only is on.",
    "53100": FULL_HINT,
}
# A process that freezes or vanishes in a write would keep its enterprise locked for hours. The server ends a
# write that has sent nothing for ten lock timeouts, and at least this long.
LEAST_ABANDONED_SECONDS = 300
RETRYABLE = ("40001", "40P01")
PLANNING = (
    # Every statement has an index. A plan that scans a small table would be kept as the table grows.
    "SET LOCAL enable_seqscan = off; "
    # Plans cannot tell a small tenant from a large one, and these two take longer than most statements.
    "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0; "
    # With less, the matches of a common word among a million rows are all read again to check them.
    f"SET LOCAL work_mem = '16MB'; {SAME_PLAN_FOR_ALL}"
)
SMALL_MAGNITUDE = 6
# The caller waits for this ANALYZE, and plans need the tables' sizes more than their details.
SMALL_SAMPLE = "SET LOCAL default_statistics_target = 20"
OUTGROWN_TABLES = f"""
    SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
    WHERE relnamespace = '{SCHEMA}'::regnamespace AND relkind = 'r' AND pg_has_role(relowner, 'USAGE')
        AND pg_relation_size(oid) > 1.5 * relpages * current_setting('block_size')::int
"""

_shared_statements = cache(PostgresStatements)


def create_postgres_engine(url: URL, *, lock_timeout_seconds: float) -> Engine:
    defaults = {
        "connect_timeout": CONNECT_TIMEOUT_SECONDS,
        "application_name": "todo-engine",
        "client_encoding": "utf8",
    }
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        connect_args={name: value for name, value in defaults.items() if name not in url.query},
        pool_timeout=lock_timeout_seconds,
        pool_use_lifo=True,
        use_native_hstore=False,
        hide_parameters=True,
        execution_options={OWNED: True},
    )
    event.listen(engine, "do_connect", _watched_connection)
    event.listen(engine, "connect", _suit_the_pooler)
    return engine


def _watched_connection(_dialect: object, _record: object, _: object, options: dict[str, Any]) -> Any:
    return WatchedConnection.open(options)


def _suit_the_pooler(connection: psycopg.Connection, _: object) -> None:
    # Behind one, the next transaction may run on a server connection that lacks our prepared statements.
    # Otherwise a statement is prepared on its second use, as planning it takes longer than running it.
    connection.prepare_threshold = None if is_behind_pooler(connection) else 1


def _milliseconds(seconds: float) -> str:
    return f"{max(1, round(seconds * 1000))}ms"


def _state_of(error: exc.SQLAlchemyError) -> str:
    return getattr(getattr(error, "orig", None), "sqlstate", None) or ""


class _Writers(NamedTuple):
    """Those of one enterprise in this process."""

    queue: Turns
    patience: Patience


class PostgresStore(SqlStore):
    embedded = False

    def __init__(self, engine: Engine, *, migrate: bool = True, lock_timeout_seconds: float = 30) -> None:
        super().__init__(
            engine, _shared_statements(), migrate=migrate, lock_timeout_seconds=lock_timeout_seconds
        )
        self._magnitudes: dict[int, int] = {}
        abandoned = _milliseconds(max(10 * lock_timeout_seconds, LEAST_ABANDONED_SECONDS))
        # Only settings local to the transaction, which a connection pooler cannot hand to someone else.
        local = f"SET LOCAL lock_timeout = '{_milliseconds(lock_timeout_seconds)}'; {PLANNING}"
        # Not READ WRITE, which would override an owner who has made the database read-only.
        write = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; {local}; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{abandoned}'"
        )
        durable = (
            f"{write}; {SHORT_PENDING_LIST}; SELECT set_config('synchronous_commit', 'on', true) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        self._openings: dict[Mode, str] = {
            "read": f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {local}",
            "aside": write,
            "write": durable,
            "exclusive": f"{durable}; {EXCLUSIVE_LOCK}",
        }

    def _start_process(self) -> None:
        super()._start_process()
        self._writers: dict[int, _Writers] = {}
        self._gate = Gate()

    def _writers_of(self, enterprise: int) -> _Writers:
        return self._writers.get(enterprise) or self._writers.setdefault(
            enterprise, _Writers(Turns(WRITERS_AT_THE_LOCK), Patience(self._lock_timeout))
        )

    def _begun(self, mode: Mode) -> Connection:
        with self._gate.attempt():
            return super()._begun(mode)

    def _begin(self, connection: Connection, mode: Mode) -> None:
        connection.exec_driver_sql(self._openings[mode])

    @contextmanager
    def _savepoint(self, connection: Connection, mode: Mode) -> Iterator[Connection]:
        with super()._savepoint(connection, mode):
            if mode == "exclusive":
                connection.exec_driver_sql(EXCLUSIVE_LOCK)
            yield connection

    def _writes(self, stop: Event) -> Iterator[int | None]:
        return listen(self._engine, stop)

    def _lock(self, connection: Connection, transaction: SqlTransaction) -> None:
        patience = self._writers_of(transaction.tenant).patience
        if not patience.wait(partial(self._try_lock, connection, transaction)):
            raise self._locked()
        # Inside a longer transaction, it may have held the lock all along.
        if self._outer is None:
            patience.got_the_lock()

    def _try_lock(self, connection: Connection, transaction: SqlTransaction, seconds: float) -> bool:
        try:
            if seconds < self._lock_timeout:
                # A longer try may follow, so this one's failure must not end the transaction.
                with savepoint(connection):
                    self._lock_within(seconds, connection, transaction)
            elif self._outer is None:
                transaction.lock()
            else:
                self._lock_within(seconds, connection, transaction)
        except exc.DBAPIError as error:
            if _state_of(error) != LOCK_NOT_AVAILABLE:
                raise
            return False
        return True

    def _lock_within(self, seconds: float, connection: Connection, transaction: SqlTransaction) -> None:
        connection.exec_driver_sql(SHORT_PENDING_LIST)
        # The caller's transaction may have no lock timeout. Ours holds for this one wait.
        theirs = connection.scalar(select(func.current_setting("lock_timeout")))
        connection.execute(select(func.set_config("lock_timeout", _milliseconds(seconds), True)))
        transaction.lock()
        connection.execute(select(func.set_config("lock_timeout", theirs, True)))

    @contextmanager
    def _bound(self, enterprise: int, mode: Mode) -> Iterator[Transaction]:
        with self._turn(enterprise, mode), super()._bound(enterprise, mode) as transaction:
            yield transaction
            # Also after an aside: a session's new scope changes what its subscriptions show.
            if mode != "read":
                assert isinstance(transaction, SqlTransaction)
                transaction.send(NOTIFY, [{"enterprise": str(enterprise)}])
        if mode == "write" and self._outer is None:
            self._note_size(transaction.enterprise)

    @contextmanager
    def batch(self, enterprise: int) -> Iterator[ProjectStore]:
        with self._turn(enterprise, "write"), super().batch(enterprise) as store:
            yield store
            with store.read(enterprise) as transaction:
                grown = transaction.enterprise
        if self._outer is None:
            self._note_size(grown)

    @contextmanager
    def found(self, enterprise: EnterpriseRecord) -> Iterator[tuple[Transaction, bool]]:
        with super().found(enterprise) as (transaction, is_first):
            yield transaction, is_first
            restored = transaction.enterprise
        if self._outer is None:
            self._note_size(restored)

    @contextmanager
    def _turn(self, enterprise: int, mode: Mode) -> Iterator[None]:
        if mode != "write" or self._outer is not None:
            yield
            return
        queue, patience = self._writers_of(enterprise)
        if not patience.wait(queue.take):
            raise self._locked()
        try:
            yield
        finally:
            queue.give_back()

    def _locked(self) -> UnavailableError:
        return UnavailableError(
            f"Another transaction has kept the enterprise locked for {self._lock_timeout:g} seconds.",
            LOCKED_HINT,
        )

    def _note_size(self, enterprise: EnterpriseRecord) -> None:
        """Refresh the planner's statistics on tables that have doubled since they were taken.

        Autovacuum comes once a minute. Until then, plans made for an empty table would scan a full one.
        """
        magnitude = enterprise.last_pk.bit_length()
        if magnitude > self._magnitudes.get(enterprise.pk, SMALL_MAGNITUDE):
            self._magnitudes[enterprise.pk] = magnitude
            # The write has been committed, and must not be reported as failed.
            with suppress(UnavailableError), self._transaction("aside") as connection:
                if tables := connection.exec_driver_sql(OUTGROWN_TABLES).scalar():
                    connection.exec_driver_sql(f"{SMALL_SAMPLE}; ANALYZE (SKIP_LOCKED) {tables}")

    def _after_migrating(self, connection: Connection) -> None:
        # A table cannot be altered while rows that a migration changed await their foreign keys' check.
        connection.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE")
        for statement in statistics_settings(self._statements.tables):
            connection.exec_driver_sql(statement)

    def aside(self, enterprise: int, action: Callable[[Transaction], None]) -> Future[None]:
        with self._bound(enterprise, "aside") as transaction:
            action(transaction)
        done: Future[None] = Future()
        done.set_result(None)
        return done

    def joined(self, connection: object) -> ProjectStore:
        # An ORM session, which is what `AsyncSession.run_sync` passes, gives its connection on request.
        if not isinstance(connection, Connection) and hasattr(connection, "get_bind"):
            connection = connection.connection()  # type: ignore[attr-defined]
        if not isinstance(connection, Connection) or connection.dialect.name != "postgresql":
            raise InvalidError(
                "`using` takes a SQLAlchemy Connection or Session on PostgreSQL.",
                "From async code, call it inside `run_sync`.",
            )
        self.prepare()
        return self._within(connection)

    def _stored_revision(self, connection: Connection) -> str | None:
        # Reads the catalog as a table: `to_regclass` can miss one that was made while we waited.
        exists = f"SELECT 1 FROM pg_tables WHERE schemaname = '{SCHEMA}' AND tablename = '{VERSION_TABLE}'"
        if not connection.exec_driver_sql(exists).scalar():
            return None
        return connection.exec_driver_sql(f"SELECT version_num FROM {SCHEMA}.{VERSION_TABLE}").scalar()

    def _before_migrating(self, connection: Connection, revision: str | None) -> None:
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise UnavailableError(
                f"The database's encoding is {encoding}, which cannot hold every text.",
                "Create one with `createdb --encoding UTF8 --template template0 NAME`.",
            )
        # IF NOT EXISTS would still need the right to create schemas, which the role may lack.
        if not connection.exec_driver_sql(f"SELECT 1 FROM pg_namespace WHERE nspname = '{SCHEMA}'").scalar():
            connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")

    def _copy_to(self, path: Path) -> None:
        url = self._engine.url
        # The password goes by the environment, as anyone on the machine can read a command line.
        target = URL.create("postgresql", url.username, None, url.host, url.port, url.database, url.query)
        secret = str(url.password or "") or url.query.get("password")
        address = target.difference_update_query(["password"]).render_as_string()
        command = [
            "pg_dump",
            "--format=custom",
            f"--schema={SCHEMA}",
            "--no-owner",
            "--no-password",
            f"--file={path}",
            f"--dbname={address}",
        ]
        hint = "It needs a pg_dump as new as the server. `todo-engine export` needs none."
        try:
            environment = os.environ | ({"PGPASSWORD": str(secret)} if secret else {})
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
        except OSError as error:
            raise UnavailableError(f"pg_dump cannot be run: {error.strerror}.", hint) from None
        if done.returncode:
            raise UnavailableError(f"pg_dump failed: {done.stderr.strip()}", hint)

    def _explain(self, error: exc.SQLAlchemyError) -> TodoEngineError:
        state = _state_of(error)
        if state == LOCK_NOT_AVAILABLE:
            return self._locked()
        if state in RETRYABLE:
            return ConflictError("Your transaction collided with another.", "Roll it back and run it again.")
        if state in UNFIT_TRANSACTION and self._outer is not None:
            return InvalidError(
                UNFIT_TRANSACTION[state], "Give `using` a connection in a sound, writable transaction."
            )
        if state == READ_ONLY:
            self._distrust_connections()
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        trouble = "does not answer." if is_silence(error) else f"is not available: {cause}"
        url = self._engine.url
        where = f"{url.host or url.query.get('host', 'localhost')}:{url.port or 5432}/{url.database or ''}"
        return UnavailableError(
            f"PostgreSQL at {where} {trouble}",
            HINTS.get(state)
            or "Check the server and TODO_ENGINE_DATABASE_URL, then try again. "
            "With an idempotency_key, repeating a write is safe.",
        )
