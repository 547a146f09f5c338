"""Any table with a title column. Jira's and Linear's readers build on its columns."""

import re
from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any

from todo_engine import LinkType, Source, SourceComment, SourceItem, Status
from todo_engine_importers.drafts import Draft, as_text
from todo_engine_importers.tables import Table
from todo_engine_importers.vocabulary import by_word, plain

_LIST = r"[,;\n]"
_CHECK, _CROSS = re.compile("[✓✔☑✅]"), re.compile("[☐✗✘❌]")
_NOTHING = ("", "none", "n a", "na", "ninguna", "keine", "aucune")
_LINKS: tuple[LinkType, ...] = ("blocks", "relates", "duplicates")
_TICKS: dict[str, Status] = by_word(
    {
        "done": "yes, y, true, x, 1, sí, ja, wahr, oui, vrai",
        "todo": "no, n, false, 0, nein, falsch, non, faux",
    }
)


def read(table: Table) -> Source:
    source = Source(format="spreadsheet", warnings=table.warnings)
    outline = _Outline(table.keys)
    for row in table:
        tick = _take_tick(row, "finished") or _take_tick(row, "status")
        if plain(as_text(row.get("sprint"))) in (*_NOTHING, "backlog"):
            row.pop("sprint", None)
        outline.take_title(row)
        # A title may have commas, so cells are split only once all the titles are known.
        draft = draft_of(row, table, link_separator="\n")
        outline.place(draft.item)
        _status(draft, tick)
        draft.item.status_name = draft.text("stage") or draft.item.status_name
        draft.item.project = as_text(row.get("project_key") or row.get("project")) or None
        draft.item.comments = tuple(map(SourceComment, draft.several("comments")))
        draft.refer(draft.names("attachments", r"\n|[,;]\s+"))
        draft.number("points", "estimate")
        source.items.append(draft.finish())
    _link_by_title(source.items)
    return source


def _take_tick(row: dict[str, Any], key: str) -> Status | None:
    text = _CROSS.sub("no", _CHECK.sub("yes", as_text(row.get(key))))
    # As a status, 1 may as well be the first of several steps.
    tick = None if key == "status" and text.isdigit() else _TICKS.get(plain(text))
    if tick:
        del row[key]
    return tick


def _status(draft: Draft, tick: Status | None) -> None:
    likely = tick or ("done" if draft.item.finished_at else None)
    # On a board a card stays in its section when it is ticked off.
    section = "" if likely == "done" or "status" in draft.rest else draft.text("section")
    draft.status(draft.text("status") or section, likely=likely)


class _Outline:
    """Azure DevOps shows the hierarchy by which of the columns Title 1, Title 2 and so on is filled."""

    def __init__(self, keys: Sequence[str]) -> None:
        deeper = takewhile(keys.__contains__, (f"title_{level}" for level in count(2)))
        self._keys = ["title", *deeper]
        self._level = 0
        self._above: dict[int, SourceItem] = {}

    def take_title(self, row: dict[str, Any]) -> None:
        self._level = min((level for level, key in enumerate(self._keys) if key in row), default=0)
        if self._level:
            row["title"] = row.pop(self._keys[self._level])

    def place(self, item: SourceItem) -> None:
        self._above = {level: each for level, each in self._above.items() if level < self._level}
        if self._above and not item.parent:
            parent = self._above[max(self._above)]
            item.parent = parent.id = parent.id or parent.fields["title"]
        self._above[self._level] = item


def draft_of(row: dict[str, Any], table: Table, link_separator: str = _LIST) -> Draft:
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
    item.depends_on = tuple(draft.names("depends_on", link_separator))
    item.links = tuple(
        (kind, other) for kind in _LINKS if kind in row for other in draft.names(kind, link_separator)
    )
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


def _link_by_title(items: list[SourceItem]) -> None:
    """People name a parent or a prerequisite by its title, above all in a sheet that has no ids."""
    linking = [item for item in items if item.parent or item.depends_on or item.links]
    if not linking:
        return
    by_name = {item.fields["title"].casefold(): item for item in reversed(items)}
    by_name |= {_bare(item.id): item for item in reversed(items) if item.id}
    by_name |= {item.id.casefold(): item for item in reversed(items) if item.id}

    def ids(name: str, item: SourceItem, key: str) -> list[str]:
        if other := by_name.get(name.casefold()) or by_name.get(_bare(name)):
            other.id = other.id or other.fields["title"]
            return [other.id or name]
        if plain(name) in _NOTHING:
            return []
        if key != "parent" and re.search(_LIST, name):
            return [id for part in re.split(_LIST, name) for id in ids(part.strip(), item, key)]
        # It may be prose, or the name of a group that has no row.
        item.fields.setdefault("metadata", {}).setdefault(key, []).append(name)
        return [name]

    for item in linking:
        item.parent = next(iter(ids(item.parent, item, "parent")), None) if item.parent else None
        item.depends_on = tuple(id for name in item.depends_on for id in ids(name, item, "depends_on"))
        item.links = tuple((kind, id) for kind, name in item.links for id in ids(name, item, kind))


def _bare(id: str) -> str:
    """A column of numbers that has gaps is often saved as 1.0, 2.0."""
    return id.casefold().removeprefix("#").removesuffix(".0")
