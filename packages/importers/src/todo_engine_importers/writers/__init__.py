"""Work on its way out: our own JSON Lines, a spreadsheet, or an outline to read."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from todo_engine import InvalidError, Todo, choices_hint
from todo_engine_importers.writers.outline import write_outline
from todo_engine_importers.writers.pages import Write
from todo_engine_importers.writers.table import write_table

__all__ = ["EXPORT_FORMATS", "ExportFormat", "Write", "export", "export_format"]


class ExportFormat(NamedTuple):
    suffix: str
    media_type: str
    writer: Callable[[Todo, Write, str | None], int]


def _write_records(todo: Todo, write: Write, project: str | None) -> int:
    return todo.transfer.export(write=write, project=project)


EXPORT_FORMATS: Mapping[str, ExportFormat] = {
    "jsonl": ExportFormat(".jsonl", "application/x-ndjson", _write_records),
    "csv": ExportFormat(".csv", "text/csv; charset=utf-8", write_table),
    "markdown": ExportFormat(".md", "text/markdown; charset=utf-8", write_outline),
}


def export_format(name: str) -> ExportFormat:
    if name.lower() not in EXPORT_FORMATS:
        raise InvalidError(f"There is no export format {name[:80]!r}.", choices_hint(EXPORT_FORMATS, name))
    return EXPORT_FORMATS[name.lower()]


def export(todo: Todo, write: Write, *, format: str = "jsonl", project: str | None = None) -> int:
    """Give `write` the enterprise, or one project, piece by piece. Returns the number of items.

    A refusal comes before the first piece.
    """
    return export_format(format).writer(todo, write, project)
