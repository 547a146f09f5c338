"""The one path: validate, authorise, open a transaction, run, journal, commit."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

from attrs import define, evolve, frozen

from todo_engine.domain.errors import ForbiddenError, NotFoundError, TodoEngineError, UnauthorizedError
from todo_engine.domain.members import Identity
from todo_engine.domain.records import new_uuid
from todo_engine.domain.values import Role, grants
from todo_engine.runtime.definition import CALL_OPTIONS, Operation, perform
from todo_engine.runtime.handshake import NoEnterpriseError, identities_named
from todo_engine.runtime.receipts import once
from todo_engine.runtime.services import Services
from todo_engine.runtime.sessions import LiveSession
from todo_engine.runtime.work import ScopePendingError
from todo_engine.store.interface import ProjectStore

logger = logging.getLogger("todo_engine")


@define(eq=False)
class _Batch:
    base: ProjectStore
    enterprise: int
    store: ProjectStore
    correlation_id: str
    is_open: bool = True


# The batches of this thread or task. Any call to a batch's enterprise joins in: on its own, a write would
# wait for a lock that its own thread holds. One is marked as over, and not taken out, because its block
# may end in another context, and tasks started in it keep a copy.
_batches: ContextVar[tuple[_Batch, ...]] = ContextVar("batches", default=())


@frozen
class OperationPath:
    services: Services
    session: LiveSession
    store: ProjectStore
    # Given to calls that name none.
    correlation_id: str | None = None
    # The engine looks for changes by itself. That is no call of the session's, and renews nothing.
    in_background: bool = False

    def run(self, operation: Operation, arguments: Mapping[str, Any]) -> Any:
        values = operation.fields.read(arguments, operation.name)
        try:
            if operation.direct_only:
                self.check_direct_access(operation.name)
                return perform(operation, self, values)
            return self._run_in_enterprise(operation, values)
        except (NotFoundError, ForbiddenError, UnauthorizedError) as error:
            # What is hidden looks the same as what is missing, so every such refusal is logged.
            level = logging.DEBUG if self.in_background else logging.WARNING
            details = operation.name, error.code, self.session, error.message
            extra = {"correlation_id": values.get("correlation_id")}
            logger.log(level, "Refused %s (%s) in %s: %s", *details, extra=extra)
            raise

    def _run_in_enterprise(self, operation: Operation, values: dict[str, Any]) -> Any:
        try:
            enterprise = self.session.open()
        except NoEnterpriseError:
            if (scope := values.get("scope") or values.get("scope_slug")) is None:
                raise
            enterprise = self.session.open(scope)
        store, correlation_id = self._current(enterprise)
        correlation_id = values.get("correlation_id") or correlation_id
        try:
            return self._attempt(operation, values, store, correlation_id)
        except ScopePendingError:
            self.session.make_folder_project(store)
            return self._attempt(operation, values, store, correlation_id)

    def _current(self, enterprise: int) -> tuple[ProjectStore, str | None]:
        if self.in_background:
            return self.services.store, None
        for batch in reversed(_batches.get()):
            if batch.is_open and batch.base is self.store and batch.enterprise == enterprise:
                return batch.store, batch.correlation_id
        return self.store, self.correlation_id

    def _attempt(
        self, operation: Operation, values: Mapping[str, Any], store: ProjectStore, correlation_id: str | None
    ) -> Any:
        session, is_write, work = self.session, operation.is_write(values), None
        arguments = {name: value for name, value in values.items() if name not in CALL_OPTIONS}
        scope_pending = session.folder is not None
        try:
            with session.working(store, write=is_write, correlation_id=correlation_id) as work:
                is_peek = operation.writes and not is_write
                _require_role(work.identity, operation, "viewer" if is_peek else operation.role)
                work.scope_pending = scope_pending
                if (scope := values.get("scope")) is not None:
                    work.focus = work.focus_named(scope)
                run = partial(perform, operation, work, arguments)
                key = values.get("idempotency_key") if is_write else None
                result = once(work, operation, key, arguments | {"scope": scope}, run) if key else run()
            session.has_leases |= work.took_lease
            if work.moved_to is not None:
                session.move(work.moved_to)
            return result
        finally:
            if work is not None and not self.in_background:
                session.note_call(store)

    def check_direct_access(self, deed: str) -> None:
        """Whoever can open the database is trusted, but a member's role still applies."""
        session = self.session
        if session.greeting.is_remote:
            session.verify()
            raise ForbiddenError(
                f"{deed} needs direct access to the database.",
                "Run it on the server, with its command line.",
            )
        with suppress(TodoEngineError):
            session.open(found=False)
        if session.enterprise is not None:
            with session.working(self._current(session.enterprise)[0]) as work:
                identities = [work.identity]
        else:
            name = session.greeting.actor or self.services.settings.actor
            identities = identities_named(self.services, name) if name else []
        if identities and not any(each.is_full_admin for each in identities):
            raise ForbiddenError(
                f"{deed} needs the admin role on every project, which {identities[0].label} lacks.",
                "Ask such an admin to do it.",
            )

    @contextmanager
    def batch(self) -> Iterator[OperationPath]:
        enterprise = self.session.open()
        store, correlation_id = self._current(enterprise)
        # Made first, so that rolling back cannot take the session's scope away.
        self.session.make_folder_project(store)
        with store.batch(enterprise) as joined:
            batch = _Batch(self.store, enterprise, joined, correlation_id or new_uuid())
            _batches.set((*(each for each in _batches.get() if each.is_open), batch))
            try:
                yield evolve(self, store=joined, correlation_id=batch.correlation_id)
            finally:
                batch.is_open = False


def _require_role(identity: Identity, operation: Operation, needed: Role) -> None:
    if grants(identity.role, needed):
        return
    if identity.key and identity.key.read_only:
        raise ForbiddenError(
            f"{operation.name} needs the {needed} role, and this API key is read-only.",
            f"Use a key that is not read-only, of a member with the {needed} role.",
        )
    raise ForbiddenError(
        f"{operation.name} needs the {needed} role, and {identity.label} has the {identity.role} role.",
        "Ask an admin to do it, or to change the role with member_update.",
    )
