"""What the caller may see, read a page at a time."""

from collections.abc import Callable, Iterator
from typing import Any

from todo_engine import Todo, WorkItem

Write = Callable[[bytes], object]
PAGE = 100


def _rows(todo: Todo, operation: str, **arguments: Any) -> Iterator[Any]:
    page = todo.call(operation, arguments | {"limit": PAGE})
    yield from page.items
    while page.next_cursor:
        page = todo.call(operation, arguments | {"limit": PAGE, "cursor": page.next_cursor})
        yield from page.items


def project_names(todo: Todo, key: str | None) -> dict[str, str]:
    """By key: that project's, or else every project's."""
    found = _rows(todo, "project_list") if key is None else [todo.project.get(id=key)]
    return {each.key: each.name for each in found}


def items_of(todo: Todo, key: str) -> Iterator[WorkItem]:
    # No edit changes this order, so an item comes once even while others write.
    return _rows(todo, "work_item_list", scope=key, full=True, sort="created")
