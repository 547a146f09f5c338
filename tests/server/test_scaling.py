"""One client's requests, served by one process after another."""

import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from tests.server.clients import API, Http, Mcp, Tools
from tests.server.processes import PGBOUNCER, Server, eventually, pgbouncer

HOW_TO_INSTALL = "Install PgBouncer (`apt-get install pgbouncer`) to test behind a pooler."
METRICS_TOKEN = "for-prometheus"
METRICS = {"TODO_ENGINE_METRICS_TOKEN": METRICS_TOKEN}


@pytest.fixture
def store_kind():
    return "postgres"


class Worker:
    """One of the workers that share a port: the others are paused while it takes the connection."""

    def __init__(self, server, pid):
        self.server, self.others = server, set(server.workers) - {pid}

    def connect(self):
        connection = self.server.connect()
        try:
            for pid in self.others:
                os.kill(pid, signal.SIGSTOP)
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        finally:
            for pid in self.others:
                os.kill(pid, signal.SIGCONT)
        return connection


@contextmanager
def two_servers(url):
    with ExitStack() as stack:
        yield [stack.enter_context(each) for each in (Server(url, env=METRICS), Server(url, env=METRICS))]


@pytest.fixture(scope="module", params=["two servers", "two workers", "pgbouncer"])
def processes(request, shared_postgres_url):
    if request.param == "two workers":
        with Server(shared_postgres_url, "--workers", "2", env=METRICS) as server:
            assert len(server.workers) == 2
            yield [Worker(server, pid) for pid in server.workers]
    elif request.param == "two servers":
        with two_servers(shared_postgres_url) as servers:
            yield servers
    else:
        if not PGBOUNCER:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(HOW_TO_INSTALL)
        with pgbouncer(shared_postgres_url) as url, two_servers(url) as servers:
            yield servers


@pytest.mark.parametrize("way", ["tools", "handshake", "stateless"])
def test_scope_and_claims_follow_the_client(processes, todo, key, way):
    todo.project.create(key="OPS")
    http = Http(processes, key)
    client = (
        Tools(http, "cursor", "WEB")
        if way == "tools"
        else Mcp(http, "cursor", "WEB", stateless=way == "stateless")
    )
    # An odd number of calls a round, so that each process takes each step, and more rounds than
    # psycopg needs to start preparing a statement.
    for number in range(1, 5):
        for project in ("OPS", "WEB"):
            id = f"{project}-{number}"
            assert client.call("scope_set", {"scope_slug": project})["project"] == project
            assert client.call("task_create", {"title": "Follow me"})["id"] == id
            assert client.call("task_next", {"claim": True})["task"]["id"] == id
            assert [each["id"] for each in client.call("scope_get", {})["claims"]] == [id]
            assert client.call("task_complete", {"id": id})["task"]["status"] == "done"
    assert len({each.session for each in todo.change.list(actor="cursor", limit=100).items}) == 1


def test_events_reach_another_process_and_resume_there(processes, key):
    first, second = (Http([each], key) for each in processes)
    with first.events("GET", f"{API}/events") as events:
        second.send("POST", f"{API}/projects/WEB/tasks", {"title": "One"})
        seen = next(events)
    assert (seen["id"], seen["action"]) == ("WEB-1", "created")
    first.send("POST", f"{API}/projects/WEB/tasks", {"title": "Two"})
    with second.events("GET", f"{API}/events", headers={"Last-Event-ID": str(seen["cursor"])}) as events:
        assert next(events)["id"] == "WEB-2"


def test_a_subscription_hears_of_a_write_through_another_process(processes, key):
    first, second = (Http([each], key) for each in processes)
    uri = "project://current/tasks"
    with Mcp(first, "cursor", "WEB", stateless=True).listen(uri) as messages:
        assert next(messages)["method"] == "notifications/subscriptions/acknowledged"
        second.send("POST", f"{API}/projects/WEB/tasks", {"title": "One"})
        assert next(messages)["params"]["uri"] == uri


def test_each_task_goes_to_one_client_and_a_revoked_key_works_nowhere(processes, todo):
    ids = [todo.task.create(title=f"Task {number}").id for number in range(8)]
    made = todo.api_key.create()
    clients = [Tools(Http([each], made.key), "cursor", "WEB") for each in processes]
    # Pausing workers would not do for requests that overlap.
    for client, process in zip(clients, processes, strict=True):
        client.http = Http([getattr(process, "server", process)], made.key)
    with ThreadPoolExecutor(8) as pool:
        taken = pool.map(lambda client: client.call("task_next", {"claim": True})["task"]["id"], clients * 4)
        assert sorted(taken) == ids
    todo.api_key.revoke(id=made.id)
    assert [Http([each], made.key).send("GET", f"{API}/projects").status for each in processes] == [401, 401]


def test_metrics_are_summed_over_one_servers_workers(processes, key):
    def count(process):
        text = Http([process], METRICS_TOKEN).send("GET", "/metrics").text
        return sum(map(float, re.findall(r'requests_total{operation="member_list".*} (.*)', text)))

    Http(processes, key).send("GET", f"{API}/members")
    eventually(lambda: count(processes[0]) == 1)
    assert count(processes[1]) == (1 if isinstance(processes[1], Worker) else 0)


def test_handshake_subscriptions_are_not_offered_where_they_could_not_follow(processes, key):
    client = Mcp(Http(processes, key), "cursor", "WEB", stateless=False)
    assert not client.capabilities["resources"].get("subscribe")


def test_a_dead_worker_is_replaced_and_none_outlives_the_supervisor(tmp_path):
    with Server(f"sqlite:///{tmp_path / 'todo.db'}", "--workers", "2") as server:
        os.kill(server.workers[0], signal.SIGKILL)
        eventually(lambda: len(server.workers) == 3)
        assert Http([server]).send("GET", "/readyz").status == 200
        server.process.kill()
        # The pipe ends once every process that shares it has.
        assert "MCP" in server.process.stdout.read()
        with pytest.raises(ConnectionRefusedError):
            server.connect().connect()
