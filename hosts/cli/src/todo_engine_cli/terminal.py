"""Text on a terminal: made harmless, measured in columns, and wrapped."""

import json
import re
import shutil
import sys
import unicodedata
from typing import Any, TextIO

UNLIMITED = 1_000_000
# Control characters, line separators, the overrides that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WORD = re.compile(r" *[^ ]+")


def harmless(text: str) -> str:
    """One line in which whatever a terminal would obey is spelt out, as JSON spells it."""
    return _UNSAFE.sub(lambda match: json.dumps(match[0])[1:-1], text)


def lines_of(text: str) -> list[str]:
    return [harmless(line.expandtabs(4)) for line in re.split(r"\r?\n", text.rstrip("\r\n"))]


def tell(text: str) -> None:
    """Say something to the user, apart from the result."""
    print(*lines_of(text), sep="\n", file=sys.stderr)


def print_json(value: Any, stream: TextIO, *, one_line: bool = False) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2 if stream.isatty() and not one_line else None)
    print(*map(harmless, text.split("\n")), sep="\n", file=stream)


def result_width() -> int:
    """Lines that go to a pipe stay whole, for grep, unless COLUMNS says otherwise."""
    return shutil.get_terminal_size((UNLIMITED, 0)).columns


def help_width() -> int:
    return shutil.get_terminal_size().columns - 2


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns, text))


def _columns(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def wrapped(text: str, width: int) -> list[str]:
    """Harmless lines of at most `width` columns. textwrap would count a wide character as one."""
    return [part for line in lines_of(text) for part in _wrap(line, width)]


def _wrap(line: str, width: int) -> list[str]:
    if width_of(line) <= width:
        return [line]
    lines, used = [""], 0
    for word in _WORD.findall(line):
        # A word too long for any line, such as a sentence in Chinese, breaks between characters.
        for piece in [word] if width_of(word.lstrip(" ")) <= width else word:
            if used and used + width_of(piece) > width:
                lines.append("")
                used = 0
            if not used and (len(lines) > 1 or width_of(piece) > width):
                piece = piece.lstrip(" ")
            lines[-1] += piece
            used += width_of(piece)
    return lines


def hanging(label: str, text: str, width: int) -> list[str]:
    """`text` after its label, with later lines indented to match."""
    indent = width_of(label)
    first, *rest = wrapped(text, max(width - indent, 10))
    return [label + first, *(" " * indent + line if line else "" for line in rest)]
