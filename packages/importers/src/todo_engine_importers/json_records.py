"""The objects in JSON Lines, in an array, or in several arrays one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from todo_engine import LARGEST_IMPORT, InvalidError
from todo_engine_importers.files import check_count, fault

JsonObject = dict[str, Any]

_LAST_COMMA = re.compile(r",\s*[]}]")
_GAP = re.compile(r"[\s,\ufeff]*")
# What a file that was edited, merged or pasted has where JSON should be.
_STRAY = {
    ("//", "/*", "#"): "it has a comment, which JSON does not allow",
    ("```",): "it has the fence of a Markdown code block, which is not JSON",
    ("<<<<<<<", "=======", ">>>>>>>"): "it has the marker of a merge conflict that was never resolved",
}
_decode = json.JSONDecoder(strict=False, parse_constant=lambda _: None).raw_decode


def _stray(text: str) -> str | None:
    return next((reason for starts, reason in _STRAY.items() if text.startswith(starts)), None)


class JsonRecords:
    """Decodes one object at a time, so that a large file is never in memory twice."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._start = 0
        if text.count("{") > LARGEST_IMPORT:
            check_count(self)

    def fault(self, reason: str) -> InvalidError:
        """An error about the record that was given last."""
        return fault(self._text.count("\n", 0, self._start) + 1, reason)

    def __iter__(self) -> Iterator[JsonObject]:
        text, end, depth = self._text, 0, 0
        while (gap := _GAP.match(text, end)) and gap.end() < len(text):
            self._start = start = gap.end()
            if text[start] == "{":
                record, end = self._record()
                yield record
            elif text[start] == "[" or (text[start] == "]" and depth):
                depth += 1 if text[start] == "[" else -1
                end = start + 1
                # `gh api --paginate --slurp` wraps its pages in one more array.
                if depth > 2:
                    raise self.fault("its arrays are nested too deeply")
            else:
                found = text[start : start + 20]
                raise self.fault(_stray(found) or f"a JSON object should start at {found!r}")
        if depth:
            self._start = end
            raise self.fault("it ends before its closing ], so it has been cut short")

    def _record(self) -> tuple[JsonObject, int]:
        try:
            return _decode(self._text, self._start)
        except json.JSONDecodeError as error:
            reason = f"{error.msg.removesuffix(' at').removesuffix(' starting')} in column {error.colno}"
            if error.msg.startswith("Unterminated") or not self._text[error.pos :].strip():
                reason = "the JSON ends in the middle of a record, so it has been cut short"
            self._start = min(error.pos, len(self._text.rstrip()))
            # Python points at the comma from 3.13 on, and before that at the bracket after it.
            comma = len(self._text[: error.pos + 1].rstrip("]}").rstrip()) - 1
            if _LAST_COMMA.match(self._text, comma):
                self._start, reason = (
                    comma,
                    "it has a comma before a closing bracket, which JSON does not allow",
                )
            raise self.fault(_stray(self._text[error.pos : error.pos + 20]) or reason) from None
        except RecursionError, ValueError:
            raise self.fault("the record is nested too deeply, or has too long a number") from None
