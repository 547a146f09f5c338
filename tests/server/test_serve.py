import os
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.clients import API, Http, Mcp
from tests.server.processes import Server, eventually
from tests.support import postgres

on_postgres = pytest.mark.parametrize("store_kind", ["postgres"])


@pytest.mark.parametrize("database", [None, "sqlite:///my work.db"])
def test_the_printed_command_makes_a_key_from_another_terminal(database, own_home, repo):
    with Server(database, "--allowed-host", "todo.example.com") as server:
        lines = iter(server.process.stdout.readline, "")
        next(line for line in lines if "To make a key" in line)
        bare = {"HOME": str(own_home), "PATH": "/usr/bin:/bin", "LOGNAME": "alice"}
        made = subprocess.run(next(lines), shell=True, cwd="/", env=bare, capture_output=True, text=True)
        assert made.returncode == 0, made.stderr
        key = re.search(r"^key +(\S+)", made.stdout, re.MULTILINE)[1]
        http = Http([server], key)
        created = http.send("POST", f"{API}/projects", {"key": "WEB"}, {"X-Correlation-Id": "first-call"})
        assert created.status == 201
        assert Mcp(http, "cursor", "WEB", stateless=False).call("scope_get", {})["slug"] == "local/WEB"
        hosts = ("todo.example.com", "other.example.com")
        allowed, other = (
            http.send("GET", f"{API}/projects", headers={"Host": host}).status for host in hosts
        )
        assert (allowed, other >= 400) == (200, True)
        http.send("GET", f"{API}/tasks/WEB-9", headers={"X-Correlation-Id": "refused-call"})
        assert server.stop() == 0
        assert any(record.get("correlation_id") == "first-call" for record in server.records)
        refused = [each["level"] for each in server.records if each.get("correlation_id") == "refused-call"]
        assert refused == ["warning", "info"]
        assert key not in server.log


def test_a_busy_port_and_bad_options_are_refused(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 is in use" in cli.refused(f"serve --port {port}")
    for options in ("--port 70000", "--port web", "--workers 0", "--host ''", "--actor bob", "--scope WEB"):
        assert options.split()[0] in cli.refused(f"serve {options}")
    assert "tusk" in cli.refused("serve --port 0 --tools tusk")
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", "mysql://localhost/todo")
    assert "no store for 'mysql'" in cli.refused("serve --port 0")


@on_postgres
@pytest.mark.parametrize(
    ("workers", "kill", "number"),
    [("1", os.kill, signal.SIGINT), ("2", os.kill, signal.SIGTERM), ("2", os.killpg, signal.SIGINT)],
    ids=["one worker", "terminated", "ctrl-c"],
)
def test_shutdown_finishes_the_request_in_flight_and_ends_streams(
    shared_url, todo, key, workers, kill, number
):
    def is_waiting():
        with postgres.connect(shared_url) as connection:
            return connection.execute(
                "SELECT 1 FROM pg_stat_activity "
                "WHERE datname = current_database() AND wait_event_type = 'Lock'"
            ).fetchone()

    with Server(shared_url, "--alone", "--workers", workers) as server, ThreadPoolExecutor(1) as pool:
        http = Http([server], key)
        offered = Mcp(http, "cursor", "WEB", stateless=False).capabilities["resources"]
        assert bool(offered.get("subscribe")) == (workers == "1")
        agent = Mcp(http, "cursor", "WEB", stateless=True)
        with (
            http.events("GET", f"{API}/events") as events,
            agent.listen("project://current/tasks") as messages,
        ):
            with todo.transaction() as held:
                held.task.create(title="Holds the lock")
                request = pool.submit(http.send, "POST", f"{API}/projects/WEB/tasks", {"title": "In flight"})
                eventually(is_waiting)
                kill(server.process.pid, number)
                assert list(events) == []
                assert "notifications/resources/updated" not in [each.get("method") for each in messages]
                assert (server.process.poll(), request.done()) == (None, False)
            assert request.result().status == 201
        assert server.process.wait(60) == 0
        assert [record for record in server.records if record["level"].lower() == "error"] == []
    assert todo.task.get(id="WEB-2").title == "In flight"
