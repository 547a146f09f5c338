"""People in a browser: who may sign in, one-time codes, and the signed token that says what they may see."""

from datetime import timedelta
from typing import Any

from attrs import frozen
lazy import jwt

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import UnauthorizedError
from todo_engine.domain.members import GITHUB_ID_SPACE, MemberRecord
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.records import Alias, as_uuid, new_uuid
from todo_engine.domain.sessions import SESSION_IDLE_LIMIT, Session
from todo_engine.runtime.keys import CONTEXT_KEY_PREFIX, key_hash, new_key
from todo_engine.runtime.ledger import Ledger
from todo_engine.runtime.roster import Roster
from todo_engine.runtime.services import Services
from todo_engine.store.interface import Transaction

CODE_LIFETIME = timedelta(hours=1)
TOKEN_LIFETIME = SESSION_IDLE_LIMIT
ALGORITHM = "HS256"
# A browser silently drops a cookie of over 4,096 bytes.
MOST_PROJECT_CLAIMS = 64


@frozen(kw_only=True)
class Membership:
    """An approved person in one enterprise."""

    enterprise: str
    enterprise_id: str
    enterprise_name: str
    member: str
    member_id: str


@frozen(kw_only=True)
class Claims:
    """What a token says, once its signature has been checked."""

    enterprise: int
    context_key: str
    # UUIDs. With None, the member's own projects are the only limit.
    projects: tuple[str, ...] | None


def not_signed_in() -> UnauthorizedError:
    return UnauthorizedError("You are not signed in, or your sign-in has ended.", "Sign in again.")


def may_sign_in(member: MemberRecord | None) -> bool:
    return member is not None and member.approved and member.kind == "person"


def memberships(services: Services, github_id: int) -> tuple[Membership, ...]:
    with services.store.directory() as directory:
        enterprises = directory.owners(Alias, equal("space", GITHUB_ID_SPACE), equal("name", str(github_id)))
    found = []
    for enterprise in enterprises:
        with services.store.read(enterprise) as transaction:
            roster, own = _roster(services, transaction), transaction.enterprise
            pk = roster.alias(GITHUB_ID_SPACE, str(github_id))
            if pk is not None and may_sign_in(member := roster.member(pk)):
                names = {"enterprise": own.slug, "enterprise_name": own.name, "member": member.name}
                found.append(Membership(**names, enterprise_id=own.uuid, member_id=member.uuid))
    return tuple(found)


def sign_in(services: Services, membership: Membership) -> str:
    store, enterprise, tokens = services.store, _enterprise(services, membership.enterprise_id)[0], []

    def open_session(transaction: Transaction) -> None:
        member = _roster(services, transaction).member_named(membership.member_id)
        tokens.append(_open(services, transaction, member))

    # It needs no lock. But an embedded store would put it off while it is busy, and the token must work now.
    if store.embedded:
        with store.write(enterprise) as transaction:
            open_session(transaction)
    else:
        store.aside(enterprise, open_session).result()
    return tokens[0]


def store_code(transaction: Transaction, services: Services, member: MemberRecord) -> str:
    return _store_session(transaction, services, member, "code")


def _with_code(code: str) -> tuple[Compare, Compare]:
    return equal("key_hash", key_hash(code)), equal("kind", "code")


def enterprise_of_code(services: Services, code: str) -> int | None:
    with services.store.directory() as directory:
        return next(iter(directory.owners(Session, *_with_code(code))), None)


def redeem(services: Services, code: str) -> str:
    """Under the write lock, so that of two who send one code only the first gets in."""
    if enterprise := enterprise_of_code(services, code):
        own = _with_code(code)
        with services.store.write(enterprise) as transaction:
            for session in transaction.find(
                Session, *own, Compare("created_at", ">", services.now() - CODE_LIFETIME)
            ):
                transaction.delete(Session, *own)
                return _open(services, transaction, _roster(services, transaction).member(session.actor))
    raise UnauthorizedError("This sign-in link has been used, or is over an hour old.", "Ask for a new one.")


def _open(services: Services, transaction: Transaction, member: MemberRecord | None) -> str:
    if member is None or not may_sign_in(member):
        raise not_signed_in()
    key = _store_session(transaction, services, member, "browser")
    return issue_token(services, transaction.enterprise, _roster(services, transaction), member, key)


def _store_session(transaction: Transaction, services: Services, member: MemberRecord, kind: Any) -> str:
    key, now = new_key(CONTEXT_KEY_PREFIX), services.now()
    times: dict[str, Any] = {"created_at": now, "seen_at": now}
    transaction.insert(
        [
            Session(
                uuid=new_uuid(), key_hash=key_hash(key), kind=kind, actor=member.pk, acting_for=None, **times
            )
        ]
    )
    return key


def issue_token(
    services: Services, enterprise: EnterpriseRecord, roster: Roster, member: MemberRecord, key: str
) -> str:
    projects = None
    if member.projects is not None and len(member.projects) <= MOST_PROJECT_CLAIMS:
        projects = [roster.projects[pk].uuid for pk in member.projects]
    claims = {
        "sub": member.uuid,
        "enterprise": enterprise.uuid,
        "projects": projects,
        "session": key,
        "exp": services.now() + TOKEN_LIFETIME,
    }
    return jwt.encode(claims, jwt.Key.load(enterprise.signing_secret, ALGORITHM), ALGORITHM)


def _named_enterprise(token: str) -> str:
    try:
        return str(jwt.decode(token, options={"verify_signature": False})["enterprise"])
    except jwt.PyJWTError, KeyError, ValueError:
        return ""


def claimed_enterprise(services: Services, token: str) -> int | None:
    """What an unchecked token names, if this process has met that enterprise."""
    known = services.signing_secrets.get(_named_enterprise(token))
    return known[0] if known else None


def read_token(services: Services, token: str) -> Claims:
    if not (name := _named_enterprise(token)):
        raise not_signed_in()
    enterprise, secret = _enterprise(services, name)
    try:
        # The engine's clock decides, as it does for everything else.
        claims = jwt.decode(
            token, jwt.Key.load(secret, ALGORITHM), [ALGORITHM], options={"verify_exp": False}
        )
    except jwt.PyJWTError, KeyError, ValueError:
        raise not_signed_in() from None
    if claims["exp"] <= services.now().timestamp():
        raise not_signed_in()
    projects = claims["projects"]
    return Claims(
        enterprise=enterprise,
        context_key=claims["session"],
        projects=None if projects is None else tuple(projects),
    )


def _enterprise(services: Services, name: str) -> tuple[int, str]:
    """Its pk and signing secret, neither of which ever changes."""
    uuid = as_uuid(name) or ""
    if uuid not in services.signing_secrets:
        with services.store.directory() as directory:
            found = directory.enterprises(equal("uuid", uuid))
        if not found:
            raise not_signed_in()
        services.signing_secrets[uuid] = found[0].pk, found[0].signing_secret
    return services.signing_secrets[uuid]


def _roster(services: Services, transaction: Transaction) -> Roster:
    return Roster(Ledger(transaction, services.now()), services.rosters)
