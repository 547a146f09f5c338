"""Lists, a page at a time. A cursor holds the last row's sort values, so writes do not shift it."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, ClassVar, get_type_hints

import msgspec
from attrs import fields_dict, frozen

from todo_engine.domain.errors import InvalidError
from todo_engine.domain.query import After, Compare, Condition, equal
from todo_engine.domain.records import Record, per_class
from todo_engine.domain.values import DEFAULT_PAGE, EXACT_TOTAL, LARGEST_PAGE
from todo_engine.runtime.arguments import LARGEST_NUMBER, moment, read_text
from todo_engine.runtime.definition import ReadCall
from todo_engine.runtime.ledger import Ledger

# As a total: more than is worth counting.
MANY = -1


class PageCall(ReadCall, total=False):
    """What every list takes."""

    limit: Annotated[int | None, "Rows in the page: 25 by default, 100 at most."]
    cursor: Annotated[str | int | None, "The next_cursor of the page before."]
    offset: Annotated[int | None, "Rows to skip, in place of a cursor."]


@frozen(slots=False, kw_only=True)
class Page[T]:
    SPARSE: ClassVar[tuple[str, ...]] = ("total_is_lower_bound",)

    items: tuple[T, ...]
    total: int
    total_is_lower_bound: bool = False
    next_cursor: str | None


def page_size(call: PageCall) -> int:
    limit = call.get("limit")
    if limit == 0:
        raise InvalidError("limit cannot be 0.", f"Give a number from 1 to {LARGEST_PAGE}.")
    if call.get("cursor") is not None and call.get("offset"):
        raise InvalidError("A list takes cursor or offset, not both.", "Leave offset out.")
    return min(limit or DEFAULT_PAGE, LARGEST_PAGE)


def read_page[R: Record, T](
    ledger: Ledger,
    kind: type[R],
    where: Sequence[Condition],
    order: tuple[str, ...],
    call: PageCall,
    present: Callable[[list[R]], Sequence[T]],
    *,
    total: int | None = None,
    runs: Sequence[Condition] = (),
    whole: type[Record] | None = None,
) -> Page[T]:
    """`total` is the count or `MANY`, if it is known. `runs` narrow the search for the page's rows.

    `whole` is the record that has the sort fields which `kind` lacks.
    """
    # A field that has one value says nothing of the order, and would keep a cursor from using the index.
    # The pk stays: a filter that names its few matches may have several on one page, and one on the next.
    pinned = {each.field for each in where if isinstance(each, Compare) and each.operator == "="} - {"pk"}
    order = tuple(field for field in order if field.lstrip("-") not in pinned) or order
    size, cursor, offset = page_size(call), call.get("cursor"), call.get("offset") or 0
    after = [] if cursor is None else [After(order, _position(str(cursor), whole or kind, order))]
    records = (
        []
        if total == 0
        else ledger.find(kind, *where, *runs, *after, order=order, limit=size + 1, offset=offset)
    )
    next_cursor = None
    if len(records) > size:
        del records[size:]
        last: Record = records[-1]
        if whole and any(field.lstrip("-") not in fields_dict(kind) for field in order):
            last = ledger.find(whole, equal("pk", vars(last)["pk"]))[0]
        next_cursor = _cursor(last, order)
    elif cursor is None and (records or not offset):
        total = offset + len(records)
    is_lower_bound = total == MANY
    if total is None:
        total = ledger.store.count(kind, *where, *runs, most=EXACT_TOTAL + 1)
        is_lower_bound = total > EXACT_TOTAL
    return Page(
        items=tuple(present(records)),
        total=EXACT_TOTAL + 1 if is_lower_bound else total,
        total_is_lower_bound=is_lower_bound,
        next_cursor=next_cursor,
    )


def _mark(kind: type[Record], order: tuple[str, ...]) -> str:
    """Tells lists apart whose cursors would otherwise fit each other, and skip rows."""
    return f"{kind.KIND} {order[0]}"


def _cursor(record: Record, order: tuple[str, ...]) -> str:
    values = [_mark(type(record), order), *(getattr(record, field.lstrip("-")) for field in order)]
    return urlsafe_b64encode(msgspec.json.encode(values)).decode().rstrip("=")


@per_class
def _cursor_type(kind: type[Record], order: tuple[str, ...]) -> Any:
    hints = get_type_hints(kind)
    return tuple.__class_getitem__((str, *(hints[field.lstrip("-")] for field in order)))


def _position(cursor: str, kind: type[Record], order: tuple[str, ...]) -> tuple[Any, ...]:
    with suppress(ValueError, OverflowError, InvalidError):
        mark, *values = msgspec.json.decode(urlsafe_b64decode(cursor + "=="), type=_cursor_type(kind, order))
        if mark == _mark(kind, order):
            return tuple(map(_storable, values))
    raise InvalidError(
        "The cursor does not belong to this list.",
        "Pass next_cursor unchanged, with the same sort, or leave it out to start again.",
    )


def _storable(value: Any) -> Any:
    """A cursor comes from the caller, so its values need the checks that arguments get."""
    if isinstance(value, int) and abs(value) > LARGEST_NUMBER:
        raise OverflowError
    if isinstance(value, datetime):
        return moment(value)
    return read_text(value, "cursor") if isinstance(value, str) else value
