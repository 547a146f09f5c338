"""Importing an uploaded file."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from todo_engine import LARGEST_REQUEST, InvalidError
from todo_engine_rest import import_upload
from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit


@page("/admin/import")
def form(visit: Visit) -> Reply:
    return _page(visit)


@action("/admin/import")
def upload(visit: Visit) -> Reply:
    if "file" not in visit.files:
        raise InvalidError("No file was sent.", "Choose one.")
    form, (name, content) = visit.form, visit.files["file"]
    with TemporaryDirectory(prefix="todo-engine-upload-") as folder:
        (file := Path(folder, "body")).write_bytes(content)
        report = import_upload(
            visit.todo,
            file,
            filename=name,
            saved_at=_moment(form["saved_at"]),
            split=not form["project"],
            dry_run=bool(form["dry_run"]),
            **form.filled("project", "date_order", "encoding"),
        )
    return _page(visit, report=report, name=name)


def _moment(milliseconds: str) -> datetime | None:
    """A file's time as a browser gives it."""
    is_time = milliseconds.isdecimal() and len(milliseconds) <= 14
    return datetime.fromtimestamp(int(milliseconds) / 1000, UTC) if is_time else None


def _page(visit: Visit, **result: Any) -> Reply:
    return visit.render("admin/import.html", megabytes=LARGEST_REQUEST // 2**20, **result)
