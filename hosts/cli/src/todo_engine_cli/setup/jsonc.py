"""JSON with comments and trailing commas, edited in place so that the rest of the text stays."""

import json
import re
from collections.abc import Sequence
from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[{{\[]\s*,|(,)(?=\s*[}}\]])")
_TOKEN = re.compile(r"[^\s,:]")
_INDENT = re.compile(r'^[ \t]+(?=")', re.MULTILINE)


def load(text: str) -> Any:
    """The value; an empty object where there is none. A mistake is a `ValueError` with its line."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def put(text: str, path: Sequence[str], value: Any) -> str:
    """Set the member at `path`, of which all but the last step must be objects or missing."""
    if not _plain(text).strip():
        text = (text.rstrip() + "\n{}\n").lstrip()
    plain = _plain(text)
    unit = match[0] if (match := _INDENT.search(plain)) else "  "
    start, end = plain.index("{"), plain.rindex("}") + 1
    for depth, name in enumerate(path):
        members = _members(plain, start)
        if name not in members:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            last = max((stop for _, stop in members.values()), default=None)
            member = f"{json.dumps(name)}: {_written(value, unit)}"
            return _append(text, member, last, end - 1, unit * depth, unit)
        start, end = members[name]
    if isinstance(value, dict):
        return text[:start] + _written(value, unit).replace("\n", "\n" + unit * len(path)) + text[end:]
    return text[:start] + json.dumps(value, ensure_ascii=False) + text[end:]


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0], text)


def _plain(text: str) -> str:
    """Strict JSON in which everything is where it is in `text`."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _members(plain: str, opening: int) -> dict[str, tuple[int, int]]:
    """Where each value of an object starts and ends. Of two with one name the last counts, as in IDEs."""

    def after(position: int) -> int:
        return next(_TOKEN.finditer(plain, position)).start()

    members, decode, position = {}, json.JSONDecoder().raw_decode, after(opening + 1)
    while plain[position] != "}":
        name, position = decode(plain, position)
        start = after(position)
        _, end = decode(plain, start)
        members[name], position = (start, end), after(end)
    return members


def _written(value: Any, unit: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=unit)


def _append(text: str, member: str, last: int | None, closing: int, indent: str, unit: str) -> str:
    """Add a member after the `last` value and any comments that follow it."""
    head = text[:closing].rstrip()
    space = text[len(head) : closing]
    if last is not None:
        if "," in _blanked(_COMMENT, text[last:closing]):
            member += ","
        else:
            head = f"{head[:last]},{head[last:]}"
    added = f"\n{member}".replace("\n", f"\n{indent}{unit}")
    return head + added + (space if "\n" in space else f"\n{indent}") + text[closing:]
