"""A page of items. Where the counters cover the filters, they give its total and say where its rows are."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, cast

from todo_engine.domain.counts import FACETS, WHOLE_PROJECT, Tally
from todo_engine.domain.item_views import ItemRow
from todo_engine.domain.items import LIVE, Item, ItemBrief
from todo_engine.domain.query import Compare, Condition, EachOf, Matches, equal, one_of
from todo_engine.domain.values import PRIORITIES, STATUS_ORDER, Status
from todo_engine.runtime.paging import MANY, Page, PageCall, page_size, read_page
from todo_engine.runtime.work import Work
from todo_engine.workflow.filters import INDEXED_WITH_WORDS, conditions, live_or_deleted
from todo_engine.workflow.showing import whole_items

# Each sort's fields, and the fields that come before them in its index.
SORTS = {
    "status": (("status", "priority", "order", "pk"), ()),
    "priority": (("priority", "order", "pk"), ("status",)),
    "order": (("order", "pk"), ("status", "priority")),
    "created": (("pk",), ("project",)),
    "updated": (("updated_at", "pk"), ("project",)),
    "due": (("due_rank", "pk"), ("project", "status")),
    "title": (("title", "pk"), ("project",)),
}
TALLIED = ("project", "level", "type", "status", "priority", "blocked")
UNCOUNTED = ("creator", "updated_at", "due_rank")
MOST_RUNS = 48
# Sorting this few costs less than reading them in runs.
FEW = 500


def list_items(work: Work, given: Mapping[str, Any]) -> Page[ItemRow]:
    # Models send an empty list to mean no filter. But a program that lists no ids must get no items.
    filters = {
        name: value for name, value in given.items() if value is not None and (value != () or name == "id")
    }
    where, sort, call = conditions(work, filters), filters.get("sort", "status"), cast(PageCall, filters)
    order = tuple(f"-{field}" if sort[0] == "-" else field for field in SORTS[sort.lstrip("-")][0])
    words = where[-1] if where and isinstance(where[-1], Matches) else None
    others = where[:-1] if words else where
    counted = [each for each in where if not _is_tested_by_row(each, filters)]
    counts, are_exact = None if filters.get("deleted") else _counts(work, counted), counted == where
    runs = _runs(work, filters, counts, are_exact=are_exact) if counts and counts.total() > FEW else []
    if not runs and (counts or "priority" in filters):
        # The indexes have the status before the other filters, and are passed over unless it is named.
        runs = [one_of("status", [each for each in STATUS_ORDER if counts is None or counts[each]])]
    total = counts.total() if counts is not None and are_exact else None
    if words and _are_on(others, INDEXED_WITH_WORDS):
        total = MANY
    where.append(live_or_deleted(filters))
    known: dict[str, Any] = {"total": total, "runs": runs}
    if filters.get("full"):
        return read_page(
            work.ledger, Item, where, order, call, lambda items: whole_items(work, items), **known
        )
    return read_page(
        work.ledger,
        ItemBrief,
        where,
        order,
        call,
        lambda items: work.show.all(ItemRow, items),
        whole=Item,
        **known,
    )


def _is_tested_by_row(condition: Condition, filters: Mapping[str, Any]) -> bool:
    """Many items meet it, so each run can test its own rows. The counters then give only an upper bound."""
    if isinstance(condition, Matches):
        return condition.by_row
    # The index by status and priority serves these better in one piece.
    if filters.get("sort", "status").lstrip("-") == "status" or "priority" in filters:
        return False
    return _are_on([condition], UNCOUNTED) or condition in (equal("parent", None), LIVE)


def _are_on(where: Sequence[Condition], fields: Sequence[str]) -> bool:
    return all(isinstance(each, Compare) and each.field in fields for each in where)


def _counts(work: Work, where: Sequence[Condition]) -> Counter[Status] | None:
    """How many items of each status meet the conditions, if the counters know."""
    facets = [each for each in where if isinstance(each, Compare) and each.field in FACETS]
    plain = [each for each in where if each not in facets]
    if len(facets) > 1 or not _are_on(plain, TALLIED):
        return None
    if not any(_are_on([each], ["project"]) for each in plain):
        plain.append(Compare("project", "in", list(work.roster.projects)))

    def summed(facet: str, *owner: Condition) -> Counter[Status]:
        rows = work.ledger.store.sums(Tally, ("status",), equal("facet", facet), *owner, *plain)
        return Counter({status: amount for status, amount, _ in rows})

    if not facets:
        return summed(WHOLE_PROJECT)
    if facets[0].value is None:
        return summed(WHOLE_PROJECT) - summed(facets[0].field)
    return summed(facets[0].field, facets[0]._replace(field="owner"))


def _runs(
    work: Work, filters: Mapping[str, Any], counts: Counter[Status], *, are_exact: bool
) -> list[Condition]:
    """Splits the list into runs that an index has in order, so that no page reads more than its share."""
    sort = filters.get("sort", "status")
    statuses = [status for status in STATUS_ORDER[:: -1 if sort[0] == "-" else 1] if counts[status]]
    fields = list(SORTS[sort.lstrip("-")][1])
    if sort.lstrip("-") == "status":
        is_first_page = are_exact and "cursor" not in filters
        fields += ["status"] if is_first_page or {"status", "priority"} & filters.keys() else []
        if is_first_page:
            wanted = filters.get("offset", 0) + page_size(cast(PageCall, filters))
            statuses = [
                each
                for n, each in enumerate(statuses)
                if sum(map(counts.__getitem__, statuses[:n])) <= wanted
            ]
    if "status" in fields and "priority" not in fields and len(filters.get("priority", ())) > 1:
        fields += ["priority"] if "due" not in sort else []
    values: dict[str, Sequence[Any]] = {"status": statuses, "priority": filters.get("priority", PRIORITIES)}
    if "project" in fields:
        named = [work.project(key) for key in filters.get("project", ())]
        projects = named or ([work.focus.project] if work.focus.project else work.projects)
        values["project"] = [each.pk for each in projects]
    if math.prod(len(values[field]) for field in fields) > MOST_RUNS:
        return []
    return [EachOf(tuple(equal(field, value) for value in dict.fromkeys(values[field]))) for field in fields]
