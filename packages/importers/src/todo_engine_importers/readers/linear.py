"""Linear's CSV export."""

from todo_engine import Source, Status
from todo_engine_importers.drafts import Draft, named_project
from todo_engine_importers.readers.spreadsheet import draft_of, project_of
from todo_engine_importers.tables import Table
from todo_engine_importers.vocabulary import plain


def recognises(table: Table) -> bool:
    return {"id", "team"} <= {*table.keys} and not {"cycle_number", "canceled"}.isdisjoint(table.keys)


def read(table: Table) -> Source:
    source = Source(format="linear", warnings=table.warnings)
    cycles: set[tuple[str, str]] = set()
    for row in table:
        draft = draft_of(row, table)
        item = draft.item
        draft.status(draft.text("status"), likely=_status_by_dates(draft))
        draft.number("points", "estimate")
        if "bug" in map(plain, draft.fields.get("labels", ())):
            draft.put("type", "bug")
        if "archived" in row:
            draft.shelve("archived")
        if number := draft.text("cycle_number"):
            draft.fields.setdefault("sprint", f"Cycle {number}")
        item.project = project_of(item.id)
        if item.project:
            if item.project not in source.projects:
                source.projects[item.project] = named_project(row.get("team") or item.project)
            start, end = draft.time("cycle_start"), draft.time("cycle_end")
            if (name := draft.fields.get("sprint")) and start and end and (item.project, name) not in cycles:
                cycles.add((item.project, name))
                sprint = {"name": name, "start_date": start.date(), "end_date": end.date()}
                source.projects[item.project].parts.setdefault("sprint", []).append(sprint)
        source.items.append(draft.finish())
    return source


def _status_by_dates(draft: Draft) -> Status | None:
    """Teams name their own statuses, and the export shows their kind only by which dates are set."""
    item = draft.item
    if canceled := draft.time("canceled"):
        item.finished_at = item.finished_at or canceled
        return "cancelled"
    return "done" if item.finished_at else "in_progress" if item.started_at else None
