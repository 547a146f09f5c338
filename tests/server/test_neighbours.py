"""An enterprise whose writes are all waiting for its lock must not hold up another's."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.clients import Http, Mcp, Tools
from tests.server.processes import Server, eventually
from tests.support import postgres
from tests.support.acme import Acme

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
