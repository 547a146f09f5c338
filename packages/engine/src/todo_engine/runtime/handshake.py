"""Opening a session: which enterprise, which member, and which scope."""

import shlex
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from attrs import define, evolve, frozen

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import (
    ConflictError,
    InvalidError,
    NotFoundError,
    UnauthorizedError,
    UnavailableError,
    quoted,
)
from todo_engine.domain.members import NAME_SPACE, Identity, MemberRecord, Refusal, name_key
from todo_engine.domain.projects import FOLDER_SPACE, ProjectRecord
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.records import Alias, new_uuid
from todo_engine.domain.sessions import SESSION_IDLE_LIMIT, Session
from todo_engine.runtime.enrolment import folder_name, found_enterprise
from todo_engine.runtime.folder import Pin
from todo_engine.runtime.keys import KnownKey, bad_api_key
from todo_engine.runtime.ledger import Ledger, Stamp
from todo_engine.runtime.roster import Roster
from todo_engine.runtime.services import Services
from todo_engine.runtime.settings import os_user
from todo_engine.runtime.sign_in import Claims
from todo_engine.runtime.work import Focus, Work
from todo_engine.store.interface import Transaction

NOT_APPROVED = "Unauthorized. Agent not approved for Enterprise"
FIRST_ENTERPRISE = "local"
MOST_REFUSALS = 1_000
START_HINT = "Run `todo-engine init --enterprise SLUG --project KEY`, or call enterprise_create."


@frozen(kw_only=True)
class Greeting:
    """What a caller says of itself. Whatever it leaves out has a default."""

    actor: str | None = None
    acting_for: str | None = None
    scope: str | None = None
    # The actor is the name that a protocol client gave, so it acts for the local person whatever it is.
    from_client: bool = False
    # It has come over HTTP, so nothing about this process and its folder says who or where it is.
    key: KnownKey | None = None
    claims: Claims | None = None

    @property
    def is_remote(self) -> bool:
        return self.key is not None or self.claims is not None


@frozen
class Opening:
    enterprise: int
    session: Session
    # The repository whose project is the scope, to be made when a call first needs it.
    folder: Path | None


class NoEnterpriseError(InvalidError):
    """Nothing says which enterprise is meant, and there is not exactly one."""


@define
class _UnknownClientError(Exception):
    enterprise: int
    name: str
    refusal: UnauthorizedError


def open_session(services: Services, greeting: Greeting, *, found: bool = True) -> Opening:
    """`found` lets a new embedded store get its first enterprise."""
    try:
        return (
            _open_remote(services, greeting, greeting.key)
            if greeting.key
            else _open_local(services, greeting, found=found)
        )
    except _UnknownClientError as error:
        refusal = Refusal(name=error.name, day=services.now().date())
        with suppress(UnavailableError):
            services.store.aside(error.enterprise, lambda transaction: _note_refusal(transaction, refusal))
        raise error.refusal from None


def _note_refusal(transaction: Transaction, refusal: Refusal) -> None:
    transaction.delete(Refusal, Compare("day", "<", refusal.day - SESSION_IDLE_LIMIT))
    if transaction.count(Refusal, most=MOST_REFUSALS) < MOST_REFUSALS:
        transaction.accumulate([refusal])


def _open_local(services: Services, greeting: Greeting, *, found: bool) -> Opening:
    scope = greeting.scope or services.settings.scope
    folder = None if scope else services.folder
    pin = folder.pin() if folder else None
    repository = folder.repository if folder and not pin and services.store.embedded else None
    enterprise = _enterprise(services, scope, pin, repository, found=found)
    with services.store.read(enterprise) as transaction:
        ledger = Ledger(transaction, services.now())
        roster = Roster(ledger, services.rosters)
        identity = _identity(services, roster, greeting, ledger.enterprise)
        actor, acting_for = identity.pair
        now = ledger.now
        session = Session(uuid=new_uuid(), actor=actor, acting_for=acting_for, created_at=now, seen_at=now)
        work = Work(ledger, roster, identity, session, lease=services.lease)
        focus = work.focus_named(scope) if scope else _pinned(work, pin) if pin else Focus()
        if repository and (own := roster.alias(FOLDER_SPACE, folder_name(repository))) is not None:
            focus, repository = Focus(roster.projects[own] if identity.sees(own) else None), None
        may_make_project = identity.role != "viewer" and identity.projects is None
        return Opening(enterprise, focused(session, focus), repository if may_make_project else None)


