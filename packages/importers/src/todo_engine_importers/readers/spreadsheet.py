"""Any table with a title column. Jira's and Linear's readers build on its columns."""

import re
from typing import Any

from todo_engine import LinkType, Source, SourceComment, Status
from todo_engine_importers.drafts import Draft, as_text
from todo_engine_importers.tables import Table
from todo_engine_importers.vocabulary import by_word, plain

_LIST = r"[,;\n]"
_LINKS: tuple[LinkType, ...] = ("blocks", "relates", "duplicates")
_TICKS: dict[str, Status] = by_word(
    {
        "done": "yes, y, true, x, 1, sí, ja, wahr, oui, vrai",
        "todo": "no, n, false, 0, nein, falsch, non, faux",
    }
)


def read(table: Table) -> Source:
    source = Source(format="spreadsheet", warnings=table.warnings)
    for row in table:
        tick = _TICKS.get(plain(as_text(row.get("finished")).replace("✓", "x")))
        if tick:
            del row["finished"]
        draft = draft_of(row, table)
        draft.status(draft.text("status"), likely=tick or ("done" if draft.item.finished_at else None))
        draft.item.status_name = draft.text("stage") or draft.item.status_name
        draft.item.project = as_text(row.get("project_key") or row.get("project")) or None
        draft.item.comments = tuple(map(SourceComment, draft.several("comments")))
        draft.refer(draft.names("attachments", r"\n|[,;]\s+"))
        draft.number("points", "estimate")
        source.items.append(draft.finish())
    _link_by_title(source)
    return source


def draft_of(row: dict[str, Any], table: Table) -> Draft:
    """With the columns that mean the same in every table."""
    id = row.pop("key", None) or row.pop("id", None)
    draft = Draft(row, id, row.pop("title", ""), table.warnings, table.time)
    item = draft.item
    draft.put("description", draft.text("description"))
    draft.type("type")
    draft.priority("priority")
    item.assignee = draft.person("assignee")
    item.creator = draft.person("reporter") or draft.person("creator")
    item.created_at, item.updated_at = draft.time("created"), draft.time("updated")
    item.started_at, item.finished_at = draft.time("started"), draft.time("finished")
    item.parent = draft.text("parent") or draft.text("epic") or None
    item.depends_on = tuple(draft.names("depends_on", _LIST))
    item.links = tuple((kind, other) for kind in _LINKS if kind in row for other in draft.names(kind, _LIST))
    draft.add("labels", draft.names("labels", _LIST))
    for field, key in (("due_date", "due"), ("start_date", "start"), ("defer_until", "defer_until")):
        draft.day(field, key)
    for key in ("sprint", "milestone", "release"):
        # An item that was carried over is in several, of which the last is its own.
        if value := row.get(key):
            draft.put(key, value[-1] if isinstance(value, list) else row.pop(key))
    draft.number("points", "points")
    draft.number("estimate_hours", "hours")
    draft.criteria(draft.text("criteria"))
    draft.refer(draft.names("references", r"\n|[,;]\s+"))
    return draft


def project_of(id: str | None) -> str | None:
    found = re.fullmatch(r"([A-Za-z]\w*)-\d+", id or "")
    return found[1] if found else None


def _link_by_title(source: Source) -> None:
    """People name a parent or a prerequisite by its title, above all in a sheet that has no ids."""
    ids = {item.id for item in source.items}
    named = {name for item in source.items for name in (item.parent, *item.depends_on) if name} - ids
    if not named:
        return
    found: dict[str, str] = {}
    for item in source.items:
        if (title := item.fields["title"]) in named and title not in found:
            item.id = found[title] = item.id or title
    for item in source.items:
        item.parent = item.parent and found.get(item.parent, item.parent)
        item.depends_on = tuple(found.get(name, name) for name in item.depends_on)
