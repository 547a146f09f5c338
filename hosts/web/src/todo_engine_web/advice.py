"""A refusal in a person's words. The engine's hints tell programs which operation to call next."""

import re

from todo_engine import CATALOG, TodoEngineError, UnauthorizedError

# The first whose pattern is in a hint takes its place.
_ON_THE_PAGE = {
    r"take_over=true": "Ask them to hand it over, or take it over.",
    r"criteria_met": "Tick the criteria that are met.",
    r"expected_revision": "What you typed is still here. Save it again to compare the two.",
    r"sprint_close": "Close it first.",
    r"Change start_date or end_date": "Change one of the dates.",
    r"work_item_restore": "Its page can restore it.",
    r"work_item_move": "Choose a parent in this project.",
    r"change the role": "Ask an admin to do it, or to change your role.",
    r"next_cursor": "Go back to the first page.",
    r"X-CSRF-Token": "Copy what you typed, and reload the page.",
    r"--date-order": "Choose the order of dates under Options.",
    r"--encoding": "Export it again, or name its encoding under Options.",
    r"Call scope_set": "Choose a project.",
    r"Name one of yours in `project`": "Choose one of your projects.",
}
_OPERATION = rf"\b(?:{'|'.join(CATALOG)})\b"
_FOR_PROGRAMS = re.compile(rf"{_OPERATION}|\b[Pp]ass [\w`]|`\w+`")
_CLAUSE = re.compile(r"(, or |; |(?<=[.?]) )")
# What follows is a list of people's own names, which may look like anything.
_CHOICES = re.compile(r"(?=Did you mean |Choose from: )")


def for_people(error: TodoEngineError) -> TodoEngineError:
    if isinstance(error, UnauthorizedError):
        return UnauthorizedError("Your sign-in has ended.", "Copy what you typed, and sign in again.")
    advice, *names = _CHOICES.split(error.hint, maxsplit=1)
    own = (text for pattern, text in _ON_THE_PAGE.items() if re.search(pattern, advice))
    hint = " ".join([next(own, None) or _without_calls(advice), *names]).strip()
    message = re.sub(rf"^{_OPERATION}", "That", error.message)
    return TodoEngineError.from_json({"code": error.code, "message": message, "hint": hint})


def _without_calls(hint: str) -> str:
    parts = ["", *_CLAUSE.split(hint.strip())]
    kept = ""
    for joint, clause in zip(parts[::2], parts[1::2], strict=True):
        if not _FOR_PROGRAMS.search(clause):
            kept += joint + clause if kept else clause[:1].upper() + clause[1:]
    return kept if not kept or kept.endswith((".", "?")) else f"{kept}."
