"""Turns one record into an item. Each value is taken out as it finds a home, and the rest is metadata."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from functools import lru_cache
from typing import Any

from todo_engine import Person, Priority, SourceComment, SourceItem, SourceProject, Status
from todo_engine_importers.dates import read_time
from todo_engine_importers.vocabulary import PRIORITIES, STATUSES, TYPES, guess_status, plain

_EMPTY: tuple[object, ...] = (None, "", [], {})
_CHECKBOX = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+)?(?:\[([ xX])\]\s*(?:#\d+\s+)?)?(.*)")
_ADDRESSED = re.compile(r"([^<]*)<([^<>]+@[^<>]+)>")
# 1,500 and 1.500 are different numbers in different countries.
_UNCLEAR_NUMBER = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)")
# Here the groups of thousands give themselves away, by a space or by the other mark after them.
_GROUPED_NUMBER = re.compile(r"\d{1,3}([ ,.'])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+|(?<= \d{3}))")
_LONGEST_NAME = 190
_SOMEDAY = date(9999, 12, 30)
_NO_WORDS: dict[str, Any] = {}

# Gets the name of the field and its text.
TimeReader = Callable[[str, str], datetime | None]


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(map(as_text, value))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def as_storable(value: object) -> str:
    """For a project and its parts. The loader mends an item's text, but refuses the file over theirs."""
    return as_text(value).replace("\0", "").encode(errors="replace").decode()


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value in _EMPTY else [value]


def as_number(value: object) -> float | None:
    if type(value) is int and abs(value) < 2**53:
        return value
    text = unicodedata.normalize("NFKC", as_text(value))
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped[1], "")
    elif isinstance(value, str) and _UNCLEAR_NUMBER.fullmatch(text):
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_person(value: object) -> Person | None:
    return _person(as_text(value)) if value else None


@lru_cache(maxsize=4096)
def _person(text: str) -> Person | None:
    name = text.strip().removeprefix("@")
    if found := _ADDRESSED.fullmatch(name):
        return Person(found[1].strip() or found[2], found[2])
    if plain(name) in ("", "unassigned", "none"):
        return None
    return Person(name, name if "@" in name else None)


def as_comment(body: object, author: object, at: object) -> SourceComment:
    return SourceComment(as_text(body), as_person(author), read_time(as_text(at)) if at else None)


def named_project(name: object) -> SourceProject:
    text = " ".join(as_storable(name).split())[:_LONGEST_NAME]
    return SourceProject(fields={"name": text} if text else {})


