"""`Todo`: one session's handle on every operation."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
lazy import asyncio

from attrs import evolve

from todo_engine.catalog import find_operation
from todo_engine.domain.errors import TodoEngineError
from todo_engine.operations.api_keys import ApiKeys
from todo_engine.operations.changes import Changes
from todo_engine.operations.comments import Comments
from todo_engine.operations.documents import Documents
from todo_engine.operations.enterprises import Enterprises
from todo_engine.operations.links import Links
from todo_engine.operations.members import Members
from todo_engine.operations.milestones import Milestones
from todo_engine.operations.plans import Plans
from todo_engine.operations.projects import Projects
from todo_engine.operations.releases import Releases
from todo_engine.operations.scopes import Scopes
from todo_engine.operations.sprints import Sprints
from todo_engine.operations.tasks import Tasks
from todo_engine.operations.transfers import Transfers
from todo_engine.operations.work_items import WorkItems
from todo_engine.runtime.path import OperationPath
lazy from todo_engine.resources.completion import Completions
lazy from todo_engine.resources.reading import read_resource
lazy from todo_engine.resources.subscriptions import Subscriptions

RENEWALS_PER_LEASE = 4


class Todo:
    """What `TodoEngine.connect` returns. Threads may share it."""

    def __init__(self, path: OperationPath) -> None:
        self._path = path
        self.task = Tasks(path)
        self.work_item = WorkItems(path)
        self.comment = Comments(path)
        self.link = Links(path)
        self.change = Changes(path)
        self.scope = Scopes(path)
        self.plan = Plans(path)
        self.sprint = Sprints(path)
        self.milestone = Milestones(path)
        self.release = Releases(path)
        self.document = Documents(path)
        self.project = Projects(path)
        self.member = Members(path)
        self.api_key = ApiKeys(path)
        self.transfer = Transfers(path)
        self.enterprise = Enterprises(path)

    @property
    def context_key(self) -> str | None:
        """The key of a session that `TodoEngine.handshake` opened."""
        return self._path.session.context_key

    def call(self, name: str, arguments: Mapping[str, Any] | None = None) -> Any:
        """Run an operation by its name in the catalog, such as `task_create`."""
        return self._path.run(find_operation(name), arguments or {})

    def read(self, uri: str) -> Any:
        """The JSON value of a resource, such as `work-item://WEB-42`."""
        return read_resource(self._path, uri)

    def suggest(self, uri: str, argument: str, start: str = "") -> tuple[str, ...]:
        """Up to 100 values for an argument of a resource's URI or template, given how one starts."""
        return Completions(self._path).complete(uri=uri, argument=argument, value=start)

    def subscriptions(self) -> Subscriptions:
        """An empty set of resources to watch."""
        return Subscriptions(self._path)

    def verify(self) -> None:
        """Raise `UnauthorizedError` unless the session is still valid and its members approved."""
        self._path.session.verify()

    async def run_async[**P, T](self, operation: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Await an operation, on a worker thread: `await todo.run_async(todo.task.create, title="x")`."""
        return await asyncio.to_thread(operation, *args, **kwargs)

    @contextmanager
    def transaction(self) -> Iterator[Todo]:
        """Make the calls in the block one write: all of them last, or none.

        They share a correlation id. The enterprise's other writers wait until the block ends.
        """
        with self._path.batch() as path:
            yield Todo(path)

    def using(self, connection: object) -> Todo:
        """This session inside your own PostgreSQL transaction, with a savepoint for each operation.

        `connection` is a SQLAlchemy `Connection` or `Session`. Your commit makes the writes last.
        """
        return Todo(evolve(self._path, store=self._path.store.joined(connection)))

    @contextmanager
    def keeping_claims(self) -> Iterator[None]:
        """Renew this session's leases from a thread, for up to eight leases after its last call."""
        stopped, interval = threading.Event(), self._path.services.settings.lease_seconds / RENEWALS_PER_LEASE

        def renew() -> None:
            while not stopped.wait(interval):
                # A revoked session renews nothing, and a database that is away is tried again.
                with suppress(TodoEngineError):
                    self._path.session.keep_leases()

        thread = threading.Thread(target=renew, name="todo-engine-leases", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopped.set()
            thread.join()
