from datetime import timedelta

import pytest

from tests.support.acme import Acme, open_engine
from todo_engine import ConflictError, ForbiddenError, InvalidError, NotFoundError, UnauthorizedError


def key_for(todo, member="bob", **terms):
    return todo.api_key.create(member=member, **terms).key


def test_a_key_acts_as_its_member_in_the_only_project_and_its_use_shows(engine, todo, clock):
    remote = engine.authenticate(key_for(todo))
    assert remote.task.create(title="From afar").creator == "bob"
    assert todo.api_key.list(member="bob").items[0].last_used_at == clock.now
    todo.project.create(key="API")
    assert remote.scope.get().project is None


def test_the_secret_is_shown_once_and_stored_nowhere(tmp_path):
    with open_engine(f"sqlite:///{tmp_path}/todo.db") as engine:
        todo = Acme.create(engine).connect()
        first, repeated = (todo.api_key.create(idempotency_key="k") for _ in range(2))
        assert (repeated.id, repeated.key) == (first.id, None)
        with pytest.raises(NotFoundError) as error:
            todo.api_key.revoke(id=first.key)
        assert first.key not in str(error.value)
        assert all(first.key.encode() not in file.read_bytes() for file in tmp_path.glob("todo.db*"))


@pytest.mark.parametrize("ending", ["revoked", "expired", "member revoked"])
def test_a_key_that_has_ended_is_refused_with_its_sessions(engine, todo, clock, ending):
    made = todo.api_key.create(member="bob", expires_at=clock.now + timedelta(days=1))
    session = engine.handshake("cursor", api_key=made.key)
    callers = [session, engine.authenticate(made.key), engine.authenticate(made.key, session.context_key)]
    assert [each.task.list().total for each in callers] == [0, 0, 0]
    if ending == "revoked":
        todo.api_key.revoke(id=made.id)
    elif ending == "expired":
        clock.advance(days=1)
    else:
        todo.member.revoke(name="bob")
    for refused in (
        *(each.task.list for each in callers),
        lambda: engine.handshake("cursor", api_key=made.key),
    ):
        with pytest.raises(UnauthorizedError):
            refused()


def test_a_context_key_works_only_with_the_api_key_that_opened_it(engine, acme, todo):
    bobs, alices, strangers = key_for(todo), key_for(todo, "alice"), key_for(Acme.create(engine).connect())
    remote = engine.handshake("cursor", api_key=alices).context_key
    local = engine.handshake("cursor", scope=acme.slug).context_key
    assert engine.authenticate(alices, remote).scope.get().acting_for == "alice"
    for keys in ((bobs, remote), (strangers, remote), (alices, local), (alices, ""), (alices, 7), ("", None)):
        with pytest.raises(UnauthorizedError):
            engine.authenticate(*keys).scope.get()


def test_a_clients_name_adds_no_rights(engine, todo, agent):
    task = agent.task.create(title="Held for alice", status="in_progress")
    posing = engine.handshake("alice", api_key=key_for(todo))
    assert posing.scope.get().role == "member"
    with pytest.raises(ConflictError):
        posing.task.complete(id=task.id)
    for member in ("alice", "bob"):
        with pytest.raises(ForbiddenError):
            posing.api_key.create(member=member)


def test_a_remote_caller_gets_nothing_from_the_servers_settings_or_the_directory(shared_url, acme, todo):
    with open_engine(shared_url, scope="elsewhere/X", actor="bob") as engine:
        session = engine.handshake("alice", api_key=key_for(todo, "alice"))
        assert (session.scope.get().slug, session.scope.get().acting_for) == (f"{acme.slug}/WEB", None)
        with pytest.raises(ForbiddenError, match="direct access"):
            session.enterprise.list()


