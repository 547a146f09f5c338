"""The part of a text that shows why it was found."""

import re
from collections.abc import Sequence

from todo_engine.domain.words import Term, fold

BEFORE, LENGTH = 40, 140
BLOCK = 256


def snippet(text: str, terms: Sequence[Term]) -> str:
    """Around the first match, or else the start. An ellipsis marks where the text goes on."""
    found = _first_match(text, terms) or 0
    start = 0 if found <= BEFORE else found - BEFORE
    if start and (space := text.find(" ", start, found)) >= 0:
        start = space + 1
    part = " ".join(text[start : start + LENGTH].split())
    return f"{'…' if start else ''}{part}{'…' if start + LENGTH < len(text) else ''}"


def _first_match(text: str, terms: Sequence[Term]) -> int | None:
    folded = fold(text)
    words = [re.escape(term.word) for term in terms]
    # Looking behind comes last, as `re` skips ahead only to a pattern that starts with letters.
    starts = "|".join(rf"{word}(?<![^\W_]{word})" for word in words)
    match = re.search(starts, folded) or re.search("|".join(words), folded)
    if match is None or text.isascii():
        return match.start() if match else None
    # Folding can change the length, so the position is walked back: by blocks, then by characters.
    position, left = 0, match.start()
    for step in (BLOCK, 1):
        while position < len(text) and (size := len(fold(text[position : position + step]))) <= left:
            position, left = position + step, left - size
    return position
