"""The way in which commands import and export: on a database, or through a team's server."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from todo_engine import Settings, Todo, as_json
from todo_engine_cli.gateway import open_engine
from todo_engine_cli.parsing import Line
from todo_engine_cli.progress import ProgressBar
from todo_engine_cli.remote.address import configured_address
from todo_engine_importers import import_path
from todo_engine_importers.writers import Write, export
lazy from todo_engine_cli.remote.transfers import RemoteTransfers


class Transfers(Protocol):
    def load(self, path: Path, options: Mapping[str, Any], bar: ProgressBar) -> dict[str, Any]:
        """Import a file or a folder, and give the report as JSON."""

    def export(self, write: Write, format: str, project: str | None) -> None:
        """Give `write` the export, piece by piece."""


@dataclass(frozen=True)
class LocalTransfers:
    todo: Todo

    def load(self, path: Path, options: Mapping[str, Any], bar: ProgressBar) -> dict[str, Any]:
        bar.say("Reading")
        progress = bar.counting("Importing", then="Saving")
        # Or the thread that feeds the database would wait 5 ms for its turn after each answer.
        sys.setswitchinterval(0.0003)
        report: dict[str, Any] = as_json(import_path(self.todo, path, progress=progress, **options))
        return report

    def export(self, write: Write, format: str, project: str | None) -> None:
        export(self.todo, write, format=format, project=project)


@contextmanager
def open_transfers(line: Line) -> Iterator[Transfers]:
    if address := configured_address():
        yield RemoteTransfers(address, Settings.load({"scope": line.scope, "actor": line.actor}))
    else:
        # As settings, these wait for the first call. Given to `connect` they would open the session,
        # which needs or makes an enterprise in the empty store that a restore is meant for.
        with open_engine(scope=line.scope, actor=line.actor) as engine:
            yield LocalTransfers(engine.connect())
