"""The one path: validate, authorise, open a transaction, run, journal, commit."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from attrs import evolve, frozen

from todo_engine.domain.errors import ForbiddenError, NotFoundError, TodoEngineError, UnauthorizedError
from todo_engine.domain.members import Identity
from todo_engine.domain.records import new_uuid
from todo_engine.domain.values import Role, grants
from todo_engine.runtime.definition import CALL_OPTIONS, Operation, perform
from todo_engine.runtime.handshake import NoEnterpriseError
from todo_engine.runtime.ledger import Ledger, Stamp
from todo_engine.runtime.receipts import once
from todo_engine.runtime.roster import Roster
from todo_engine.runtime.services import Services
from todo_engine.runtime.sessions import LiveSession
from todo_engine.runtime.work import Work
from todo_engine.store.interface import ProjectStore

logger = logging.getLogger("todo_engine")

# The batches that are open in this thread or task, by store and enterprise. Any call to that enterprise
# joins in: on its own, a write would wait for a lock that its own thread holds.
_batches: ContextVar[Mapping[tuple[ProjectStore, int], tuple[ProjectStore, str]]] = ContextVar("batches")


class _FolderProjectNeededError(Exception):
    """The call uses a scope whose project has yet to be made."""


@frozen
class OperationPath:
    services: Services
    session: LiveSession
    store: ProjectStore
    # Given to calls that name none.
    correlation_id: str | None = None

    def run(self, operation: Operation, arguments: Mapping[str, Any]) -> Any:
        values = operation.fields.read(arguments, operation.name)
        try:
            if operation.direct_only:
                return self._run_direct(operation, values)
            return self._run_in_enterprise(operation, values)
        except (NotFoundError, ForbiddenError, UnauthorizedError) as error:
            # What is hidden looks the same as what is missing, so every such refusal is logged.
            logger.warning(
                "Refused %s (%s) in %s: %s", operation.name, error.code, self.session, error.message
            )
            raise

    def _run_in_enterprise(self, operation: Operation, values: dict[str, Any]) -> Any:
        session = self.session
        if session.enterprise is None:
            self._open(values.get("scope") or values.get("scope_slug"))
        try:
            return self._attempt(operation, values)
        except _FolderProjectNeededError:
            session.make_folder_project(
                self._current(session.open())[0], values.get("correlation_id") or new_uuid()
            )
            return self._attempt(operation, values)

    def _open(self, scope: str | None) -> None:
        try:
            self.session.open()
        except NoEnterpriseError:
            if scope is None:
                raise
            self.session.open(scope)

    def _current(self, enterprise: int) -> tuple[ProjectStore, str | None]:
        return _batches.get({}).get((self.store, enterprise), (self.store, self.correlation_id))

    def _attempt(self, operation: Operation, values: Mapping[str, Any]) -> Any:
        session, enterprise = self.session, self.session.open()
        store, correlation_id = self._current(enterprise)
        is_write = operation.is_write(values)
        arguments = {name: value for name, value in values.items() if name not in CALL_OPTIONS}
        admitted = False
        try:
            with (store.write if is_write else store.read)(enterprise) as transaction:
                ledger = Ledger(transaction, self.services.now())
                roster = Roster(ledger, self.services.rosters)
                state, identity = session.check(ledger, roster)
                admitted = True
                _require_role(
                    identity, operation, "viewer" if operation.writes_if and not is_write else operation.role
                )
                work = Work(
                    ledger,
                    roster,
                    identity,
                    state,
                    lease=self.services.lease,
                    scope=values.get("scope"),
                    before_using_scope=_ask_for_project if session.folder else None,
                )
                if is_write:
                    correlation_id = values.get("correlation_id") or correlation_id or new_uuid()
                    ledger.stamp = Stamp(*identity.pair, state.uuid, correlation_id)
                if is_write and (key := values.get("idempotency_key")):
                    named = arguments | {"scope": values.get("scope")}
                    result = once(work, operation, key, named, lambda: perform(operation, work, arguments))
                else:
                    result = perform(operation, work, arguments)
                if is_write:
                    ledger.finish()
            session.has_leases |= work.took_lease
            if work.moved_to is not None:
                session.move(work.moved_to)
            return result
        finally:
            if admitted:
                session.note_call()

    def _run_direct(self, operation: Operation, values: Mapping[str, Any]) -> Any:
        """Whoever can open the database is trusted, but a member's role still applies."""
        session = self.session
        if session.enterprise is None and not (session.greeting.actor or self.services.settings.actor):
            with suppress(TodoEngineError):
                session.open(found=False)
        elif session.enterprise is None:
            with suppress(NoEnterpriseError):
                session.open(found=False)
        if session.enterprise is not None:
            with self._current(session.enterprise)[0].read(session.enterprise) as transaction:
                ledger = Ledger(transaction, self.services.now())
                _, identity = session.check(ledger, Roster(ledger, self.services.rosters))
            _require_role(identity, operation, operation.role)
        return perform(operation, self, values)

    @contextmanager
    def batch(self) -> Iterator["OperationPath"]:
        enterprise = self.session.open()
        store, correlation_id = self._current(enterprise)
        # Made first, so that rolling back cannot take the session's scope away.
        self.session.make_folder_project(store, new_uuid())
        with store.batch(enterprise) as joined:
            correlation_id = correlation_id or new_uuid()
            token = _batches.set({**_batches.get({}), (self.store, enterprise): (joined, correlation_id)})
            try:
                yield evolve(self, store=joined, correlation_id=correlation_id)
            finally:
                _batches.reset(token)


def _ask_for_project() -> None:
    raise _FolderProjectNeededError


def _require_role(identity: Identity, operation: Operation, needed: Role) -> None:
    if not grants(identity.role, needed):
        raise ForbiddenError(
            f"{operation.name} needs the {needed} role, and {identity.label} has the {identity.role} role.",
            "Ask an admin to do it, or to change the role with member_update.",
        )
