import json
import os
import subprocess
import sys
from subprocess import PIPE

import pytest

PROGRAM = [sys.executable, "-m", "todo_engine_cli"]


@pytest.mark.parametrize(
    ("line", "module"),
    [
        ("--help", "todo_engine"),
        *(("task list --help", each) for each in ("sqlalchemy", "todo_engine.loading")),
    ],
)
def test_help_does_not_wait_for_imports_that_it_does_not_need(line, module):
    code = f"import sys, todo_engine_cli; todo_engine_cli.main(); sys.exit({module!r} in sys.modules)"
    run = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True)
    assert (run.returncode, run.stdout[:6]) == (0, "usage:")


def test_a_command_that_runs_long_collects_garbage_as_usual():
    code = (
        "import gc, todo_engine_cli\n"
        "usual = gc.get_threshold()\n"
        "todo_engine_cli.main()\n"
        "kept = [[] for _ in range(300_000)]\n"
        "assert (gc.get_threshold(), gc.callbacks) == (usual, [])\n"
    )
    subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, check=True)


def test_a_closed_pipe_is_quiet(repo, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*PROGRAM, "task", "list"], stdout=writing, stderr=PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("failure", "status", "said"), [(KeyboardInterrupt(), 130, ""), (OSError("no disk"), 1, "no disk")]
)
def test_an_interruption_or_a_fault_shows_no_traceback(cli, monkeypatch, failure, status, said):
    def fail():
        raise failure

    monkeypatch.setattr("todo_engine_cli.commands.call.read_stdin", fail)
    run = cli("call task_list -")
    assert (run.status, bool(run.err)) == (status, bool(said))
    assert said in run.err


def test_eight_inits_at_once_agree(cli, empty_store, repo):
    line = [*PROGRAM, "init", "--ide", "cursor", "--json"]
    runs = [subprocess.Popen(line, stdout=PIPE, stderr=PIPE) for _ in range(8)]
    outputs = [run.communicate() for run in runs]
    assert [run.returncode for run in runs] == [0] * 8, outputs
    [project] = cli.json("project list")["items"]
    assert {json.loads(out)["project_id"] for out, _ in outputs} == {project["id"]}
    assert sorted(each.name for each in repo.rglob("*") if each.is_file()) == [
        ".todo-engine.toml",
        "mcp.json",
    ]


def test_the_entry_starts_a_server_in_the_project_from_the_top_folder(cli, repo, own_home, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", "sqlite:///todo.db")
    cli.ok("init --enterprise acme --project SHOP --ide zed")
    entry = json.loads((repo / ".zed/settings.json").read_text())["context_servers"]["todo-engine"]
    env = {"HOME": str(own_home), "PATH": "/usr/bin:/bin", **entry["env"]}
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "Zed", "version": "1"},
    }
    line = [entry["command"], *entry["args"], "--tools", "work-item,member"]
    with subprocess.Popen(line, cwd="/", env=env, stdin=PIPE, stdout=PIPE, text=True) as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in fields else None

        send("initialize", id=1, params=hello)
        send("notifications/initialized")
        tools = {tool["name"] for tool in send("tools/list", id=2)["tools"]}
        scope = send("tools/call", id=3, params={"name": "scope_get", "arguments": {}})
    assert {"work_item_move", "member_list"} <= tools
    assert scope["structuredContent"]["slug"] == "acme/SHOP"
    assert server.returncode == 0
