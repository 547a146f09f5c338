"""`ProjectStore` on PostgreSQL."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache

from sqlalchemy import URL, Connection, Engine, create_engine, exc, func, select

from todo_engine.domain.errors import ConflictError, InvalidError, TodoEngineError, UnavailableError
from todo_engine.store.interface import ProjectStore, Transaction
from todo_engine.store.migrations import VERSION_TABLE
from todo_engine.store.postgres.statements import SCHEMA, PostgresStatements
from todo_engine.store.sql.store import OWNED, Mode, SqlStore
from todo_engine.store.sql.transaction import SqlTransaction

CONNECT_TIMEOUT_SECONDS = 5
EXCLUSIVE_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'todo_eng')})"
LOCK_NOT_AVAILABLE = "55P03"
NO_TRANSACTION = "25P01"
RETRYABLE = ("40001", "40P01")

_shared_statements = cache(PostgresStatements)


def create_postgres_engine(url: URL, *, lock_timeout_seconds: float) -> Engine:
    defaults = {
        "connect_timeout": CONNECT_TIMEOUT_SECONDS,
        "application_name": "todo-engine",
        "client_encoding": "utf8",
    }
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        isolation_level="AUTOCOMMIT",
        connect_args={name: value for name, value in defaults.items() if name not in url.query},
        pool_timeout=lock_timeout_seconds,
        pool_use_lifo=True,
        use_native_hstore=False,
        hide_parameters=True,
        execution_options={OWNED: True},
    )


class PostgresStore(SqlStore):
    embedded = False

    def __init__(self, engine: Engine, *, migrate: bool = True, lock_timeout_seconds: float = 30) -> None:
        super().__init__(
            engine, _shared_statements(), migrate=migrate, lock_timeout_seconds=lock_timeout_seconds
        )
        self._timeout_setting = f"{max(1, round(lock_timeout_seconds * 1000))}ms"
        # Only settings local to the transaction, which a connection pooler cannot hand to someone else.
        timeout = f"SET LOCAL lock_timeout = '{self._timeout_setting}'"
        write = f"BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE; {timeout}"
        durable = (
            f"{write}; SELECT set_config('synchronous_commit', 'on', true) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        self._openings: dict[Mode, str] = {
            "read": f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {timeout}",
            "aside": write,
            "write": durable,
            "exclusive": f"{durable}; {EXCLUSIVE_LOCK}",
        }

    def _begin(self, connection: Connection, mode: Mode) -> None:
        connection.exec_driver_sql(self._openings[mode])

    @contextmanager
    def _savepoint(self, connection: Connection, mode: Mode) -> Iterator[Connection]:
        with super()._savepoint(connection, mode):
            if mode == "exclusive":
                connection.exec_driver_sql(EXCLUSIVE_LOCK)
            yield connection

    def _lock(self, connection: Connection, transaction: SqlTransaction) -> None:
        if self._outer is None:
            transaction.lock()
            return
        # The caller's transaction may have no lock timeout. Ours holds for this one wait.
        theirs = connection.scalar(select(func.current_setting("lock_timeout")))
        connection.execute(select(func.set_config("lock_timeout", self._timeout_setting, True)))
        transaction.lock()
        connection.execute(select(func.set_config("lock_timeout", theirs, True)))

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

    def _explain(self, error: exc.SQLAlchemyError) -> TodoEngineError:
        cause = getattr(error, "orig", error)
        state = getattr(cause, "sqlstate", None)
        if state == LOCK_NOT_AVAILABLE:
            return UnavailableError(
                f"Another transaction has kept the enterprise locked for {self._lock_timeout:g} seconds.",
                "Nothing was written. Try again, or end the transaction that was left open.",
            )
        if state in RETRYABLE:
            return ConflictError("Your transaction collided with another.", "Roll it back and run it again.")
        if state == NO_TRANSACTION:
            return InvalidError("The connection is in autocommit mode.", "Give `using` one in a transaction.")
        url = self._engine.url
        where = f"{url.host or url.query.get('host', 'localhost')}:{url.port or 5432}/{url.database or ''}"
        return UnavailableError(
            f"PostgreSQL at {where} is not available: {str(cause).strip().partition(chr(10))[0]}",
            "Check the server and TODO_ENGINE_DATABASE_URL, then try again. "
            "With an idempotency_key, repeating a write is safe.",
        )
