"""Fits another tracker's values to our limits, without losing any text."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from todo_engine.domain.errors import InvalidError
from todo_engine.domain.values import Level, Title
from todo_engine.runtime.arguments import fields_of, moment
from todo_engine.workflow.inputs import ItemValues

LONGEST_TITLE, LONGEST_NAME = 500, 190
# In characters, of which none takes more than four of the 256 KB.
LONGEST_PART = 64 * 1024
LARGEST_TEXT = 256 * 1024
UNTITLED = "(untitled)"


class _Values(ItemValues, total=False):
    title: Title
    level: Level


def clean(text: str) -> str:
    """Without what no database can store: NUL, and unpaired surrogates."""
    return (
        text.replace("\0", "") if text.isascii() else text.replace("\0", "").encode(errors="replace").decode()
    )


def parts_of(text: str) -> list[str]:
    if len(text) <= LONGEST_PART or len(text.encode()) <= LARGEST_TEXT:
        return [text]
    return [text[start : start + LONGEST_PART] for start in range(0, len(text), LONGEST_PART)]


def in_utc(at: datetime | None) -> datetime | None:
    try:
        return at and moment(at)
    except OverflowError:
        return None


def tidy(given: Mapping[str, Any], warn: Callable[[str], None]) -> tuple[dict[str, Any], list[str]]:
    """The fields as an item can hold them, and the texts that have to go into comments instead."""
    fields = {name: value for name, value in given.items() if value or value == 0}
    values, errors = fields_of(_Values).read_each(fields, "An item")
    if not errors and "title" in values:
        return values, []
    if unknown := fields.keys() - fields_of(_Values).shapes.keys():
        raise InvalidError(
            f"A reader gave the field {min(unknown)!r}, which items do not have.", "Put it in metadata."
        )
    title, description = (clean(str(fields.get(name, ""))) for name in ("title", "description"))
    if not title.strip():
        title = next((line.strip() for line in description.splitlines() if line.strip()), UNTITLED)[
            :LONGEST_TITLE
        ]
        warn("It has no title.")
    elif len(title) > LONGEST_TITLE:
        title, description = title[: LONGEST_TITLE - 1] + "…", f"{title}\n\n{description}".rstrip()
        warn(f"Its title is over {LONGEST_TITLE} characters, so the whole of it starts the description.")
    description, *overflow = parts_of(description)
    if overflow:
        warn("Its description is over 256 KB, and goes on in comments.")
    if any("\0" in str(fields.get(name, "")) for name in ("title", "description")):
        warn("A NUL character was taken out of its text.")
    values = {}
    for name, value in (fields | {"title": title, "description": description}).items():
        value_read, errors = fields_of(_Values).read_each({name: value}, "An item")
        values |= value_read
        if errors:
            warn(f"{errors[0].message} It is kept in a comment.")
            overflow += parts_of(
                clean(f"{name}: {value!r}" if not isinstance(value, str) else f"{name}: {value}")
            )
    return values, overflow
