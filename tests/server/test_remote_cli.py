import json
import signal
import subprocess
import sys
import threading
import tomllib
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.benchmarks.bare_sql import connect
from tests.server.processes import PROGRAM, Server
from tests.support.acme import Acme
from tests.support.postgres import free_port
from todo_engine import PIN_FILE
from todo_engine_cli.commands.examples import EXAMPLES

KEY = "a-key-that-must-stay-secret"


@pytest.fixture
def store_kind():
    return "sqlite"


@contextmanager
def stand_in(status, body, headers=()):
    """Something other than todo-engine at the address. Gives its URL, and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_GET  # noqa: N815

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_every_example_works_against_a_server_and_stores_no_session(remote, shared_url, repo):
    def sessions():
        with closing(connect(shared_url)) as connection:
            return connection.execute("SELECT count(*) FROM session").fetchone()[0]

    before = sessions()
    remote.ok("init --project WEB")
    for example in EXAMPLES:
        if example.startswith("enterprise create"):
            assert "direct access" in remote.refused(example)
        else:
            assert remote.example(example).out.strip()
    assert sessions() == before


def test_output_and_errors_are_those_of_the_local_command(remote, acme, todo, shared_url, monkeypatch):
    todo.task.create(title="Ünïcode, and a comma", labels=["a,b"], metadata={"n": 1})
    todo.sprint.create(name="Q1/2 ?#%")
    lines = [
        "task list --labels a,b --ready",
        "task list --status todo --status done --limit 1 --json",
        """call task_list '{"metadata": {"n": 1}, "status": ["todo"], "assignee": null}'""",
        "task get web-1",
        "sprint get 'Q1/2 ?#%'",
        "project get",
        "task get WEB-9",
        "task get ..",
        "task get next",
        "sprint get current",
        "task list --assignee ''",
        "task get ''",
        "task list --status dome",
        "task list --scope NOPE",
        "call task_get",
        """call task_list '{"colour": "red"}'""",
        """call task_create '{"title": "\\ud800"}'""",
    ]
    monkeypatch.setenv("TODO_ENGINE_SCOPE", f"{acme.slug}/WEB")
    there = [remote(line) for line in lines]
    monkeypatch.delenv("TODO_ENGINE_URL")
    monkeypatch.delenv("TODO_ENGINE_API_KEY")
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", shared_url)
    for line, run in zip(lines, there, strict=True):
        here = remote(line.replace("NOPE", f"{acme.slug}/NOPE"))
        assert (run.status, run.out, run.err) == (
            here.status,
            here.out,
            here.err.replace(f"{acme.slug}/", ""),
        )


def test_it_imports_no_database_code(remote):
    code = "import sys, todo_engine_cli; sys.exit(todo_engine_cli.main() or 'sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, "task", "list"], capture_output=True).returncode == 0


def test_the_pin_keeps_writes_out_of_a_namesake(remote, engine, todo, repo, monkeypatch):
    todo.project.create(key="OPS")
    remote.ok("init --project OPS")
    assert remote.json("task create pinned")["id"] == "OPS-1"
    assert remote.json("task create elsewhere --scope WEB")["id"] == "WEB-1"
    pin = (repo / PIN_FILE).read_text()
    (repo / PIN_FILE).write_text(pin.replace("OPS", "WEB"))
    assert "different projects" in remote.refused("task create lost")
    (repo / PIN_FILE).write_text(pin)
    other = Acme.create(engine).connect()
    other.project.create(key="OPS")
    monkeypatch.setenv("TODO_ENGINE_API_KEY", other.api_key.create().key)
    for line in ("task create lost", "change follow", "init"):
        assert PIN_FILE in remote.refused(line)
    assert other.task.list(scope="OPS").total == 0


def test_follow_prints_what_the_journal_has_until_interrupted(remote, todo):
    assert "since" in remote.refused("change follow --since soon")
    todo.task.create(title="Before")
    command = [*PROGRAM, "change", "follow", "--since", "1h", "--json", "--scope", "WEB-1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline()]
            todo.task.create(title="Out of scope")
            todo.task.update(id="WEB-1", description="long " * 200)
            lines.append(process.stdout.readline())
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert list(map(json.loads, lines)) == remote.json("change list --id WEB-1 --full")["items"]


def test_follow_outlasts_a_restart_but_not_its_key(shared_url, todo, monkeypatch):
    made, port = todo.api_key.create(), str(free_port())
    monkeypatch.setenv("TODO_ENGINE_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("TODO_ENGINE_API_KEY", made.key)
    command = [*PROGRAM, "change", "follow", "--json", "--since", str(todo.change.list().cursor)]
    serve = (*PROGRAM, "serve", "--port", port)
    with ExitStack() as stack:
        with Server(shared_url, command=serve):
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            )
            stack.callback(process.kill)
            todo.task.create(title="Before")
            assert json.loads(process.stdout.readline())["id"] == "WEB-1"
        todo.task.create(title="Meanwhile")
        with Server(shared_url, command=serve):
            assert json.loads(process.stdout.readline())["id"] == "WEB-2"
            todo.api_key.revoke(id=made.id)
            assert json.loads(process.communicate(timeout=60)[1])["code"] == "unauthorized"


def test_init_pins_approves_and_writes_no_secret(remote, server, acme, todo, key, repo, monkeypatch):
    monkeypatch.delenv("TODO_ENGINE_URL")
    line = f"init --url {server.url}/ --project WEB --ide claude-code"
    monkeypatch.setenv("TODO_ENGINE_API_KEY", todo.api_key.create(member="bob").key)
    assert (
        f"(alice) to run: todo-engine member approve claude-code --scope {acme.slug}" in remote.ok(line).err
    )
    monkeypatch.setenv("TODO_ENGINE_API_KEY", key)
    assert remote.json(line)["approved"] == ["claude-code"]
    assert todo.member.get(id="claude-code").approved
    pin = {"scope": f"{acme.slug}/WEB", "project_id": todo.project.get().id}
    assert tomllib.loads((repo / PIN_FILE).read_text()) == pin
    assert json.loads((repo / ".mcp.json").read_text())["mcpServers"]["todo-engine"] == {
        "type": "http",
        "url": f"{server.url}/mcp?scope={acme.slug}/WEB",
        "headers": {"Authorization": "Bearer ${TODO_ENGINE_API_KEY}"},
    }


def test_nothing_falls_back_to_a_local_store(cli, repo, own_home, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_API_KEY", KEY)
    for line in ("task create x", "change follow", "init"):
        assert "but TODO_ENGINE_URL is not" in cli.refused(line)
    monkeypatch.setenv("TODO_ENGINE_URL", f"http://127.0.0.1:{free_port()}")
    assert "did not answer" in cli.refused("task create x")
    assert "--actor" in cli.refused("--actor bob task list")
    for line in ("mcp", "serve --port 0", "db upgrade"):
        assert "unset TODO_ENGINE_URL" in cli.refused(line)
    monkeypatch.delenv("TODO_ENGINE_API_KEY")
    assert "but TODO_ENGINE_API_KEY is not" in cli.refused("call task_list")
    assert list(own_home.iterdir()) == []


def test_the_key_follows_no_redirect_and_is_in_no_error(cli, monkeypatch):
    def refusal(url, key=KEY):
        monkeypatch.setenv("TODO_ENGINE_URL", url)
        monkeypatch.setenv("TODO_ENGINE_API_KEY", key)
        said = cli.refused("task list")
        assert KEY not in said
        return said

    with stand_in(200, "{}") as (elsewhere, asked), stand_in(302, "", [("Location", elsewhere)]) as (url, _):
        assert "redirects" in refusal(url)
        assert "not an API key" in refusal(elsewhere, f"{KEY}\nmore")
        assert "not the address" in refusal(elsewhere.replace("//", f"//me:{KEY}@"))
        assert "not the address" in refusal(KEY)
        assert asked == []
    for status, body, said in [
        (401, json.dumps({"code": "unauthorized", "message": f"Bad {KEY}", "hint": ""}), "Bad (the key)"),
        (502, f"<h1>{KEY}</h1>", "status 502"),
        (200, "<h1>Welcome</h1>", "not todo-engine's"),
    ]:
        with stand_in(status, body) as (url, _):
            assert said in refusal(url)
