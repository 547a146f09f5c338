"""A form that edits text. Beside each field it has `was_` and its name: the value that the page showed."""

import re

from todo_engine_web.visit import Fields


def edited(form: Fields, *names: str) -> dict[str, str]:
    """Only these are saved, so that someone else's edit of another field stays."""
    return {name: text for name, text in form.only(*names).items() if text != form[f"was_{name}"]}


def clashing(form: Fields, edits: dict[str, str], current: object) -> list[str]:
    """The edited fields that someone else has meanwhile set to something else."""
    return [
        name
        for name, text in edits.items()
        if _as_sent(getattr(current, name)) not in (form[f"was_{name}"], text)
    ]


def _as_sent(value: object) -> str:
    return "" if value is None else re.sub(r"\r\n?", "\n", str(value))
