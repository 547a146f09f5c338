import threading

import pytest

from tests.support import postgres
from tests.support.acme import Acme, open_engine
from todo_engine import InvalidError, NotFoundError, TodoEngine, UnauthorizedError

NOT_APPROVED = "Unauthorized. Agent not approved for Enterprise"


def shake_hands(acme, client="cursor-vscode"):
    return acme.engine.handshake(client, scope=f"{acme.slug}/WEB")


def test_a_client_resolves_by_alias_in_any_case_and_acts_for_the_os_user(acme):
    scope = shake_hands(acme, "CURSOR-VSCode").scope.get()
    assert (scope.actor, scope.acting_for, scope.role, scope.slug) == (
        "cursor",
        "alice",
        "member",
        f"{acme.slug}/WEB",
    )


def test_an_unapproved_client_is_told_the_command_that_approves_it(acme, todo):
    with pytest.raises(UnauthorizedError) as refusal:
        shake_hands(acme, "rogue; rm -rf")
    assert refusal.value.message == NOT_APPROVED
    assert f"todo-engine member approve 'rogue; rm -rf' --scope {acme.slug}" in refusal.value.hint
    todo.member.approve(name="rogue; rm -rf")
    assert shake_hands(acme, "rogue; rm -rf").scope.get().actor == "rogue; rm -rf"


@pytest.mark.parametrize("client", [None, "", " "])
def test_a_nameless_client_is_refused(acme, client):
    with pytest.raises(UnauthorizedError):
        shake_hands(acme, client)


def test_a_client_that_takes_an_admins_name_gains_nothing(acme, monkeypatch):
    monkeypatch.setenv("LOGNAME", "bob")
    assert shake_hands(acme, "alice").scope.get().role == "member"


def test_an_empty_actor_is_not_the_default_admin(acme):
    with pytest.raises(InvalidError, match="actor is empty"):
        acme.connect("")


@pytest.mark.parametrize("revoked", ["cursor", "bob"])
def test_revoking_the_agent_or_its_person_works_on_the_next_call_in_any_process(acme, shared_url, revoked):
    agent = acme.connect("cursor", acting_for="bob")
    agent.task.list()
    with open_engine(shared_url) as elsewhere:
        Acme(elsewhere, acme.slug).connect().member.revoke(name=revoked)
    with pytest.raises(UnauthorizedError):
        agent.task.list()


def test_a_key_resumes_the_session_and_its_scope_in_another_process(acme, shared_url, clock):
    first = shake_hands(acme)
    epic = first.work_item.create(title="Epic", type="epic")
    first.scope.set(scope_slug=epic.id.lower())
    with open_engine(shared_url, clock) as elsewhere:
        second = elsewhere.resume(first.context_key)
        assert second.task.create(title="Follows the scope").parent == epic.id
        second.scope.set(scope_slug=acme.slug)
    assert first.scope.get().project is None


def test_a_wrong_key_is_refused(acme):
    with pytest.raises(UnauthorizedError, match="context_key"):
        acme.engine.resume(shake_hands(acme).context_key + "x")


def test_a_session_expires_after_thirty_idle_days(acme, clock):
    todo = shake_hands(acme)
    for _ in range(2):
        clock.advance(days=29)
        todo.task.list()
    clock.advance(days=31)
    with pytest.raises(UnauthorizedError, match="expired"):
        todo.task.list()


def test_the_key_is_stored_only_as_a_hash(tmp_path):
    with open_engine(f"sqlite:///{tmp_path}/todo.db") as engine:
        key = engine.handshake("zed").context_key
        assert all(key.encode() not in file.read_bytes() for file in tmp_path.glob("todo.db*"))
        assert engine.resume(key).scope.get().actor == "zed"


def test_connecting_reading_and_changing_scope_do_not_wait_for_a_writer(acme, shared_url, clock):
    acme.connect().task.create(title="Before")
    locked, finish = threading.Event(), threading.Event()

    def hold_the_lock():
        with open_engine(shared_url) as other, Acme(other, acme.slug).connect().transaction() as todo:
            todo.task.create(title="Not yet committed")
            locked.set()
            finish.wait(60)

    writer = threading.Thread(target=hold_the_lock)
    writer.start()
    assert locked.wait(60)
    # With so short a timeout, any wait for the lock would fail the test.
    with open_engine(shared_url, clock, lock_timeout_seconds=0.2) as engine:
        try:
            todo = shake_hands(Acme(engine, acme.slug))
            clock.advance(minutes=5)
            todo.scope.set(scope_slug="WEB-1")
            assert engine.resume(todo.context_key).scope.get().work_item == "WEB-1"
            assert todo.task.list(scope="WEB").total == 1
        finally:
            finish.set()
            writer.join()
    assert acme.engine.resume(todo.context_key).scope.get().work_item == "WEB-1"