def _open_remote(services: Services, greeting: Greeting, key: KnownKey) -> Opening:
    with services.store.read(key.enterprise) as transaction:
        ledger = Ledger(transaction, services.now())
        roster = Roster(ledger, services.rosters)
        session = session_of_key(key, ledger.now)
        identity = identity_of(session, ledger, roster)
        if greeting.actor is not None:
            client = _approved(roster, greeting.actor, ledger.enterprise, from_client=True)
            person = None if client.pk == key.member else key.member
            session = evolve(session, uuid=new_uuid(), actor=client.pk, acting_for=person)
            identity = identity_of(session, ledger, roster)
        work = Work(ledger, roster, identity, session, lease=services.lease)
        focus = work.focus_named(greeting.scope) if greeting.scope else work.only_project()
        return Opening(key.enterprise, focused(session, focus), None)


def session_of_key(key: KnownKey, now: datetime) -> Session:
    """The calls that come with an API key alone count as one session, so they renew each other's claims."""
    return Session(
        uuid=key.uuid, actor=key.member, acting_for=None, api_key=key.pk, created_at=now, seen_at=now
    )


def identity_of(session: Session, ledger: Ledger, roster: Roster, claims: Claims | None = None) -> Identity:
    """Who a session is now, if its key still works and its members are still approved."""
    key = None if session.api_key is None else roster.api_key(session.api_key)
    if key and not key.works_at(ledger.now):
        raise bad_api_key()
    person = None if session.acting_for is None else roster.member(session.acting_for)
    reach = key.projects if key else None
    if claims and claims.projects is not None:
        reach = tuple(project.pk for project in map(roster.project_named, claims.projects) if project)
    identity = Identity(roster.member(session.actor), person, key, reach)
    for member in identity.members:
        if not member.approved or member.kind == "team":
            raise not_approved(member.name, ledger.enterprise.slug, is_agent=member.kind == "agent")
    return identity


def focused(session: Session, focus: Focus) -> Session:
    return evolve(
        session,
        project=focus.project.uuid if focus.project else None,
        item=focus.item.uuid if focus.item else None,
    )


def _pinned(work: Work, pin: Pin) -> Focus:
    if pin.project_id is None:
        return work.focus_named(pin.scope)
    # The id outlasts a new slug, so the enterprise's name in the file is not read.
    focus = work.focus_named(pin.scope.strip().rstrip("/").rpartition("/")[2])
    if focus.project is None or focus.project.uuid != pin.project_id:
        raise InvalidError(
            f"The scope and the project_id in {pin.path} name different projects.",
            "Run `todo-engine init --project KEY` to write both again.",
        )
    return focus


def _enterprise(
    services: Services, scope: str | None, pin: Pin | None, repository: Path | None, *, found: bool
) -> int:
    head, slash, _ = (scope or (pin.scope if pin else "")).strip().partition("/")
    with services.store.directory() as directory:
        if pin and pin.project_id:
            if owners := directory.owners(ProjectRecord, equal("uuid", pin.project_id)):
                return owners[0]
            raise NotFoundError(
                f"{pin.path} names the project {quoted(pin.scope)}, which this store does not have.",
                "To use the team's store, set TODO_ENGINE_DATABASE_URL to it. To start a local project "
                "instead, run `todo-engine init --project KEY`, or name one in TODO_ENGINE_SCOPE.",
            )
        if repository:
            name = equal("name", folder_name(repository))
            if owners := directory.owners(Alias, equal("space", FOLDER_SPACE), name):
                return owners[0]
        if head and (named := directory.enterprises(equal("slug", head.lower()))):
            # A lone word in capitals is a project's key, even where an enterprise is spelt the same.
            if slash or head == head.lower() or len(directory.enterprises(limit=2)) == 1:
                return named[0].pk
        elif head and slash:
            raise NotFoundError(
                f"There is no enterprise {quoted(head)}.", "`todo-engine enterprise list` shows them."
            )
        some = directory.enterprises(limit=2)
    if len(some) == 1:
        return some[0].pk
    if some:
        raise NoEnterpriseError(
            "This store has several enterprises, and nothing says which one is meant.",
            "Set TODO_ENGINE_SCOPE to a scope such as acme/WEB, or run `todo-engine init --enterprise SLUG` "
            "in the project's folder. `todo-engine enterprise list` shows them.",
        )
    if head and head != FIRST_ENTERPRISE:
        raise NotFoundError(f"There is no scope {quoted(head)}: this store is empty.", START_HINT)
    if not (found and start_embedded_store(services)):
        raise NoEnterpriseError("This database has no enterprise yet.", START_HINT)
    return _enterprise(services, scope, pin, repository, found=False)


