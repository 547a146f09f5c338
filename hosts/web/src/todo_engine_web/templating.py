"""Jinja, with the filters that put the engine's values into words."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import cache
from typing import get_args
from urllib.parse import quote
from zlib import crc32

from jinja2 import Environment, PackageLoader

from todo_engine import ItemRow, ItemType, Priority
from todo_engine_web.assets import static
from todo_engine_web.markdown import markdown
from todo_engine_web.phrases import deed, neighbours

# In the order that work passes through them.
STATUSES = ("backlog", "todo", "in_progress", "in_review", "done", "cancelled")
FINISHED = ("done", "cancelled")
HUES = 8
_AGES = ((86400, "d"), (3600, "h"), (60, "m"))


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def day(when: date | None) -> str:
    if when is None:
        return ""
    return f"{when:%b} {when.day}" + ("" if when.year == datetime.now(UTC).year else f", {when.year}")


def ago(when: datetime) -> str:
    seconds = (datetime.now(UTC) - when).total_seconds()
    if not -60 < seconds < 30 * 86400:
        return day(when)
    return next((f"{seconds // size:.0f}{unit} ago" for size, unit in _AGES if seconds >= size), "just now")


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.2f}".rstrip("0").rstrip(".")


def initials(name: str) -> str:
    parts = name.replace("-", " ").split()
    return "".join(part[0] for part in parts[:2]).upper()


def longest_id(items: Iterable[ItemRow]) -> str:
    return max((each.id for each in items), key=len, default="")


def unmarked(snippet: str) -> str:
    """A line of Markdown without the marks of its headings, bold text and code."""
    return re.sub(r"(?<!\S)#{1,6} |\*\*|`+", "", snippet)


@cache
def templates() -> Environment:
    jinja = Environment(
        loader=PackageLoader("todo_engine_web"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters = (markdown, words, day, ago, number, initials, longest_id, unmarked, deed, neighbours)
    jinja.filters |= {each.__name__: each for each in filters}
    jinja.tests["past"] = lambda when: when < datetime.now(UTC).date()
    jinja.filters["hue"] = lambda name: crc32(name.encode()) % HUES
    jinja.filters["segment"] = lambda name: quote(name, safe="")
    jinja.globals.update(
        static=static,
        STATUSES=STATUSES,
        FINISHED=FINISHED,
        PRIORITIES=get_args(Priority),
        TYPES=get_args(ItemType),
    )
    return jinja
