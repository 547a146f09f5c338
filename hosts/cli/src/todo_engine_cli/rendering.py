"""A result's JSON as lines for people. The layout follows the shape, so a new result needs no code."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from todo_engine_cli.figures import condensed
from todo_engine_cli.terminal import (
    hanging,
    harmless,
    padded,
    print_json,
    result_width,
    width_of,
    wrapped,
)

Record = Mapping[str, Any]

GAP = "  "
MOST_COLUMNS = 12
NARROWEST_WRAPPED = 20
PAGE_FIELDS = ("items", "total", "total_is_lower_bound", "next_cursor")
# The user's own JSON, in which an empty value or a name such as `at` means nothing to us.
VERBATIM = "metadata"
CHANGES = "changes"
API_KEY_FIELD = "last_used_at"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_MACHINE_ID = re.compile(r"(.*_)?id|uuid|session")
_TIME_FIELD = re.compile(r"(.*_)?at|since")


def show(result: Record, *, as_json: bool) -> None:
    if as_json:
        print_json(result, sys.stdout)
    else:
        print(*render(result, result_width()), sep="\n")


def render(result: Record, width: int) -> list[str]:
    lines = _page(result, width) if {"items", "total"} <= result.keys() else _record(result, width)
    return lines or ["Nothing to show."]


def change_line(change: Record) -> str:
    """One entry of the journal on one line, however long."""
    cells = _cells(change)
    names = ("cursor", "at", "actor", "action", "entity", "id", CHANGES)
    return harmless(GAP.join(cells[name] for name in names if cells.get(name)))


def _page(page: Record, width: int) -> list[str]:
    rows = page["items"]
    total = f"{'at least ' if page.get('total_is_lower_bound') else ''}{page['total']:,}"
    lines = [*_table(rows, width), ""] if rows else []
    lines.append(f"Showing {len(rows)} of {total}.")
    if cursor := page.get("next_cursor"):
        # Never wrapped, as it is there to be copied.
        lines.append(f"Next page: --cursor {harmless(cursor)}")
    rest = _record({name: value for name, value in page.items() if name not in PAGE_FIELDS}, width)
    return [*lines, *([""] if len(rest) > 1 else []), *rest]


def _record(record: Record, width: int) -> list[str]:
    """Short fields side by side with their names; then a section for each long or nested one."""
    fields: dict[str, str] = {}
    sections: dict[str, list[str]] = {}
    inner = width - len(GAP)
    for name, value in condensed(record).items():
        if _is_empty(value) or (name.endswith("_count") and value == 0):
            continue
        if isinstance(value, dict) and name != VERBATIM:
            sections[name] = _record(value, inner)
        elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
            sections[name] = _table(value, inner)
        elif "\n" in (text := _text(name, value)):
            sections[name] = wrapped(text, inner)
        else:
            fields[harmless(name)] = text
    widest = max(map(width_of, fields), default=0)
    lines = [
        line for name, text in fields.items() for line in hanging(padded(name, widest) + GAP, text, width)
    ]
    for name, section in sections.items():
        if section:
            lines += [*([""] if lines else []), f"{harmless(name)}:"]
            lines += [GAP + line if line else "" for line in section]
    return lines


def _table(records: Sequence[Record], width: int) -> list[str]:
    rows = [_cells(record) for record in records]
    names = [name for name in _names(rows) if any(row.get(name) for row in rows)]
    if len(names) > MOST_COLUMNS:
        return [line for record in records for line in ("-" * min(width, 40), *_record(record, width))][1:]
    # They would take the room of everything that a person reads.
    hidden = [
        name
        for name in names
        if _MACHINE_ID.fullmatch(name) and all(_UUID.fullmatch(row.get(name, "")) for row in rows)
    ]
    # Nothing else names an API key. Its id goes below the row, where it is whole and can be copied.
    needed = ["id"] if all(API_KEY_FIELD in record for record in records) else []
    hidden = [name for name in hidden if name not in needed]
    names = [name for name in names if name not in hidden]
    widths = _column_widths([name for name in names if name not in needed], rows, width)
    below = [name for name in names if name not in widths]
    lines = _row({name: name.upper() for name in widths}, widths)
    for row in rows:
        lines += _row(row, widths)
        for name in below:
            if row.get(name):
                label = f"{name}: " if needed or len(below) > 1 else ""
                lines += hanging(GAP * 2 + label, row[name], width)
    return lines + (wrapped(f"(--json also has {', '.join(hidden)})", width) if hidden else [])


def _names(rows: Sequence[Record]) -> list[str]:
    """Every row's fields in order, although a row may leave some out."""
    return list(dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row))


def _column_widths(names: Sequence[str], rows: Sequence[Mapping[str, str]], width: int) -> dict[str, int]:
    """The columns that fit, with the widest wrapped if need be. The others go below each row."""
    widths = {
        name: max(len(name), *(width_of(harmless(row.get(name, "").expandtabs(4))) for row in rows))
        for name in names
        if name != CHANGES and not any("\n" in row.get(name, "") for row in rows)
    }
    while widths and (excess := sum(widths.values()) + len(GAP) * (len(widths) - 1) - width) > 0:
        widest = max(widths, key=widths.__getitem__)
        if widths[widest] - excess >= NARROWEST_WRAPPED:
            widths[widest] -= excess
        else:
            del widths[widest]
    return widths


def _row(cells: Mapping[str, str], widths: Mapping[str, int]) -> list[str]:
    columns = [(wrapped(cells.get(name, ""), width), width) for name, width in widths.items()]
    return [
        GAP.join(padded(lines[at] if at < len(lines) else "", width) for lines, width in columns).rstrip()
        for at in range(max((len(lines) for lines, _ in columns), default=0))
    ]


def _cells(record: Record) -> dict[str, str]:
    fields = condensed(record, in_row=True)
    if isinstance(fields.get("old"), dict) and isinstance(fields.get("new"), dict):
        fields[CHANGES] = _differences(fields.pop("old"), fields.pop("new"), fields.pop("omitted", ()))
    return {harmless(name): _text(name, value) for name, value in fields.items()}


def _differences(old: Record, new: Record, omitted: Sequence[str]) -> str:
    parts = [
        f"{name}: " + " -> ".join(_compact(side[name]) for side in (old, new) if name in side)
        for name in {**old, **new}
    ]
    return "; ".join([*parts, *(f"{name}: (long; see --full)" for name in omitted)])


def _text(name: str, value: Any) -> str:
    if _is_empty(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    if isinstance(value, str):
        if _TIME_FIELD.fullmatch(name):
            with suppress(ValueError):
                return f"{datetime.fromisoformat(value).astimezone():%Y-%m-%d %H:%M}"
        return value
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return ", ".join(value)
    if isinstance(value, list) and all(isinstance(each, dict) for each in value):
        return ", ".join(" ".join(_cells(each).values()) for each in value)
    return _compact(value)


def _is_empty(value: Any) -> bool:
    return value in (None, "", [], {})


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
