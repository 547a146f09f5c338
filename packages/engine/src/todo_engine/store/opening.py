"""From a URL to a store. Each database's code is imported only when it is used."""

from sqlalchemy import Engine, exc, make_url

from todo_engine.domain.errors import InvalidError
from todo_engine.store.interface import ProjectStore
lazy from todo_engine.store.postgres.store import PostgresStore, create_postgres_engine
lazy from todo_engine.store.sqlite.store import SqliteStore, create_sqlite_engine

URL_HINT = "Use postgresql://user:password@host/database or sqlite:///path/to/todo.db."


def create_database(url: str, *, lock_timeout_seconds: float) -> Engine:
    try:
        parsed = make_url(url)
    except exc.ArgumentError, ValueError:
        # The URL may hold a password, so it is not repeated.
        raise InvalidError("The database URL cannot be read.", URL_HINT) from None
    backend = parsed.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return create_postgres_engine(parsed, lock_timeout_seconds=lock_timeout_seconds)
    if backend == "sqlite":
        return create_sqlite_engine(parsed)
    raise InvalidError(f"todo-engine has no store for {backend!r}.", URL_HINT)


def open_store(database: Engine, *, migrate: bool, lock_timeout_seconds: float) -> ProjectStore:
    if not isinstance(database, Engine) or database.dialect.is_async:
        raise InvalidError(
            "todo-engine needs a URL or a synchronous SQLAlchemy Engine.",
            "An async app gives it the URL, or `create_engine(url)`, and can still join its own "
            "transactions with `todo.using`.",
        )
    if database.dialect.name == "postgresql":
        return PostgresStore(database, migrate=migrate, lock_timeout_seconds=lock_timeout_seconds)
    if database.dialect.name == "sqlite":
        return SqliteStore(database, migrate=migrate, lock_timeout_seconds=lock_timeout_seconds)
    raise InvalidError(f"todo-engine has no store for {database.dialect.name!r}.", URL_HINT)
