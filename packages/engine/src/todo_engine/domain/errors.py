"""Every refusal, each with a message that names the cause and a hint that says what to do."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import ClassVar

MOST_CHOICES_SHOWN = 60
LONGEST_QUOTE = 80
_KEY = re.compile(r"(te[ck]_)[\w-]{40,}")


class TodoEngineError(Exception):
    """The base of every error that todo-engine raises on purpose."""

    code: ClassVar[str]
    http_status: ClassVar[int]

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message, "hint": self.hint}

    @staticmethod
    def from_json(error: Mapping[str, str]) -> TodoEngineError:
        """The error that `as_json` was called on, as a client of a server gets it."""
        kinds = {kind.code: kind for kind in TodoEngineError.__subclasses__()}
        return kinds.get(error["code"], InternalError)(error["message"], error.get("hint", ""))


class InvalidError(TodoEngineError):
    """The call is malformed, whatever the store holds."""

    code, http_status = "invalid", 400


class UnauthorizedError(TodoEngineError):
    """The caller is not an approved member, or the key is not valid."""

    code, http_status = "unauthorized", 401


class ForbiddenError(TodoEngineError):
    """The caller's role does not allow this."""

    code, http_status = "forbidden", 403


class NotFoundError(TodoEngineError):
    """It does not exist, or the caller may not see it."""

    code, http_status = "not_found", 404


class ConflictError(TodoEngineError):
    """The call goes against what the store holds now."""

    code, http_status = "conflict", 409


class TooLargeError(TodoEngineError):
    """The input is past a stated limit."""

    code, http_status = "too_large", 413


class RateLimitedError(TodoEngineError):
    """The key has made too many requests."""

    code, http_status = "rate_limited", 429


class InternalError(TodoEngineError):
    """What a host reports in place of a bug, of which the caller learns nothing else."""

    code, http_status = "internal", 500

    def __init__(
        self,
        message: str = "todo-engine failed unexpectedly.",
        hint: str = "The server's log has the cause. Check whether a write took effect before repeating it.",
    ) -> None:
        super().__init__(message, hint)


class UnavailableError(TodoEngineError):
    """The database cannot be used just now."""

    code, http_status = "unavailable", 503


def quoted(value: object) -> str:
    """A caller's value as it appears in a message: escaped, and short enough to read."""
    # A key that is pasted into the wrong field must not reach a log.
    text = _KEY.sub(r"\1...", repr(value))
    return text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}..."


def choices_hint(choices: Iterable[str], given: object = None) -> str:
    """List the valid choices, after the nearest one if `given` looks like a slip."""
    names = list(choices)
    if not names:
        return "There are none yet."
    nearest = get_close_matches(given[:LONGEST_QUOTE], names, n=1) if isinstance(given, str) else []
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    more = ", and more" if len(names) > MOST_CHOICES_SHOWN else ""
    return f"{guess}Choose from: {', '.join(names[:MOST_CHOICES_SHOWN])}{more}."
