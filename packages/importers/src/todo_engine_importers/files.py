"""Opens what is imported, within the limits."""

import codecs
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

lazy from bs4.dammit import EncodingDetector

from todo_engine import LARGEST_IMPORT, InvalidError, TooLargeError

LARGEST_FILE = 512 * 1024 * 1024


def fault(line: int, reason: str, hint: str = "Export it again, or correct that line.") -> InvalidError:
    return InvalidError(f"The file cannot be read at line {line}: {reason}.", hint)


def check_size(size: int, what: str = "The file", most: int = LARGEST_FILE) -> None:
    if size > most:
        raise TooLargeError(f"{what} has {size:,} bytes; the limit is {most:,}.", "Split it.")


def check_count(records: Iterable[object]) -> None:
    """Counting is far quicker than reading, so too many records are refused before any is read."""
    for _ in islice(records, LARGEST_IMPORT, None):
        raise TooLargeError(f"The file has more than the limit of {LARGEST_IMPORT:,} items.", "Split it.")


def read_text(path: Path, encoding: str | None) -> str:
    check_size(path.stat().st_size)
    try:
        named = [codecs.lookup(encoding).name] if encoding else []
    except LookupError:
        raise InvalidError(f"There is no encoding {encoding!r}.", "Name one such as cp1251.") from None
    # UnicodeDammit itself would also guess, wherever chardet or charset_normalizer is installed.
    data, marked = EncodingDetector.strip_byte_order_mark(path.read_bytes())
    for name in [marked] if marked else named or ["utf-8", "windows-1252"]:
        try:
            return data.decode(name).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(name, "replace").count("\n") + 1
    raise fault(line, "it is cut short, or in an unknown encoding", "Export it again, or give --encoding.")


def lines_of(text: str) -> Iterable[str]:
    """With their ends, and without a second copy of the text."""
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end
