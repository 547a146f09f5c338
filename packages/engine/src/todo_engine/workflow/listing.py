"""A page of items, with its total from the counters where they have it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from todo_engine.domain.counts import FACETS, WHOLE_PROJECT, Tally
from todo_engine.domain.item_views import ItemRow
from todo_engine.domain.items import LIVE, Item, ItemBrief
from todo_engine.domain.query import Compare, Condition, equal
from todo_engine.domain.values import Status
from todo_engine.runtime.paging import Page, PageCall, read_page
from todo_engine.runtime.work import Work
from todo_engine.workflow.filters import conditions
from todo_engine.workflow.showing import whole_items

SORTS = {
    "status": ("status", "priority", "order", "pk"),
    "priority": ("priority", "order", "pk"),
    "order": ("order", "pk"),
    "created": ("pk",),
    "updated": ("updated_at", "pk"),
    "due": ("due_rank", "pk"),
    "title": ("title", "pk"),
}
TALLIED = ("project", "level", "type", "status", "priority", "blocked")


def list_items(work: Work, given: Mapping[str, Any]) -> Page[ItemRow]:
    # Models send an empty list to mean no filter. But a program that lists no ids must get no items.
    filters = {
        name: value for name, value in given.items() if value is not None and (value != () or name == "id")
    }
    where, sort = conditions(work, filters), filters.get("sort", "status")
    order = tuple(f"-{field}" if sort[0] == "-" else field for field in SORTS[sort.lstrip("-")])
    counts = None if filters.get("deleted") else _counts(work, where)
    total = None if counts is None else counts.total()
    where.append(Compare("deleted_at", "!=", None) if filters.get("deleted") else LIVE)
    call, ledger = cast(PageCall, filters), work.ledger
    if filters.get("full"):
        return read_page(
            ledger, Item, where, order, call, lambda items: whole_items(work, items), total=total
        )
    return read_page(
        ledger,
        ItemBrief,
        where,
        order,
        call,
        lambda items: work.show.all(ItemRow, items),
        total=total,
        whole=Item,
    )


def _counts(work: Work, where: Sequence[Condition]) -> Counter[Status] | None:
    """How many items of each status meet the conditions, if the counters know."""
    plain = [each for each in where if isinstance(each, Compare) and each.field in TALLIED]
    facets = [each for each in where if isinstance(each, Compare) and each.field in FACETS]
    if len(plain) + len(facets) < len(where) or len(facets) > 1:
        return None
    if not any(each.field == "project" for each in plain):
        plain.append(Compare("project", "in", list(work.roster.projects)))

    def summed(facet: str, *owner: Condition) -> Counter[Status]:
        rows = work.ledger.store.sums(Tally, ("status",), equal("facet", facet), *owner, *plain)
        return Counter({status: amount for status, amount, _ in rows})

    if not facets:
        return summed(WHOLE_PROJECT)
    if facets[0].value is None:
        return summed(WHOLE_PROJECT) - summed(facets[0].field)
    return summed(facets[0].field, facets[0]._replace(field="owner"))
