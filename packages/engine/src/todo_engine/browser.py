"""`engine.browser`: signing people in, for a host that serves pages."""

from todo_engine.client import Todo
from todo_engine.domain.errors import ForbiddenError, InvalidError
from todo_engine.domain.query import equal
from todo_engine.domain.sessions import Session
from todo_engine.runtime import sign_in
from todo_engine.runtime.handshake import Greeting
from todo_engine.runtime.keys import key_hash
from todo_engine.runtime.path import OperationPath
from todo_engine.runtime.services import Services
from todo_engine.runtime.sessions import LiveSession
from todo_engine.runtime.sign_in import Membership


class BrowserSignIn:
    """A token is a signed JWT whose claims name the member, the enterprise and the allowed projects.

    Every call is held to those claims and to the member's rights at that moment.
    """

    def __init__(self, services: Services) -> None:
        self._services = services

    def memberships(self, github_id: int) -> tuple[Membership, ...]:
        """Where the person with this GitHub id is an approved member. The host has checked who it is."""
        return sign_in.memberships(self._services, github_id)

    def sign_in(self, membership: Membership) -> str:
        """A token for one of those memberships."""
        return sign_in.sign_in(self._services, membership)

    def one_time_code(self, member: str = "me", *, scope: str | None = None, actor: str | None = None) -> str:
        """A code that `redeem` takes once, within an hour. This is for whoever can open the database."""
        session = LiveSession(self._services, Greeting(actor=actor, scope=scope))
        with session.working(self._services.store, write=True) as work:
            person = work.member(member)
            if not work.identity.may_act_as(person):
                raise ForbiddenError(
                    "Only an admin can make a sign-in link for someone else.", "Ask an admin."
                )
            if not sign_in.may_sign_in(person):
                raise InvalidError(
                    f"{person.name} is not an approved person.", "Approve it with member_approve."
                )
            return sign_in.store_code(work.ledger.store, self._services, person)

    def redeem(self, code: str) -> str:
        """A token, in exchange for a one-time code."""
        return sign_in.redeem(self._services, code)

    def signed_in(self, token: str) -> Todo:
        """The token's session. After an enterprise's first token, this itself reads nothing."""
        return Todo(OperationPath(self._services, self._session(token), self._services.store))

    def refresh(self, token: str) -> str:
        """A new token for the same session, with the projects that the member has now."""
        session = self._session(token)
        assert session.context_key is not None
        with session.working(self._services.store) as work:
            member = work.identity.actor
            return sign_in.issue_token(
                self._services, work.ledger.enterprise, work.roster, member, session.context_key
            )

    def csrf_token(self, token: str) -> str:
        """What a page sends back to show that it is the session's own. `refresh` does not change it."""
        return key_hash(f"csrf:{sign_in.read_token(self._services, token).context_key}")

    def sign_out(self, token: str) -> None:
        """Ends the session, for every copy of its tokens."""
        with self._session(token).working(self._services.store, write=True) as work:
            work.ledger.store.delete(Session, equal("key_hash", work.session.key_hash))

    def _session(self, token: str) -> LiveSession:
        return LiveSession.signed_in(self._services, sign_in.read_token(self._services, token))
