"""From a list's filters to conditions, and to a page."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, cast

from todo_engine.domain.errors import InvalidError, quoted
from todo_engine.domain.item_views import ItemRow
from todo_engine.domain.items import LIVE, Item, ItemBrief, LinkRecord, Tally
from todo_engine.domain.members import name_key
from todo_engine.domain.query import Among, AnyOf, Compare, Condition, Matches, Not, equal, one_of
from todo_engine.domain.readiness import ready
from todo_engine.domain.words import Term, label_tag, metadata_tag, query_terms
from todo_engine.runtime.arguments import moment
from todo_engine.runtime.paging import Page, PageCall, read_page
from todo_engine.runtime.work import Work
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
# Filters on these fields alone have their total in the tallies.
TALLIED = ("project", "level", "type", "status", "priority")

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])")
_AGE_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def list_items(work: Work, given: Mapping[str, Any]) -> Page[ItemRow]:
    filters = {name: value for name, value in given.items() if value is not None and value != ()}
    where = conditions(work, filters)
    sort = filters.get("sort", "status")
    order = tuple(f"-{field}" if sort[0] == "-" else field for field in SORTS[sort.lstrip("-")])
    total = None
    if not filters.get("deleted") and all(
        isinstance(each, Compare) and each.field in TALLIED for each in where
    ):
        total = work.ledger.store.aggregate(Tally, "sum", "amount", *where) or 0
    where.append(Compare("deleted_at", "!=", None) if filters.get("deleted") else LIVE)
    call = cast(PageCall, filters)
    if filters.get("full"):
        return read_page(
            work.ledger, Item, where, order, call, lambda items: whole_items(work, items), total=total
        )
    return read_page(
        work.ledger,
        ItemBrief,
        where,
        order,
        call,
        lambda items: work.show.all(ItemRow, items),
        total=total,
        whole=Item,
    )


def conditions(work: Work, filters: Mapping[str, Any]) -> list[Condition]:
    """`filters` holds only those that were given."""
    where = _place(work, filters)
    where += [one_of(name, filters[name]) for name in ("status", "priority", "type") if name in filters]
    where += [equal(name, filters[name]) for name in ("level", "blocked") if name in filters]
    where += [
        one_of(name, work.members_filter(filters[name]))
        for name in ("assignee", "creator")
        if name in filters
    ]
    if "claimed_by" in filters:
        holders = work.members_filter(filters["claimed_by"])
        people = [pk for pk in holders if pk is not None]
        where.append(AnyOf((one_of("holder", holders), one_of("holder_for", people))))
        where += [] if None in holders else [Compare("holder", "!=", None)]
    if "ready" in filters:
        where.append(ready_now(work) if filters["ready"] else Not(ready_now(work)))
    if "updated_since" in filters:
        where.append(
            Compare("updated_at", ">=", time_or_age(filters["updated_since"], "updated_since", work.now))
        )
    if "due_before" in filters:
        where.append(Compare("due_rank", "<", filters["due_before"]))
    return where + _indexed(filters)


def _place(work: Work, filters: Mapping[str, Any]) -> list[Condition]:
    """An id or a project that the call names takes the place of the scope."""
    where: list[Condition] = []
    if "id" in filters:
        where.append(one_of("pk", [work.item(name, or_deleted=True).pk for name in filters["id"]]))
    if "depends_on" in filters:
        sources = one_of("source", [work.item(name).pk for name in filters["depends_on"]])
        where.append(Among("pk", LinkRecord, "target", (sources, equal("type", "blocks"))))
    names_items = bool(where)
    if "parent" in filters:
        parents = [None if name_key(name) == "none" else work.item(name).pk for name in filters["parent"]]
        where.append(one_of("parent", parents))
        names_items = names_items or None not in parents
    if "project" in filters:
        return [one_of("project", [work.project(key).pk for key in filters["project"]]), *where]
    return [*(work.visible() if names_items else work.in_scope()), *where]


def _indexed(filters: Mapping[str, Any]) -> list[Condition]:
    groups: list[tuple[Term, ...]] = [
        (Term(metadata_tag(key, value)),) for key, value in filters.get("metadata", {}).items()
    ]
    if "labels" in filters:
        groups.append(tuple(Term(label_tag(label)) for label in filters["labels"]))
    if "text" in filters:
        terms = query_terms(filters["text"])
        if not terms:
            return [AnyOf(())]
        groups += [(term,) for term in terms]
    return [Matches(tuple(groups))] if groups else []


def ready_now(work: Work) -> Condition:
    return ready(work.now, [each.pk for each in work.roster.projects.values() if each.status != "active"])


def time_or_age(text: str, name: str, now: datetime) -> datetime:
    try:
        if age := _AGE.fullmatch(text.strip().lower()):
            return now - timedelta(**{_AGE_UNITS[age[2]]: float(age[1])})
        return moment(text.strip())
    except (ValueError, OverflowError):
        raise InvalidError(
            f"{quoted(text)} is not a valid {name}.",
            "Give a time such as 2027-03-31T14:00:00Z, a date, or an age such as 30m, 24h or 7d.",
        ) from None
