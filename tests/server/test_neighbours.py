"""An enterprise whose writes are all waiting for its lock must not hold up another's."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.server.clients import API, Http, Mcp, Tools
from tests.server.processes import Server, eventually
from tests.support import postgres
from tests.support.acme import Acme
from todo_engine_web.settings import LINK_PATH

WAITING = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


@pytest.mark.parametrize("store_kind", ["postgres"])
@pytest.mark.parametrize("transport", ["rest", "mcp"])
def test_a_neighbour_writes_while_many_keys_wait_for_the_lock(engine, todo, shared_url, transport):
    def client(owner):
        http = Http([server], owner.api_key.create().key)
        return (
            Tools(http, "cursor", "WEB")
            if transport == "rest"
            else Mcp(http, "cursor", "WEB", stateless=True)
        )

    with Server(shared_url) as server, ThreadPoolExecutor(12) as pool, postgres.connect(shared_url) as admin:
        locked_out, neighbour = [client(todo) for _ in range(12)], client(Acme.create(engine).connect())
        with todo.transaction():
            writes = [pool.submit(each.call, "task_create", {"title": "Waits"}) for each in locked_out]
            eventually(lambda: admin.execute(WAITING).fetchone()[0] >= 2)
            for number in range(1, 21):
                assert neighbour.call("task_create", {"title": "Goes on"})["id"] == f"WEB-{number}"
            assert not any(each.done() for each in writes)
        assert len({each.result()["id"] for each in writes}) == len(writes)


@pytest.mark.parametrize("store_kind", ["postgres"])
def test_keys_and_links_that_a_server_has_not_met_keep_to_their_enterprises_share(
    engine, acme, todo, shared_url
):
    def callers(acme):
        http = Http([server], acme.connect().api_key.create().key)
        code = engine.browser.one_time_code(scope=acme.slug)
        return [
            lambda: http.send("POST", f"{API}/projects/WEB/tasks", {"title": "x"}).status,
            lambda: (
                httpx2.post(
                    server.url + LINK_PATH, data={"code": code}, trust_env=False, timeout=60
                ).status_code
            ),
        ]

    with Server(shared_url) as server, ThreadPoolExecutor(14) as pool, postgres.connect(shared_url) as admin:
        locked_out, neighbours = (
            [each for _ in range(7) for each in callers(acme)],
            callers(Acme.create(engine)),
        )
        with todo.transaction():
            writes = [pool.submit(each) for each in locked_out]
            eventually(lambda: admin.execute(WAITING).fetchone()[0] >= 2)
            # So that all of them have arrived.
            time.sleep(0.5)
            assert [each() for each in neighbours] == [201, 303]
            assert not any(each.done() for each in writes)
        assert [each.result() for each in writes] == [201, 303] * 7


@pytest.mark.parametrize("store_kind", ["postgres"])
def test_a_sign_in_with_github_waits_for_no_writer(engine, acme, todo):
    github_id = hash(acme.slug) % 10**12
    todo.member.update(id="bob", github_id=github_id)
    with todo.transaction():
        token = engine.browser.sign_in(*engine.browser.memberships(github_id))
    assert engine.browser.signed_in(token).scope.get().actor == "bob"
