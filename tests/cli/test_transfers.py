import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.benchmarks import transfers as benchmark
from tests.benchmarks.bare_sql import connect
from tests.support.acme import Acme, open_engine
from tests.support.backlogs import BEADS, titles

on_sqlite = pytest.mark.parametrize("store_kind", ["sqlite"])


@pytest.fixture(autouse=True)
def beads(own_home):
    Path("issues.jsonl").write_bytes(BEADS)


def test_the_report_says_what_came_in_and_how_to_undo_it(web, todo):
    assert "nothing was written" in web.ok("import issues.jsonl --dry-run").out
    assert titles(todo) == []
    run = web.ok("import issues.jsonl")
    assert run.err == ""
    assert "2 created, 0 updated, 0 unchanged, 0 skipped." in run.out
    assert "bd-gone" in run.out.partition("Warnings:")[2]
    again = web.json("import issues.jsonl")
    assert [again[name] for name in ("format", "read", "unchanged", "skipped")] == ["beads", 2, 2, []]
    web.ok(run.out.partition("To undo it: todo-engine ")[2])
    assert titles(todo) == []


@on_sqlite
def test_a_terminal_gets_a_progress_bar_that_is_wiped(web, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    drawn = web.ok("import issues.jsonl").err
    assert "] 50%" in drawn
    assert drawn.endswith("\r\x1b[K")


@on_sqlite
def test_a_missing_file_is_named(web):
    assert "nowhere.csv" in web.refused("import nowhere.csv")
    assert "path is missing" in web.refused("import ''")


@pytest.mark.parametrize("common", ["", "--scope acme/WEB --actor alice"])
def test_an_export_restores_into_an_empty_store(cli, empty_url, common, tmp_path, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", old := f"sqlite:///{tmp_path / 'old.db'}")
    with open_engine(old) as engine:
        Acme.create(engine, "acme").connect().task.create(title="Fix login", assignee="bob")
    cli.ok("export -o all.jsonl")
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", empty_url)
    assert cli.json(f"import all.jsonl --dry-run {common}")["created"] == 1
    assert "Restored the whole enterprise" in cli.ok(f"import all.jsonl {common}").out
    assert [each["slug"] for each in cli.json("enterprise list")["items"]] == ["acme"]
    # The header has the time, and the enterprise gets a new token for its cache.
    assert cli.ok("export").out.splitlines()[2:] == Path("all.jsonl").read_text().splitlines()[2:]


def test_an_export_file_is_private_and_replaces_another_only_when_whole(web, todo):
    todo.task.create(title="Fix login")
    (file := Path("web.csv")).write_text("old")
    assert "NOPE" in web.refused("export --project NOPE -o web.csv")
    assert file.read_text() == "old"
    assert web.json("export -o web.csv")["format"] == "csv"
    assert "WEB-1,Fix login" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    assert list(Path().glob(".*.tmp")) == []
    assert "cannot be written" in web.refused("export -o no/folder.csv")
    assert json.loads(web.ok("export --project WEB").out.splitlines()[0])["project"] == "WEB"


def test_a_backup_is_private_restores_and_replaces_nothing(cli, empty_store, empty_url, store_kind):
    if store_kind == "postgres" and not shutil.which("pg_dump"):
        pytest.skip("no pg_dump")
    with open_engine(empty_url) as engine:
        Acme.create(engine, "acme").connect().task.create(title="Fix login")
    path = Path(cli.json("db backup")["path"])
    assert path.stat().st_mode & 0o777 == 0o600
    assert "Name a new file" in cli.refused(f"db backup {path.name}")
    if store_kind == "postgres":
        assert b"Fix login" in subprocess.check_output(["pg_restore", "--file=-", path])
    else:
        with open_engine(f"sqlite:///{path}") as copy:
            assert titles(Acme(copy, "acme").connect()) == ["Fix login"]


def test_the_doctor_fails_until_a_fault_is_repaired(cli, empty_store, empty_url):
    with open_engine(empty_url) as engine:
        Acme.create(engine, "acme").connect().task.create(title="Fix login")
    assert re.fullmatch(r"Checked enterprises: 1, items: 1, .* Nothing is wrong.\n", cli.ok("doctor").out)
    with closing(connect(empty_url)) as connection:
        connection.execute("UPDATE work_item SET workable = false")
    run = cli("doctor")
    assert (run.status, "acme: In WEB-1, workable is" in run.out, "--repair" in run.err) == (1, True, True)
    assert cli.json("doctor --repair")["repairable"] == 1
    assert cli.json("doctor --enterprise acme")["findings"] == []


@on_sqlite
def test_the_benchmarks_file_imports_without_a_warning(web):
    benchmark.write_beads(Path("many.jsonl"), 120)
    report = web.json("import many.jsonl")
    assert (report["created"], report["warnings"]) == (120, [])
    assert web.json("task list --blocked")["total"] > 0
