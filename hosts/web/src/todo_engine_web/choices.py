"""Everything that a picker offers, which may be more than the engine's page."""

from collections.abc import Callable
from typing import Any

from todo_engine import Page

# A menu with more would make a page slow and heavy.
MOST_CHOICES = 500
PAGE = 100


def choices[T](listing: Callable[..., Page[T]], **filters: Any) -> list[T]:
    page = listing(limit=PAGE, **filters)
    found = list(page.items)
    while page.next_cursor and len(found) < MOST_CHOICES:
        page = listing(limit=PAGE, cursor=page.next_cursor, **filters)
        found += page.items
    return found
