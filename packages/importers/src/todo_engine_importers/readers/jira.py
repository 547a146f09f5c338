"""Jira's CSV export, from Cloud or Server."""

import re

from todo_engine import Person, Source, SourceComment
from todo_engine_importers.drafts import Draft, as_list, as_person, as_text, named_project
from todo_engine_importers.readers.spreadsheet import draft_of, project_of
from todo_engine_importers.tables import Table
from todo_engine_importers.vocabulary import STATUSES, plain

_ACCOUNTS = [(role, f"{role}_id") for role in ("assignee", "reporter", "creator", "watchers", "project_lead")]


def recognises(table: Table) -> bool:
    return "key" in table.keys and not {"id", "type", "project_key", "reporter"}.isdisjoint(table.keys)


def read(table: Table) -> Source:
    source = Source(format="jira", warnings=table.warnings)
    keys: dict[str, str] = {}
    people: dict[str, Person | None] = {}
    # Links of a team's own types stay in metadata too, which keeps their type.
    link_columns = sorted({key for key in table.keys if key.startswith("outward_issue_link_")})
    for row in table:
        for role, account in _ACCOUNTS:
            if account in row and not (isinstance(row[account], str) and row[account] in people):
                pairs = zip(as_list(row[account]), map(as_person, as_list(row.get(role))), strict=False)
                people.update(pairs)
        draft = draft_of(row, table)
        item = draft.item
        if item.id and "id" in row:
            keys[_digits(as_text(row["id"]))] = item.id
        _status(draft)
        for column in link_columns:
            item.links += tuple(("relates", other) for other in as_list(row.get(column)))
        item.project = draft.text("project_key") or project_of(item.id)
        if item.project and item.project not in source.projects and "project" in row:
            source.projects[item.project] = named_project(row["project"])
        draft.number("estimate_hours", "original_estimate", 3600)
        item.comments = tuple(_comment(cell, table) for cell in draft.several("comments"))
        # The cell is date;author;file name;URL.
        draft.refer(cell.rpartition(";")[2] for cell in as_list(row.get("attachments")))
        source.items.append(draft.finish())
    # Parents and comments name issues and people by inner ids, which any row may explain.
    for item in source.items:
        item.parent = item.parent and keys.get(_digits(item.parent), item.parent)
        if item.comments:
            item.comments = tuple(
                each._replace(author=each.author and people.get(each.author.name, each.author))
                for each in item.comments
            )
    return source


def _digits(id: str) -> str:
    """A spreadsheet that the file went through may have made 10060 into 10,060 or 10060.0."""
    return re.sub(r"\.0$|[\s.,]", "", id)


def _status(draft: Draft) -> None:
    name, resolution = draft.text("status"), as_text(draft.rest.get("resolution"))
    category = STATUSES.get(plain(draft.text("status_category")))
    draft.status(name, likely=category or ("done" if draft.item.finished_at else None))
    # A team may call any status Ready or Resolved. Its category says whether the work is over.
    if category and (category == "done") != (draft.fields["status"] in ("done", "cancelled")):
        draft.fields["status"] = category
    if draft.fields["status"] == "done" and STATUSES.get(plain(resolution)) == "cancelled":
        draft.rest["status"] = name
        draft.status(resolution)


def _comment(cell: str, table: Table) -> SourceComment:
    """The cell is date;author;text."""
    parts = cell.split(";", 2)
    if len(parts) == 3 and (at := table.time("comments", parts[0])):
        return SourceComment(parts[2], as_person(parts[1]), at)
    return SourceComment(cell)