def start_embedded_store(services: Services) -> bool:
    """Give an empty personal store its first enterprise. False where the store is not one."""
    if not services.store.embedded or services.store.borrowed:
        return False
    # Several processes may start at once, and all but one find that the slug is taken.
    with suppress(ConflictError):
        found_enterprise(
            services.store,
            slug=FIRST_ENTERPRISE,
            name="Local",
            admin=os_user(),
            now=services.now(),
            stamp=lambda founder: Stamp(founder, None, new_uuid(), new_uuid()),
        )
    return True


def identities_named(services: Services, name: str) -> list[Identity]:
    """The member of that name in each enterprise that has one, up to the first full admin."""
    with services.store.directory() as directory:
        enterprises = directory.owners(Alias, equal("space", NAME_SPACE), equal("name", name_key(name)))
    found: list[Identity] = []
    for enterprise in enterprises:
        with services.store.read(enterprise) as transaction:
            member = Roster(Ledger(transaction, services.now()), services.rosters).member_named(name)
        found += [Identity(member)] if member else []
        if found and found[-1].is_full_admin:
            break
    return found


def local_person(services: Services, greeting: Greeting) -> str:
    """The name of the person behind a caller that has no session."""
    name = (
        greeting.acting_for or (None if greeting.from_client else greeting.actor) or services.settings.actor
    )
    if name is None and services.store.borrowed:
        raise InvalidError(
            "An app that brings its own database engine must say who is acting.",
            "Pass `actor` to connect, with a member's name.",
        )
    return name or os_user()


def _identity(
    services: Services, roster: Roster, greeting: Greeting, enterprise: EnterpriseRecord
) -> Identity:
    actor_name = greeting.actor or local_person(services, evolve(greeting, acting_for=None))
    actor = _approved(roster, actor_name, enterprise, from_client=greeting.from_client)
    person_name = greeting.acting_for
    if person_name is None and (actor.kind == "agent" or greeting.from_client):
        if greeting.actor and services.settings.actor:
            person_name = services.settings.actor
        elif not services.store.borrowed and roster.member_named(os_user()):
            person_name = os_user()
    person = _approved(roster, person_name, enterprise, from_client=False) if person_name else None
    return Identity(actor, None if person is None or person.pk == actor.pk else person)


def _approved(roster: Roster, name: str, enterprise: EnterpriseRecord, *, from_client: bool) -> MemberRecord:
    member = roster.member_named(name)
    if member is not None and member.approved and member.kind != "team":
        return member
    refusal = not_approved(
        name, enterprise.slug, is_agent=from_client or (member is not None and member.kind == "agent")
    )
    raise _UnknownClientError(enterprise.pk, name, refusal) if from_client else refusal


def not_approved(name: str, slug: str, *, is_agent: bool) -> UnauthorizedError:
    # The name comes from the client, and the hint is meant to be pasted into a shell.
    command = f"todo-engine member approve --scope {slug} -- {shlex.quote(name)}"
    if not name.startswith("-"):
        command = f"todo-engine member approve {shlex.quote(name)} --scope {slug}"
    if is_agent:
        return UnauthorizedError(NOT_APPROVED, f"An admin can approve it with: {command}")
    return UnauthorizedError(
        NOT_APPROVED,
        f"{quoted(name)} is not an approved member of {slug!r}. If you are one under another name, set "
        "TODO_ENGINE_ACTOR to it. An admin adds a person with "
        f"`todo-engine member create`, and approves an agent or a known member with: {command}",
    )
