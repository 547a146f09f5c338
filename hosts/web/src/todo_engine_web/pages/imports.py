"""Importing an uploaded file."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from todo_engine import LARGEST_REQUEST, InvalidError
from todo_engine_importers import import_path
from todo_engine_web.routing import action, page
from todo_engine_web.visit import Reply, Visit


@page("/admin/import")
def form(visit: Visit) -> Reply:
    return _page(visit)


@action("/admin/import")
def upload(visit: Visit) -> Reply:
    if "file" not in visit.files:
        raise InvalidError("No file was sent.", "Choose one.")
    name, content = visit.files["file"]
    with TemporaryDirectory(prefix="todo-engine-import-") as folder:
        # Some formats are known by their name, which must not lead out of the folder.
        path = Path(folder) / (re.sub(r"[^\w.-]", "_", name[-100:], flags=re.ASCII).lstrip(".") or "upload")
        path.write_bytes(content)
        project, dry_run = visit.form["project"] or None, bool(visit.form["dry_run"])
        report = import_path(visit.todo, path, project=project, dry_run=dry_run)
    return _page(visit, report=report, name=name)


@action("/admin/import/undo")
def undo(visit: Visit) -> Reply:
    visit.todo.change.undo(of_correlation=visit.form["of_correlation"])
    return visit.back("The import is undone.")


def _page(visit: Visit, **result: Any) -> Reply:
    return visit.render("admin/import.html", megabytes=LARGEST_REQUEST // 2**20, **result)
