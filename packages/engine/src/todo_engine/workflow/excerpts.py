"""Documents inside a larger answer, within a budget."""

from collections.abc import Sequence

from todo_engine.domain.planning import DocumentRecord, Excerpt


def excerpts(documents: Sequence[DocumentRecord], budget: int) -> tuple[tuple[Excerpt, ...], int]:
    """Each with its whole text, or with none where that does not fit; and the characters left over."""
    found = []
    for document in documents:
        fits = len(document.body) <= budget
        budget -= len(document.body) * fits
        found.append(Excerpt(id=document.uuid, title=document.title, body=document.body if fits else None))
    return tuple(found), budget
