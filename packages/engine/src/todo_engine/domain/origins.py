"""Where a loaded item came from, and what to change when its source comes again.

The loader compares a source with what it last applied, and not with the item. So only what has changed
at the source is written, and edits made here stay.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec
from attrs import frozen

from todo_engine.domain.items import Item
from todo_engine.domain.records import Record, digest

# Fields that are merged entry by entry.
LISTS = ("labels", "references", "documents", "depends_on", "links")
EMPTY: Mapping[str, Any] = {
    **dict.fromkeys((*LISTS, "comments", "acceptance_criteria"), ()),
    **{"description": "", "metadata": {}, "type": "task", "status": "todo", "priority": "medium"},
}


@frozen(slots=False, kw_only=True)
class Origin(Record):
    KIND = "origin"

    source: str
    ref: str
    item: int
    # The JSON of `summary`. Empty once an undo has taken back what was applied.
    applied: str
    # When the source last changed it, if the source says.
    as_of: datetime | None = None
    # Where the journal stood, and under which correlation id, when it was applied.
    cursor: int
    correlation_id: str


@frozen(slots=False, kw_only=True)
class Bookmark(Record):
    """What a sync keeps between its runs."""

    KIND = "bookmark"

    project: int
    space: str
    key: str
    value: Any


def summary(fields: Mapping[str, Any]) -> str:
    """Enough of each field to tell later whether, and for a list how, it has changed."""
    kept = {}
    for name, value in fields.items():
        if name == "metadata":
            value = {key: digest(each) for key, each in value.items()}
        elif name == "acceptance_criteria":
            value = [[digest(_text(each)), digest(each)] for each in value]
        elif name == "comments":
            value = [digest(each) for each in value]
        elif name == "description":
            value = digest(value)
        kept[name] = value
    return msgspec.json.encode(kept, order="sorted").decode()


def carried_over(earlier: str, applied: str) -> str:
    """For a source that names only some fields each time: what it has applied so far."""
    return msgspec.json.encode(
        msgspec.json.decode(earlier or "{}") | msgspec.json.decode(applied), order="sorted"
    ).decode()


def _text(criterion: str | Mapping[str, Any]) -> str:
    return criterion if isinstance(criterion, str) else criterion["text"]


def changes_since(applied: str, fields: Mapping[str, Any], item: Item, *, is_whole: bool) -> dict[str, Any]:
    """The fields that differ from those applied. A list gives `add_NAME` and `remove_NAME` instead.

    With `is_whole`, a field that the source no longer has is emptied. Otherwise it stays as it is.
    """
    before = msgspec.json.decode(applied or "{}")
    fields = {**({name: EMPTY.get(name) for name in before} if is_whole else {}), **fields}
    after = msgspec.json.decode(summary(fields))
    changes: dict[str, Any] = {}
    for name, value in fields.items():
        old, new = before.get(name), after[name]
        if old == new and name in before:
            continue
        if name in (*LISTS, "comments"):
            known = {digest(each) for each in old or ()}
            changes[f"add_{name}"] = [
                each for each, kept in zip(value, new, strict=True) if digest(kept) not in known
            ]
            still = {digest(each) for each in new}
            changes[f"remove_{name}"] = [each for each in old or () if digest(each) not in still]
        elif name == "metadata":
            changes[name] = {key: each for key, each in value.items() if (old or {}).get(key) != new[key]}
            changes[name] |= dict.fromkeys((old or {}).keys() - new.keys() if is_whole else ())
        elif name == "acceptance_criteria":
            # Those that were added here stay, and those that have not changed keep their check marks.
            sourced = {text for text, _ in (*(old or ()), *new)}
            given = [
                _text(each) if kept in (old or ()) else each for each, kept in zip(value, new, strict=True)
            ]
            changes[name] = [
                *given,
                *(c.text for c in item.acceptance_criteria if digest(c.text) not in sourced),
            ]
        else:
            changes[name] = value
    if removed := changes.get("remove_references"):
        changes["remove_references"] = [each if isinstance(each, str) else each["value"] for each in removed]
    return changes
