"""CSV, with one row an item."""

import codecs
import csv
from collections.abc import Callable, Mapping
from datetime import datetime
from operator import attrgetter
from types import SimpleNamespace

from todo_engine import Todo, WorkItem
from todo_engine_importers.writers.pages import Write, items_of, project_names

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _criteria(item: WorkItem) -> str:
    return "\n".join(f"[{'x' if each.checked else ' '}] {each.text}" for each in item.acceptance_criteria)


COLUMNS: Mapping[str, Callable[[WorkItem], object]] = {
    "ID": attrgetter("id"),
    "Title": attrgetter("title"),
    "Type": attrgetter("type"),
    "Status": attrgetter("status"),
    "Stage": attrgetter("stage"),
    "Priority": attrgetter("priority"),
    "Assignee": attrgetter("assignee"),
    "Project": attrgetter("project"),
    "Parent": attrgetter("parent"),
    "Depends on": attrgetter("depends_on"),
    "Labels": attrgetter("labels"),
    "Sprint": attrgetter("sprint"),
    "Milestone": attrgetter("milestone"),
    "Release": attrgetter("release"),
    "Points": attrgetter("points"),
    "Estimate hours": attrgetter("estimate_hours"),
    "Start date": attrgetter("start_date"),
    "Due date": attrgetter("due_date"),
    "Defer until": attrgetter("defer_until"),
    "Description": attrgetter("description"),
    "Acceptance criteria": _criteria,
    "References": lambda item: "\n".join(each.value for each in item.references),
    "Creator": attrgetter("creator"),
    "Created": attrgetter("created_at"),
    "Updated": attrgetter("updated_at"),
    "Started": attrgetter("started_at"),
    "Finished": attrgetter("finished_at"),
}


def write_table(todo: Todo, write: Write, project: str | None) -> int:
    keys, count = project_names(todo, project), 0
    table = csv.writer(SimpleNamespace(write=lambda row: write(row.encode())))
    # Without the mark, Excel reads the file in the system's old code page.
    write(codecs.BOM_UTF8)
    table.writerow(COLUMNS)
    for key in keys:
        for item in items_of(todo, key):
            table.writerow([_cell(read(item)) for read in COLUMNS.values()])
            count += 1
    return count


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case tuple():
            text = ", ".join(value)
        case datetime():
            text = value.isoformat(timespec="seconds")
        case float():
            text = str(value).removesuffix(".0")
        case _:
            text = str(value)
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text