def test_a_key_can_be_read_only_or_held_to_some_projects(engine, todo):
    todo.project.create(key="API")
    with pytest.raises(ForbiddenError):
        engine.authenticate(key_for(todo, "alice", read_only=True)).api_key.create()
    limited = engine.authenticate(key_for(todo, "alice", projects=["API"]))
    assert [each.key for each in limited.project.list().items] == ["API"]
    assert limited.api_key.create().projects == ("API",)
    with pytest.raises(NotFoundError):
        limited.api_key.create(projects=["WEB"])
    for beyond in (
        lambda: limited.api_key.create(member="bob"),
        lambda: limited.member.update(id="bob", role="admin"),
    ):
        with pytest.raises(ForbiddenError):
            beyond()


def test_a_read_only_key_is_named_as_the_reason_for_a_refusal(engine, todo):
    with pytest.raises(ForbiddenError, match="this API key is read-only"):
        engine.authenticate(key_for(todo, "alice", read_only=True)).task.create(title="No")


def test_a_key_revokes_no_key_that_reaches_further(engine, todo):
    todo.project.create(key="API")
    todo.member.update(id="bob", projects=["API"])
    limited = engine.authenticate(key_for(todo, "alice", projects=["API"]))
    for projects in (None, ["WEB"], ["API", "WEB"]):
        with pytest.raises(ForbiddenError, match="reaches projects"):
            limited.api_key.revoke(id=todo.api_key.create(projects=projects).id)
    for within in (limited.api_key.create(), todo.api_key.create(member="bob")):
        assert limited.api_key.revoke(id=within.id).revoked_at


def test_a_repeated_call_shows_nothing_of_a_project_that_the_caller_does_not_see(engine, todo):
    todo.project.create(key="API")
    task = todo.task.create(title="Hidden")
    call = {"id": task.id, "priority": "high", "idempotency_key": "once"}
    both = engine.authenticate(key_for(todo, projects=["API", "WEB"]))
    first = both.task.update(**call)
    assert engine.authenticate(key_for(todo)).task.update(**call) == first
    with pytest.raises(ConflictError, match="more projects"):
        engine.authenticate(key_for(todo, projects=["API"])).task.update(**call)
    assert both.task.update(**call) == first
    todo.member.update(id="bob", projects=["API"])
    with pytest.raises(ConflictError, match="more projects"):
        both.task.update(**call)


def test_a_key_cannot_make_one_that_outlives_it(engine, todo, clock):
    end = clock.now + timedelta(days=1)
    remote = engine.authenticate(key_for(todo, expires_at=end))
    assert remote.api_key.create().expires_at == end
    with pytest.raises(ForbiddenError, match="expires"):
        remote.api_key.create(expires_at="2030-01-01")
    with pytest.raises(InvalidError, match="past"):
        remote.api_key.create(expires_at="2020-01-01")


def test_a_member_manages_only_its_own_keys(acme, todo):
    alices, bob = todo.api_key.create(), acme.connect("bob")
    own = bob.api_key.create(name="CI")
    assert [each.id for each in bob.api_key.list().items] == [own.id]
    assert todo.api_key.list().total == 2
    with pytest.raises(ForbiddenError):
        bob.api_key.revoke(id=alices.id)
    assert bob.api_key.revoke(id=own.id).revoked_at


def test_calls_with_a_key_renew_the_claims_that_it_took(engine, todo, clock):
    key = key_for(todo)
    todo.task.create(title="Long job")
    engine.authenticate(key).task.next(claim=True)
    for _ in range(3):
        clock.advance(minutes=40)
        engine.authenticate(key).project.get()
    assert todo.task.next().task is None


def test_only_an_admin_finds_keys_in_the_journal(acme):
    admin, bob = acme.connect(scope=None), acme.connect("bob", scope=None)
    admin.api_key.create(name="deploy", correlation_id="keys")
    assert [each.new["name"] for each in admin.change.list(of_correlation="keys").items] == ["deploy"]
    assert bob.change.list(of_correlation="keys").total == 0
    assert "api_key" not in {each.entity for each in bob.change.list(limit=100).items}
    with pytest.raises(NotFoundError):
        bob.change.undo(of_correlation="keys", actor="alice", dry_run=True)
