"""Recognises a file or a folder, and hands it to its reader."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from todo_engine import ImportReport, InvalidError, Source, Todo, choices_hint
from todo_engine_importers.archives import unpacked
from todo_engine_importers.dates import DateOrder
from todo_engine_importers.files import check_size, fault, read_text
from todo_engine_importers.json_records import JsonRecords
from todo_engine_importers.readers import (
    beads,
    github,
    jira,
    linear,
    spreadsheet,
    taskmaster,
    taskwarrior,
    todotxt,
)
from todo_engine_importers.tables import Table, csv_table
lazy from todo_engine_importers.readers import backlogmd
lazy from todo_engine_importers.workbooks import workbook_table

_OWN = "todo-engine"
# In the order in which they are tried.
_JSON_READERS = {"taskmaster": taskmaster, "github": github, "taskwarrior": taskwarrior, "beads": beads}
_TABLE_READERS = {"jira": jira, "linear": linear, "spreadsheet": spreadsheet}
FORMATS: tuple[str, ...] = (*sorted((*_JSON_READERS, *_TABLE_READERS, "backlogmd", "todotxt")), _OWN)

# Where each tool keeps its data, from the repository or from the tool's own folder.
_PLACES = {
    "beads": (".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl", "beads.jsonl"),
    "taskmaster": (".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"),
    "todotxt": ("todo.txt",),
}
_OWN_START = re.compile(rb'\s*\{[^\n]*"format"\s*:\s*"todo-engine"')
# Also after a comment, a fence or a conflict marker, so that the error can name it.
_JSON_START = re.compile(
    r'\s*(?:(?://|/\*|#|```|<<<<<<<).*\n\s*){0,20}(?:\{\s*(?:["\'}/#]|\w+:|\Z)|\[\s*(?:[\[{/]|\]\s*(?:\[|\Z)|\Z))'
)
_CONTROL = re.compile("[\0-\x08\x0e-\x19]")
_FORMAT_HINT = f"Formats: {', '.join(FORMATS)}. A table needs a title column. --format names the format."


def import_path(
    todo: Todo,
    path: str | PathLike[str],
    *,
    format: str | None = None,
    project: str | None = None,
    split: bool = False,
    dry_run: bool = False,
    date_order: str | None = None,
    encoding: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **call: Any,
) -> ImportReport:
    """Import another tracker's file or folder, which may be a zip or a tar, or an export of our own.

    All or nothing. `date_order` is "dmy" or "mdy". `call` takes `scope` and `correlation_id`.
    """
    call |= {"project": project, "dry_run": dry_run, "progress": progress}
    with _opened(path) as path:
        if format == _OWN or (format is None and path.is_file() and _OWN_START.match(_head(path))):
            with path.open("rb") as lines:
                return todo.transfer.load_export(lines=lines, **call)
        source = _read(path, format, date_order, encoding)
    if split and project is None:
        _forget_project_columns(source)
    return todo.transfer.load(source=source, split=split, **call)


def read_source(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Source:
    """The records in another tracker's file or folder, for `todo.transfer.load`."""
    with _opened(path) as path:
        return _read(path, format, date_order, encoding)


def _read(path: Path, format: str | None, date_order: str | None, encoding: str | None) -> Source:
    if format is not None and format not in FORMATS:
        raise InvalidError(f"There is no format {format!r}.", choices_hint(FORMATS, format))
    order: DateOrder | None = next((each for each in get_args(DateOrder) if each == date_order), None)
    if order != date_order:
        raise InvalidError(f"There is no date order {date_order!r}.", "It is dmy or mdy.")
    if path.is_dir():
        format, path = find_in(path, format)
        if format == "backlogmd":
            return backlogmd.read(path, encoding)
    source = _read_file(path, format, order, encoding)
    source.saved_at = source.saved_at or datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return source