def test_scope_is_a_focus_and_not_a_right(todo):
    todo.project.create(key="API")
    elsewhere = todo.task.create(title="In API", scope="api")
    assert (elsewhere.id, todo.task.list().total, todo.task.next().task) == ("API-1", 0, None)
    assert todo.task.get(id="api-1").title == "In API"
    assert todo.scope.get().project == "WEB"


def test_an_item_scope_holds_the_item_and_all_below_it(todo):
    epic = todo.work_item.create(title="Epic", type="epic")
    story = todo.work_item.create(title="Story", type="story", parent=epic.id)
    inside = todo.task.create(title="Inside", parent=story.id)
    todo.task.create(title="Outside", priority="critical")
    todo.scope.set(scope_slug=epic.id)
    assert [row.id for row in todo.work_item.list().items] == [epic.id, story.id, inside.id]
    assert todo.task.next().task.id == inside.id
    assert {change.id for change in todo.change.list().items} == {epic.id, story.id, inside.id}
    todo.work_item.delete(id=epic.id)
    with pytest.raises(NotFoundError, match="scope_set"):
        todo.task.create(title="Nowhere to go")
    assert todo.scope.set(scope_slug="WEB").project == "WEB"


def test_a_call_that_needs_a_project_lists_the_choices(acme):
    with pytest.raises(InvalidError, match=r"(?s)needs a project.*WEB"):
        acme.connect(scope=None).task.create(title="Where?")


def test_scope_get_shows_this_sessions_claims(acme, agent):
    agent.task.create(title="Mine", status="in_progress")
    acme.connect("cursor").task.create(title="Another window's", status="in_progress")
    assert [row.title for row in agent.scope.get().claims] == ["Mine"]


def test_several_enterprises_are_ambiguous_until_a_scope_says_which(engine, acme):
    Acme.create(engine)
    todo = engine.connect()
    with pytest.raises(InvalidError, match="several enterprises"):
        todo.task.list()
    assert todo.task.create(title="Here", scope=f"{acme.slug}/WEB").id == "WEB-1"
    assert todo.scope.get().slug == acme.slug


def test_a_new_embedded_store_has_an_enterprise_an_admin_and_the_ide_agents(own_home):
    with TodoEngine.open() as engine:
        assert [each.slug for each in engine.connect().enterprise.list().items] == ["local"]
        assert engine.connect().member.get(id="me").role == "admin"
        for client in ("cursor-vscode", "Visual Studio Code", "claude-code", "Codex", "Zed", "inspector-cli"):
            assert engine.handshake(client).scope.get().acting_for == "alice"
    (file,) = own_home.rglob("todo.db")
    assert file.stat().st_mode & 0o077 == 0


def test_a_new_postgres_store_approves_no_agent(empty_postgres_url):
    with TodoEngine.open(empty_postgres_url.replace("postgresql:", "postgres:")) as engine:
        todo = engine.connect()
        with pytest.raises(InvalidError, match="no enterprise yet"):
            todo.task.list()
        todo.enterprise.create(slug="Acme")
        assert [each.name for each in todo.member.list().items] == ["alice"]
        with pytest.raises(UnauthorizedError):
            engine.handshake("cursor-vscode")
    with postgres.connect(empty_postgres_url) as connection:
        assert not connection.execute("SELECT * FROM pg_tables WHERE schemaname = 'public'").fetchall()


def test_scope_get_tells_a_lapsed_claim_from_a_live_one(agent, clock):
    agent.task.create(title="Slept on", status="in_progress")
    clock.advance(hours=2)
    scope = agent.scope.get()
    assert (scope.claims, [row.title for row in scope.lapsed_claims]) == ((), ["Slept on"])


def test_a_refused_scope_leaves_a_new_store_empty():
    with TodoEngine.open() as engine:
        with pytest.raises(NotFoundError, match="init"):
            engine.connect(scope="acme")
        engine.connect().enterprise.create(slug="acme")
        assert engine.connect().enterprise.list().total == 1