class Draft:
    __slots__ = ("_read_time", "_warnings", "fields", "item", "rest")

    def __init__(
        self,
        record: dict[str, Any],
        id: object,
        title: object,
        warnings: list[str],
        time_reader: TimeReader = lambda _, text: read_time(text),
    ) -> None:
        self.rest = record
        self.fields: dict[str, Any] = {"title": as_text(title)}
        self.item = SourceItem(id=as_text(id).strip() or None, fields=self.fields)
        self._warnings, self._read_time = warnings, time_reader

    @property
    def name(self) -> str:
        return self.item.id or self.fields["title"][:80] or "An item"

    def warn(self, text: str) -> None:
        self._warnings.append(f"{self.name}: {text}")

    def text(self, key: str) -> str:
        return as_text(self.rest.pop(key, ""))

    def several(self, key: str) -> list[Any]:
        return as_list(self.rest.pop(key, None))

    def names(self, key: str, separator: str = ",") -> list[str]:
        """From a list, or from one text that has separators."""
        if not (value := self.rest.pop(key, None)):
            return []
        parts = value if isinstance(value, list) else re.split(separator, as_text(value))
        return [name for part in parts if (name := as_text(part).strip())]

    def put(self, field: str, value: object) -> None:
        if value:
            self.fields[field] = value

    def add(self, field: str, values: Iterable[object]) -> None:
        self.put(field, list(dict.fromkeys((*self.fields.get(field, ()), *filter(None, values)))))

    def describe(self, key: str, sections: Mapping[str, str] = _NO_WORDS) -> None:
        """The description, followed by the source's other long texts, each under its heading."""
        parts = [self.text(key)]
        parts += [
            f"## {heading}\n\n{text}" for name, heading in sections.items() if (text := self.text(name))
        ]
        self.put("description", "\n\n".join(filter(None, parts)))

    def criteria(self, text: str) -> None:
        """One a line, with or without a bullet and a checkbox."""
        for line in text.split("\n") if text else ():
            if (found := _CHECKBOX.match(line)) and found[2].strip():
                criterion = {"text": found[2].strip(), "checked": found[1] in ("x", "X")}
                self.fields.setdefault("acceptance_criteria", []).append(criterion)

    def person(self, key: str) -> Person | None:
        """The first one. If there are several, metadata keeps them all."""
        value = self.rest.pop(key, None)
        if isinstance(value, list) and value:
            if len(value) > 1:
                self.rest[key] = value
            value = value[0]
        return as_person(value)

    def time(self, key: str) -> datetime | None:
        if not (value := self.rest.get(key)):
            return None
        if at := self._read_time(key, as_text(value).strip()):
            del self.rest[key]
        else:
            self._keep(key, "date")
        return at

    def day(self, field: str, key: str, *, is_local: bool = False) -> None:
        if key in self.rest and (at := self.time(key)):
            # Taskwarrior's "someday" is the end of the last year, which has no local time to the east.
            self.fields[field] = (at.astimezone() if is_local and 1 < at.year < 9999 else at).date()

    def number(self, field: str, key: str, per_unit: float = 1) -> None:
        if (value := self.rest.get(key)) in _EMPTY:
            return
        if (number := as_number(value)) is not None:
            self.fields[field] = number / per_unit
            del self.rest[key]
        else:
            self._keep(key, "number")

    def _keep(self, key: str, kind: str) -> None:
        self.warn(f"Its {key}, {as_text(self.rest[key])[:60]!r}, is not a clear {kind}. It is in metadata.")

    def status(self, name: str, own: Mapping[str, Status] = _NO_WORDS, likely: Status | None = None) -> None:
        """`own` has the format's special words, and `likely` is what the rest of the record suggests."""
        word = plain(name)
        status = own.get(word) or STATUSES.get(word)
        if status is None:
            status = likely or guess_status(name) or "todo"
            if name.strip():
                self.warn(f"Its status {name[:60]!r} is not a known one, and is taken as {status}.")
        self.fields["status"], self.item.status_name = status, name.strip() or None

    def shelve(self, label: str) -> None:
        """For what the source keeps off its board. Its status stands, but no agent is offered it."""
        self.add("labels", [label])
        if self.fields["status"] not in ("done", "cancelled"):
            self.fields["defer_until"] = _SOMEDAY

    def priority(self, key: str, own: Mapping[str, Priority] = _NO_WORDS) -> None:
        if (value := self.rest.get(key)) is not None:
            word = plain(as_text(value))
            if priority := own.get(word) or PRIORITIES.get(word) or PRIORITIES.get(word.lstrip("012345 ")):
                self.fields["priority"] = priority
                del self.rest[key]

    def type(self, key: str) -> None:
        """A type that we do not have under that name also stays in metadata."""
        word = plain(as_text(self.rest.get(key)))
        self.put("type", TYPES.get(word))
        if word == self.fields.get("type"):
            del self.rest[key]

    def refer(self, urls: Iterable[str]) -> None:
        for url in filter(None, urls):
            kind = "pull_request" if re.search(r"/(pull|merge_requests)/\d", url) else "url"
            self.fields.setdefault("references", []).append({"kind": kind, "value": url})

    def finish(self) -> SourceItem:
        item = self.item
        # With no prerequisite to hold it back, an agent would be offered it.
        if item.status_name and not item.depends_on and plain(item.status_name) == "blocked":
            self.fields["status"] = "backlog" if self.fields["status"] == "todo" else self.fields["status"]
        self.put("metadata", {key: value for key, value in self.rest.items() if value or value == 0})
        return self.item