def _forget_project_columns(source: Source) -> None:
    """Metadata keeps an item's project in the source only where the item does not go into that project."""
    for item in source.items:
        metadata = item.fields.get("metadata", {})
        for key in ("project", "project_key"):
            if item.project and metadata.get(key) == item.project:
                del metadata[key]


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[Path]:
    try:
        with unpacked(Path(path)) as content:
            yield content
    except OSError as error:
        # A file from an archive lay in a temporary folder, whose path would mean nothing to the user.
        name = error.filename if error.filename and Path(path).is_dir() else path
        raise InvalidError(f"{name} cannot be opened: {error.strerror}.", "Check the path.") from None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def find_in(folder: Path, format: str | None) -> tuple[str, Path]:
    paths = {"backlogmd": backlogmd.find_in(folder) if format in (None, "backlogmd") else None}
    for name, places in _PLACES.items():
        paths[name] = next(filter(Path.is_file, map(folder.joinpath, places)), None)
    found = {name: path for name, path in paths.items() if path and format in (None, name)}
    if len(found) > 1:
        raise InvalidError(f"The folder holds {' and '.join(found)}.", "Choose one with --format.")
    if not found:
        raise InvalidError(f"The folder holds none of {format or ', '.join(paths)}.", "Name the file.")
    return found.popitem()


def _read_file(path: Path, format: str | None, order: DateOrder | None, encoding: str | None) -> Source:
    if not path.is_file():
        raise InvalidError(f"There is no file or folder {path}.", "Check the path.")
    head = _head(path)
    if format == "backlogmd":
        raise InvalidError("Backlog.md is a folder, and this is a file.", "Name the folder.")
    if format == _OWN or _OWN_START.match(head):
        raise InvalidError("An export of todo-engine is not read into records.", "Use import_path.")
    if head.startswith(b"PK\3\4"):
        check_size(path.stat().st_size)
        return _read_table(workbook_table(path, order), format)
    text = read_text(path, encoding)
    if control := _CONTROL.search(text, 0, 16):
        raise fault(
            text.count("\n", 0, control.start()) + 1,
            "it is not text",
            "Unpack an archive, save a workbook as xlsx, or give --encoding.",
        )
    if format in _JSON_READERS or (format is None and _JSON_START.match(text)):
        return _read_json(JsonRecords(text), format)
    if format == "todotxt":
        return todotxt.read(text)
    table = csv_table(text, order)
    # Excel saves a sheet as .txt too. A header of one column may as well be a task.
    if format is None and todotxt.is_named(path.name) and not (table and table.known_columns > 1):
        return todotxt.read(text)
    if not text.strip():
        raise fault(1, "it is empty", "Export it again.")
    if not table and not format and path.suffix.lower() not in (".csv", ".tsv") and todotxt.recognises(text):
        return todotxt.read(text)
    return _read_table(table, format)


def _read_json(records: JsonRecords, format: str | None) -> Source:
    # Any one record may lack the keys that give its format away.
    top = list(islice(records, 20))
    if not top:
        return Source(format=format or "github", warnings=["The file has no records."])
    format = format or next(
        (name for name, each in _JSON_READERS.items() if any(map(each.recognises, top))), None
    )
    if format is None:
        keys = ", ".join(list(top[0])[:8])[:200]
        raise fault(1, f"no known format has the keys {keys}", _FORMAT_HINT)
    try:
        source: Source = _JSON_READERS[format].read(records)
    except (AttributeError, TypeError, KeyError, RecursionError) as error:
        # Readers trust the shape of nested values, which is quicker and shorter than checking each.
        raise records.fault(f"the record is not in the shape that {format} writes ({error})") from error
    return source


def _read_table(table: Table | None, format: str | None) -> Source:
    if table is None:
        raise fault(1, "it is in no known format, and has no header with a title column", _FORMAT_HINT)
    format = format or (
        "jira" if jira.recognises(table) else "linear" if linear.recognises(table) else "spreadsheet"
    )
    if format not in _TABLE_READERS:
        raise fault(1, f"it is a workbook, and not {format}", _FORMAT_HINT)
    source: Source = _TABLE_READERS[format].read(table)
    return source
