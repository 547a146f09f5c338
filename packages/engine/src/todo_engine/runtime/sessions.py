"""A session's life: its key, its check on every call, its scope and the renewal of its claims."""

import logging
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path

from attrs import evolve

from todo_engine.domain.errors import TodoEngineError, UnauthorizedError
from todo_engine.domain.items import Item
from todo_engine.domain.members import Identity
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.records import new_uuid
from todo_engine.domain.sessions import SESSION_IDLE_LIMIT, Session
from todo_engine.runtime.enrolment import project_for_folder
from todo_engine.runtime.handshake import Greeting, Opening, focused, not_approved, open_session
from todo_engine.runtime.ledger import Ledger, Stamp
from todo_engine.runtime.roster import Roster
from todo_engine.runtime.services import Services
from todo_engine.runtime.work import Focus, Work
from todo_engine.store.interface import ProjectStore, Transaction

# Activity is noted at most this often, or twenty times a lease if that is more often.
NOTING_INTERVAL = timedelta(minutes=1)
UNATTENDED_LEASES = 8

logger = logging.getLogger("todo_engine")


def key_hash(context_key: str) -> str:
    return sha256(context_key.encode(errors="replace")).hexdigest()


def bad_key() -> UnauthorizedError:
    return UnauthorizedError(
        "The context_key is not valid, or has expired.",
        "Connect again, and use the key that the handshake gives.",
    )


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
        self._opening = threading.Lock()

    def __str__(self) -> str:
        if self.enterprise is None:
            return "no session"
        return f"session {self._state.uuid} of member {self._state.actor} in enterprise {self.enterprise}"

    @classmethod
    def resumed(cls, services: Services, context_key: str) -> "LiveSession":
        hashed, live = key_hash(context_key), cls(services, Greeting())
        unsaved = services.unsaved_sessions.get(hashed)
        with services.store.directory() as directory:
            owners = [unsaved[0]] if unsaved else directory.owners(Session, equal("key_hash", hashed))
        if not owners:
            raise bad_key()
        live.enterprise = owners[0]
        # It may have taken leases in another process.
        live.context_key, live.has_leases = context_key, True
        live.verify()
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
        self.context_key = f"tec_{secrets.token_urlsafe(24)}"
        self._save(evolve(self._state, key_hash=key_hash(self.context_key)), is_new=True)

    @contextmanager
    def working(
        self, store: ProjectStore, *, write: bool = False, correlation_id: str | None = None
    ) -> Iterator[Work]:
        """A transaction in which the key and the members have been checked."""
        services, enterprise = self._services, self.open()
        hashed = self.context_key and key_hash(self.context_key)
        # Looked at before the snapshot is taken, as it may reach the store just after.
        unsaved = services.unsaved_sessions.get(hashed) if hashed else None
        with (store.write if write else store.read)(enterprise) as transaction:
            ledger = Ledger(transaction, services.now())
            roster = Roster(ledger, services.rosters)
            if hashed:
                stored = unsaved[1] if unsaved else ledger.first(Session, equal("key_hash", hashed))
                if stored is None or stored.seen_at + SESSION_IDLE_LIMIT < ledger.now:
                    raise bad_key()
                self._state = stored
            session = self._state
            person = None if session.acting_for is None else roster.member(session.acting_for)
            identity = Identity(roster.member(session.actor), person)
            for member in identity.members:
                if not member.approved:
                    raise not_approved(member.name, ledger.enterprise.slug, is_agent=member.kind == "agent")
            if write:
                ledger.stamp = Stamp(*identity.pair, session.uuid, correlation_id or new_uuid())
            yield Work(ledger, roster, identity, session, lease=services.lease)
            if write:
                ledger.finish()

    def verify(self) -> None:
        with self.working(self._services.store):
            pass

    def move(self, focus: Focus) -> None:
        self._save(focused(self._state, focus))
        self.folder = None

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
            self._services.store.aside(enterprise, store_it).add_done_callback(forget)
        except TodoEngineError:
            forget()
            raise

    def note_call(self, store: ProjectStore) -> None:
        """A call keeps the session from expiring, and renews the leases that it took."""
        self.last_call = now = self._services.now()
        noted_at = max(self._noted_at or self._state.seen_at, self._state.seen_at)
        due = now - noted_at >= min(NOTING_INTERVAL, self._services.lease / 20)
        if due and (self.context_key or self.has_leases):
            self._noted_at = now
            # Inside an app's transaction, a second connection could be one more than its pool has.
            self._renew(self._services.store if store.embedded else store, now, seen=True)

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

        try:
            store.aside(self.open(), renew)
        except TodoEngineError as error:
            # The call itself has been answered, and the next one tries again.
            logger.warning("Could not renew the session's claims: %s", error.message)
