import io
import json
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from todo_engine_cli import main

PLAN = [
    {"ref": "index", "title": "Index products", "estimate_hours": 3},
    {"ref": "box", "title": "Search box", "depends_on": ["index"]},
]
EXAMPLE_FILES = {"notes.md": b"Notes\n", "plan.json": json.dumps(PLAN).encode()}


@dataclass
class Run:
    status: int
    out: str
    err: str


class Cli:
    """Runs a line, written as for a shell, in this process."""

    def __init__(self, capsys, monkeypatch):
        self._capsys, self._monkeypatch = capsys, monkeypatch

    def __call__(self, line, stdin=b""):
        self._monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return Run(main(shlex.split(line)), *self._capsys.readouterr())

    def ok(self, line, stdin=b""):
        run = self(line, stdin)
        assert run.status == 0, f"{line}: {run.err}"
        return run

    def json(self, line, stdin=b""):
        return json.loads(self.ok(f"--json {line}", stdin).out)

    def example(self, line):
        """A line from the help, with the file that it reads."""
        Path("plan.json").write_bytes(EXAMPLE_FILES["plan.json"])
        line, _, file = line.partition(" < ")
        return self.ok(line, EXAMPLE_FILES[file] if file else b"")

    def refused(self, line, stdin=b""):
        """What it says on stderr."""
        run = self(line, stdin)
        assert run.status != 0, run.out
        assert run.out == ""
        assert "The command failed with" not in run.err
        return run.err


@pytest.fixture
def cli(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    return Cli(capsys, monkeypatch)


@pytest.fixture
def web(cli, acme, shared_url, monkeypatch):
    """The command line of alice, in the project WEB, on each store."""
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", shared_url)
    monkeypatch.setenv("TODO_ENGINE_SCOPE", f"{acme.slug}/WEB")
    return cli


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository as the working folder. On the embedded store its project is WEB."""
    root = tmp_path.resolve() / "web"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def empty_store(empty_url, monkeypatch):
    monkeypatch.setenv("TODO_ENGINE_DATABASE_URL", empty_url)
