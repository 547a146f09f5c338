import jwt
import pytest

from tests.engine.transfers.test_exports import exported
from tests.support.acme import Acme
from todo_engine import ForbiddenError, InvalidError, NotFoundError, UnauthorizedError


def token_of(acme, member):
    return acme.engine.browser.redeem(acme.engine.browser.one_time_code(member, scope=acme.slug))


def test_a_github_id_resolves_to_approved_people_only(engine, acme, todo):
    github_id, other = hash(acme.slug) % 10**12, Acme.create(engine)
    todo.member.update(id="bob", github_id=github_id)
    other.connect().member.create(name="robert", github_id=github_id, approved=False)
    (membership,) = engine.browser.memberships(github_id)
    assert engine.browser.memberships(github_id + 1) == ()
    scope = engine.browser.signed_in(engine.browser.sign_in(membership)).scope.get()
    assert (scope.actor, scope.slug) == ("bob", acme.slug)


def test_a_code_works_once_within_an_hour_and_is_no_context_key(engine, acme, clock):
    used, old = (engine.browser.one_time_code(scope=acme.slug) for _ in range(2))
    with pytest.raises(UnauthorizedError):
        engine.resume(used)
    assert engine.browser.signed_in(engine.browser.redeem(used)).scope.get().actor == "alice"
    with pytest.raises(UnauthorizedError, match="has been used"):
        engine.browser.redeem(used)
    clock.advance(minutes=61)
    with pytest.raises(UnauthorizedError, match="hour"):
        engine.browser.redeem(old)
    with pytest.raises(ForbiddenError):
        engine.browser.one_time_code("alice", scope=acme.slug, actor="bob")
    with pytest.raises(InvalidError, match="person"):
        engine.browser.one_time_code("cursor", scope=acme.slug)


def test_a_token_is_held_to_its_claims_and_to_the_members_rights_now(engine, acme, todo):
    todo.project.create(key="API")
    todo.member.update(id="bob", projects=["WEB"])
    token = token_of(acme, "bob")
    assert jwt.decode(token, options={"verify_signature": False})["projects"] == [todo.project.get().id]
    bob = engine.browser.signed_in(token)
    todo.member.update(id="bob", projects=["*"])
    with pytest.raises(NotFoundError):
        bob.project.get(id="API")
    assert bob.api_key.create().projects == ("WEB",)
    assert engine.browser.signed_in(engine.browser.refresh(token)).project.list().total == 2
    todo.member.update(id="bob", projects=["API"])
    assert bob.project.list().total == 0
    with pytest.raises(ForbiddenError, match="direct access"):
        engine.browser.signed_in(token_of(acme, "alice")).enterprise.list()


def test_a_token_that_is_altered_expired_or_signed_out_is_refused(engine, acme, todo, clock):
    token, ended = token_of(acme, "bob"), token_of(acme, "bob")
    claims = jwt.decode(token, options={"verify_signature": False})
    engine.browser.sign_out(ended)
    forged = jwt.encode(claims, jwt.Key.load("x" * 32, "HS256"), "HS256")
    for bad in (forged, jwt.encode(claims, None, "none"), "", "a.b.c", ended):
        with pytest.raises(UnauthorizedError, match="not signed in"):
            engine.browser.signed_in(bad).project.list()
    assert b'"signing_secret":""' in exported(todo)[1]
    clock.advance(days=30)
    with pytest.raises(UnauthorizedError):
        engine.browser.signed_in(token)


def test_a_refused_client_is_listed_until_it_is_approved(engine, acme, todo):
    for _ in range(2):
        with pytest.raises(UnauthorizedError):
            engine.handshake("aider", scope=acme.slug)
    assert [(each.name, each.attempts) for each in todo.member.refused().items] == [("aider", 2)]
    todo.member.approve(name="aider")
    assert todo.member.refused().items == ()


def test_the_inbox_has_assignments_in_working_order_and_mentions(acme, todo):
    todo.member.create(name="Web team", kind="team", members=["bob"])
    todo.task.create(title="Low", assignee="bob", priority="low", description="Mail bob@example.com")
    todo.task.create(title="Team's", assignee="Web team", priority="high", description="For @web-team")
    todo.task.create(title="Done", assignee="bob", status="done")
    todo.comment.add(id=todo.task.create(title="Other").id, body="What do you think, @Bob?")
    inbox = acme.connect("bob").member.inbox()
    assert [each.title for each in inbox.assigned] == ["Team's", "Low"]
    assert [(each.kind, each.title) for each in inbox.mentions] == [
        ("comment", "Other"),
        ("work_item", "Team's"),
    ]
