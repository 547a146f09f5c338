import json
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from tests.github.sides import MARK, items
from tests.github.stand_in import TOKEN, Fault
from todo_engine_cli import main

PATIENCE = 60


@pytest.fixture
def command(github, acme, shared_url, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", shared_url)
    monkeypatch.setenv("TODO_ENGINE_SCOPE", f"{acme.slug}/WEB")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    return ["github", "sync", "--repo", "acme/shop", "--api-url", github.url]


@contextmanager
def running(*words):
    with subprocess.Popen(
        [sys.executable, "-m", "todo_engine_cli", *words], stdout=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_prints_both_directions(command, repo, todo, capsys):
    repo.open("Theirs")
    todo.task.create(title="Ours", labels=[MARK])
    assert main([*command, "--dry-run"]) == 0
    assert capsys.readouterr().out.splitlines()[:2] == ["WEB-2 <- #1: created", "WEB-1 -> new: created"]
    assert main([*command, "--push", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["pushed"] == [
        {"item": "WEB-1", "issue": "2", "change": "created"}
    ]


def test_it_says_what_is_missing(command, monkeypatch, capsys):
    assert (
        main(["github", "sync"])
        == main(["serve", "--github-push"])
        == main([*command, "--interval", "0"])
        == 2
    )
    assert "--github-repo is required" in capsys.readouterr().err
    monkeypatch.delenv("GITHUB_TOKEN")
    assert main(command) == 1
    assert "GITHUB_TOKEN" in capsys.readouterr().err


def test_a_watcher_that_is_killed_as_its_issue_is_made_leaves_no_duplicate(command, github, repo, todo):
    todo.task.create(title="Ours", labels=[MARK])

    def meddle(request):
        if request.method != "POST":
            return None
        process.kill()
        return Fault(0, lands=True)

    github.meddle = meddle
    with running(*command, "--push", "--watch") as process:
        process.wait(PATIENCE)
    github.meddle = lambda request: None
    assert main([*command, "--push"]) == 0
    assert len(repo.issues) == len(items(todo)) == len(github.writes) == 1


def test_serve_keeps_syncing_and_stops_cleanly(command, github, repo, todo):
    looked = threading.Event()
    github.meddle = lambda request: looked.set() if "issues?" in request.target else None
    options = ("--github-repo", "acme/shop", "--github-api-url", github.url, "--github-interval", "0.1")
    changes = todo.change.follow(timeout=PATIENCE)
    with running("serve", "--port", "0", *options) as process:
        assert looked.wait(PATIENCE)
        repo.open("Later")
        assert next(each for each in changes if each.entity == "work_item").new["title"] == "Later"
        process.terminate()
        assert process.wait(PATIENCE) == 0


def test_other_commands_import_no_githubkit_and_the_sync_none_of_its_models():
    script = """
import sys, todo_engine_cli.commands.serve
assert "githubkit" not in sys.modules
import todo_engine_github
assert not [name for name in sys.modules if name.startswith("githubkit_schemas") and ".models" in name]
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
