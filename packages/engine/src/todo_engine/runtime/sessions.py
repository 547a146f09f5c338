"""A session's life: its key, its check on every call, its scope and the renewal of its claims."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from attrs import evolve

from todo_engine.domain.api_keys import ApiKeyRecord
from todo_engine.domain.errors import TodoEngineError
from todo_engine.domain.items import Item
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.records import new_uuid
from todo_engine.domain.sessions import SESSION_IDLE_LIMIT, Session
from todo_engine.runtime.enrolment import project_for_folder
from todo_engine.runtime.handshake import (
    Greeting,
    Opening,
    focused,
    identity_of,
    open_session,
    session_of_key,
)
from todo_engine.runtime.keys import CONTEXT_KEY_PREFIX, KnownKey, bad_context_key, key_hash, new_key
from todo_engine.runtime.ledger import Ledger, Stamp
from todo_engine.runtime.roster import Roster
from todo_engine.runtime.services import Services
from todo_engine.runtime.sign_in import Claims, not_signed_in
from todo_engine.runtime.work import Focus, Work
from todo_engine.store.interface import ProjectStore, Transaction

# Activity is noted at most this often, or twenty times a lease if that is more often.
NOTING_INTERVAL = timedelta(minutes=1)
UNATTENDED_LEASES = 8
SHARING_SECONDS = 0.5

logger = logging.getLogger("todo_engine")


class _DryRunError(Exception):
    """Rolls back a call that has otherwise succeeded."""


class LiveSession:
    """A session as one process holds it. With a key, the store has the truth and this is a copy."""

    def __init__(self, services: Services, greeting: Greeting) -> None:
        self.greeting = greeting
        self.context_key: str | None = None
        self.enterprise: int | None = None
        self.folder: Path | None = None
        self.has_leases = False
        self.last_call = services.now()
        self._services = services
        self._state: Session
        self._noted_at: datetime | None = None
        self._has_no_scope_yet = False
        self._opening = threading.Lock()

    def __str__(self) -> str:
        if self.enterprise is None:
            return "no session"
        return f"session {self._state.uuid} of member {self._state.actor} in enterprise {self.enterprise}"

    @classmethod
    def resumed(cls, services: Services, context_key: str) -> LiveSession:
        hashed, live = key_hash(context_key), cls(services, Greeting())
        unsaved = services.unsaved_sessions.get(hashed)
        with services.store.directory() as directory:
            owners = [unsaved[0]] if unsaved else directory.owners(Session, equal("key_hash", hashed))
        if not owners:
            raise bad_context_key()
        live.enterprise = owners[0]
        # It may have taken leases in another process.
        live.context_key, live.has_leases = context_key, True
        live.verify()
        return live

    @classmethod
    def remote(cls, services: Services, key: KnownKey, context_key: str | None) -> LiveSession:
        """It reads nothing: each call checks the keys anyway."""
        live = cls(services, Greeting(key=key))
        live._adopt(Opening(key.enterprise, session_of_key(key, live.last_call), None))
        live.context_key, live.has_leases, live._has_no_scope_yet = context_key, True, context_key is None
        return live

    @classmethod
    def signed_in(cls, services: Services, claims: Claims) -> LiveSession:
        live = cls(services, Greeting(claims=claims))
        # Each call reads the real one from the store.
        unread = Session(uuid="", actor=0, acting_for=None, created_at=live.last_call, seen_at=live.last_call)
        live._adopt(Opening(claims.enterprise, unread, None))
        live.context_key = claims.context_key
        return live

    def open(self, scope: str | None = None, *, found: bool = True) -> int:
        """The enterprise, chosen now if it has not been. `scope` says which, where nothing else does."""
        with self._opening:
            if self.enterprise is None:
                slug = scope.partition("/")[0] if scope and "/" in scope else scope
                self._adopt(
                    open_session(
                        self._services, evolve(self.greeting, scope=self.greeting.scope or slug), found=found
                    )
                )
        assert self.enterprise is not None
        return self.enterprise

    def _adopt(self, opening: Opening) -> None:
        self._state, self.folder, self.enterprise = opening.session, opening.folder, opening.enterprise

    def issue_key(self) -> None:
        self.context_key = new_key(CONTEXT_KEY_PREFIX)
        self._save(evolve(self._state, key_hash=key_hash(self.context_key)), is_new=True)

    @contextmanager
    def working(
        self, store: ProjectStore, *, write: bool = False, correlation_id: str | None = None
    ) -> Iterator[Work]:
        """A transaction in which the key and the members have been checked."""
        services, enterprise = self._services, self.open()
        hashed = None if self.context_key is None else key_hash(self.context_key)
        # Looked at before the snapshot is taken, as it may reach the store just after.
        unsaved = services.unsaved_sessions.get(hashed) if hashed else None
        with suppress(_DryRunError), (store.write if write else store.read)(enterprise) as transaction:
            ledger = Ledger(transaction, services.now())
            roster = Roster(ledger, services.rosters)
            if hashed:
                stored = unsaved[1] if unsaved else ledger.first(Session, equal("key_hash", hashed))
                kind = "browser" if self.greeting.claims else "client"
                if stored is None or stored.kind != kind or stored.seen_at + SESSION_IDLE_LIMIT < ledger.now:
                    raise not_signed_in() if self.greeting.claims else bad_context_key()
                if (key := self.greeting.key) and (
                    stored.api_key != key.pk or (unsaved and unsaved[0] != enterprise)
                ):
                    raise bad_context_key()
                self._state = stored
            session = self._state
            identity = identity_of(session, ledger, roster, self.greeting.claims)
            if write:
                ledger.stamp = Stamp(*identity.pair, session.uuid, correlation_id or new_uuid())
            work = Work(ledger, roster, identity, session, lease=services.lease)
            work.has_no_scope_yet = self._has_no_scope_yet
            yield work
            if work.is_dry_run:
                raise _DryRunError
            if write:
                ledger.finish()

    def verify(self) -> None:
        with self.working(self._services.store):
            pass

    def move(self, focus: Focus) -> None:
        self._save(focused(self._state, focus))
        self.folder, self._has_no_scope_yet = None, False

    def make_folder_project(self, store: ProjectStore) -> None:
        folder = self.folder
        if folder is not None:
            with self.working(store, write=True) as work:
                pk = project_for_folder(work.ledger, work.roster, folder, work.member("me").pk)
                project = work.roster.projects[pk]
            self.move(Focus(project))

    def _save(self, session: Session, *, is_new: bool = False) -> None:
        self._state = session
        if not session.key_hash:
            return
        enterprise, unsaved = self.open(), self._services.unsaved_sessions
        entry = unsaved[session.key_hash] = (enterprise, session)

        def store_it(transaction: Transaction) -> None:
            if is_new:
                transaction.delete(Session, Compare("seen_at", "<", session.seen_at - SESSION_IDLE_LIMIT))
                transaction.insert([session])
            else:
                transaction.update([(session, {"project": session.project, "item": session.item})])

        def forget(_: object = None) -> None:
            if unsaved.get(session.key_hash) is entry:
                unsaved.pop(session.key_hash, None)

        try:
            saving = self._services.store.aside(enterprise, store_it)
        except TodoEngineError:
            forget()
            raise
        saving.add_done_callback(forget)
        if self.greeting.is_remote:
            # The next request may go to another process, which knows only what the store has.
            wait([saving], timeout=SHARING_SECONDS)

    def note_call(self, store: ProjectStore) -> None:
        """A call keeps the session from expiring, and renews the leases that it took."""
        self.last_call = now = self._services.now()
        interval, key = min(NOTING_INTERVAL, self._services.lease / 20), self.greeting.key
        key_is_due = key is not None and (key.noted_at is None or now - key.noted_at >= interval)
        if key and key_is_due:
            key.noted_at = now
            own = equal("pk", key.pk)
            self._aside(store, lambda each: each.update_unlocked(ApiKeyRecord, {"last_used_at": now}, own))
        noted_at = max(self._noted_at or self._state.seen_at, self._state.seen_at)
        due = key_is_due if key and not self.context_key else now - noted_at >= interval
        if due and (self.context_key or self.has_leases):
            self._noted_at = now
            self._renew(store, now, seen=True)

    def keep_leases(self) -> None:
        """Renew the leases between calls, while the last call is not too long ago."""
        now = self._services.now()
        if self.has_leases and now - self.last_call <= self._services.lease * (UNATTENDED_LEASES - 1):
            self.verify()
            self._renew(self._services.store, now, seen=False)

    def _renew(self, store: ProjectStore, now: datetime, *, seen: bool) -> None:
        session, until = self._state, now + self._services.lease

        def renew(transaction: Transaction) -> None:
            if seen and session.key_hash:
                transaction.update([(session, {"seen_at": now})])
            transaction.update_unlocked(
                Item,
                {"lease_until": until},
                equal("claim_session", session.uuid),
                Compare("lease_until", ">", now),
                Compare("lease_until", "<", until),
            )

        self._aside(store, renew)

    def _aside(self, store: ProjectStore, action: Callable[[Transaction], None]) -> None:
        try:
            # Inside an app's transaction, a second connection could be one more than its pool has.
            (self._services.store if store.embedded else store).aside(self.open(), action)
        except TodoEngineError as error:
            # The call itself has been answered, and the next one tries again.
            logger.warning("Could not note a session's activity: %s", error.message)
