"""`TodoEngine`: an open store, from which sessions start."""

from contextlib import suppress
from pathlib import Path
from typing import Self

lazy from sqlalchemy import Engine

from todo_engine.browser import BrowserSignIn
from todo_engine.client import Todo
from todo_engine.domain.errors import TodoEngineError, UnauthorizedError
from todo_engine.domain.values import Name
from todo_engine.runtime.arguments import read_text, shape_of
from todo_engine.runtime.handshake import NOT_APPROVED, Greeting, NoEnterpriseError
from todo_engine.runtime.keys import KnownKey, bad_context_key, find_api_key
from todo_engine.runtime.path import OperationPath
from todo_engine.runtime.services import Clock, Services
from todo_engine.runtime.sessions import LiveSession
from todo_engine.runtime.settings import Settings
from todo_engine.runtime.write_threads import WriteThreads
from todo_engine.store.interface import ProjectStore
lazy from todo_engine.checking.doctor import Diagnosis, examine
lazy from todo_engine.container import EngineContainer


def _name(value: str | None, field: str) -> str | None:
    # An empty name is refused, not read as the default: that would be the OS user, often an admin.
    return None if value is None else str(shape_of(Name).read(value, field))


class TodoEngine:
    """Make one for the whole process, with `open` or from `EngineContainer`. Threads may share it."""

    def __init__(self, store: ProjectStore, settings: Settings, clock: Clock) -> None:
        self._services = Services(store, settings, clock)
        self.browser = BrowserSignIn(self._services)

    @classmethod
    def open(cls, database: str | Engine | None = None, *, migrate: bool = True) -> TodoEngine:
        """Open a URL or your SQLAlchemy engine; by default TODO_ENGINE_DATABASE_URL, or the embedded store.

        With `migrate=False` the schema is left alone until you call `upgrade`.
        """
        container = EngineContainer(config={"migrate": migrate})
        if isinstance(database, str):
            container.config.database_url.from_value(database)
        elif database is not None:
            container.database.override(database)
        engine = container.engine()
        if migrate:
            try:
                engine._services.store.prepare()
            except BaseException:
                engine.close()
                raise
        return engine

    def connect(
        self, *, scope: str | None = None, actor: str | None = None, acting_for: str | None = None
    ) -> Todo:
        """Start a session that lives in this process. It writes nothing, so each web request can have one.

        `actor` is a member's name or id, by default the OS user. An agent acts for the OS user,
        or for `acting_for`.
        """
        greeting = Greeting(
            actor=_name(actor, "actor"),
            acting_for=_name(acting_for, "acting_for"),
            scope=_name(scope, "scope"),
        )
        session = LiveSession(self._services, greeting)
        # Otherwise the first call opens it, as that may be the one that creates the enterprise.
        if scope is not None:
            session.open()
        elif actor is not None:
            with suppress(NoEnterpriseError):
                session.open()
        return self._handle(session)

    def handshake(self, client: str | None, *, scope: str | None = None, api_key: str | None = None) -> Todo:
        """Start a stored session, with a `context_key`, for a protocol client under the name it gave.

        A host that serves HTTP always passes `api_key`. The client then acts for that key's member.
        """
        key = None if api_key is None else self._known_key(api_key)
        try:
            name = _name(client or "", "The client's name")
        except TodoEngineError as error:
            raise UnauthorizedError(NOT_APPROVED, f"{error.message} Send one in clientInfo.") from None
        greeting = Greeting(actor=name, scope=_name(scope, "scope"), from_client=True, key=key)
        session = LiveSession(self._services, greeting)
        session.open()
        session.make_folder_project(self._services.store)
        session.issue_key()
        return self._handle(session)

    def resume(self, context_key: str) -> Todo:
        """The session that `handshake` opened under this key, in any process. HTTP uses `authenticate`."""
        return self._handle(LiveSession.resumed(self._services, read_text(context_key, "context_key")))

    def authenticate(self, api_key: str, context_key: str | None = None) -> Todo:
        """A remote caller: the API key's member, or the session that was opened with that API key.

        Every call checks both keys. After a key's first use, this itself reads nothing.
        """
        if not isinstance(context_key, str | None):
            raise bad_context_key()
        return self._handle(LiveSession.remote(self._services, self._known_key(api_key), context_key))

    def write_threads(self) -> WriteThreads:
        """Threads for an async server's writes, shared out so that a locked enterprise delays no other."""
        return WriteThreads(self._services)

    def _known_key(self, api_key: str) -> KnownKey:
        return find_api_key(self._services.store, self._services.api_keys, api_key)

    def ping(self) -> None:
        """Raise `UnavailableError` unless the database answers and its schema is current."""
        with self._services.store.directory() as directory:
            directory.enterprises(limit=1)

    @property
    def embedded(self) -> bool:
        """The store is the personal SQLite one."""
        return self._services.store.embedded

    def _handle(self, session: LiveSession) -> Todo:
        return Todo(OperationPath(self._services, session, self._services.store))

    def upgrade(self) -> tuple[str | None, str]:
        """Create or migrate the schema, and give its version before and after. Safe to run twice at once."""
        return self._services.store.upgrade()

    def backup(self, path: str | Path) -> None:
        """Copy the store to a new, private file while others go on writing. On PostgreSQL it runs pg_dump."""
        self._services.store.backup(Path(path))

    def doctor(self, *, repair: bool = False, enterprise: str | None = None) -> Diagnosis:
        """Check the flags, counters, search index and journal against a recomputation. Others may write.

        `repair` puts right what is derived, and never changes what someone wrote.
        """
        return examine(self._services.store, self._services.now().date(), repair=repair, only=enterprise)

    def close(self) -> None:
        """Close the connections. A SQLAlchemy engine that you passed in is left open."""
        self._services.closed = True
        self._services.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
