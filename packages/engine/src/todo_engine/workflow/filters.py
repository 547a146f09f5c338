"""From a list's filters to conditions on items."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from todo_engine.domain.errors import InvalidError, quoted
from todo_engine.domain.items import LIVE, Item, LinkRecord
from todo_engine.domain.planning import DocumentRecord, MilestoneRecord, ReleaseRecord, SprintRecord
from todo_engine.domain.query import Among, AnyOf, Compare, Condition, Matches, Not, equal, one_of
from todo_engine.domain.readiness import ready
from todo_engine.domain.values import EXACT_TOTAL, STATUSES
from todo_engine.domain.words import (
    DELETED,
    Term,
    citation_tag,
    field_tag,
    kind_tag,
    label_tag,
    metadata_tag,
    project_tag,
)
from todo_engine.runtime.arguments import moment
from todo_engine.runtime.work import Work
from todo_engine.workflow.item_fields import find_stage, is_none
from todo_engine.workflow.plain_names import find_all
from todo_engine.workflow.searching import item_by_id, terms_of

# The index of words knows these too. A `Matches` condition says that over 1,000 items meet it and them.
INDEXED_WITH_WORDS = ("project", "level", "type")

_AGE = re.compile(r"(\d{1,6}(?:\.\d+)?)\s*([smhdw])")
_AGE_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def conditions(work: Work, filters: Mapping[str, Any]) -> list[Condition]:
    """`filters` holds only those that were given."""
    where, projects = _place(work, filters)
    where += [one_of(name, filters[name]) for name in ("status", "priority", "type") if name in filters]
    where += [equal(name, filters[name]) for name in ("level", "blocked") if name in filters]
    where += [
        one_of(name, work.members_filter(filters[name]))
        for name in ("assignee", "creator")
        if name in filters
    ]
    where += _planned(work, filters, projects)
    if "claimed_by" in filters:
        holders = work.members_filter(filters["claimed_by"])
        people = [pk for pk in holders if pk is not None]
        where.append(AnyOf((one_of("holder", holders), one_of("holder_for", people))))
        where += [] if None in holders else [equal("status", "in_progress")]
    if "ready" in filters:
        where.append(ready_now(work) if filters["ready"] else Not(ready_now(work)))
    return where + _dated(work, filters, projects) + _indexed(work, filters, projects)


def _place(work: Work, filters: Mapping[str, Any]) -> tuple[list[Condition], list[int] | None]:
    """An id or project that the call names takes the place of the scope. Also gives the projects meant."""
    where: list[Condition] = []
    if "id" in filters:
        where.append(one_of("pk", [each.pk for each in work.items(filters["id"], or_deleted=True)]))
    if "depends_on" in filters:
        sources = one_of("source", [each.pk for each in work.items(filters["depends_on"])])
        where.append(Among("pk", LinkRecord, "target", (sources, equal("type", "blocks"))))
    names_items = bool(where)
    if "parent" in filters:
        parents = [None if is_none(name) else work.item(name).pk for name in filters["parent"]]
        where.append(one_of("parent", parents))
        names_items = names_items or None not in parents
    if "project" in filters:
        projects = [work.project(key).pk for key in filters["project"]]
        return [one_of("project", projects), *where], projects
    if names_items:
        return [*work.visible(), *where], None
    return [*work.in_scope(), *where], [work.focus.project.pk] if work.focus.project else None


def _planned(work: Work, filters: Mapping[str, Any], projects: list[int] | None) -> list[Condition]:
    where = []
    for kind in (SprintRecord, MilestoneRecord, ReleaseRecord):
        if names := filters.get(kind.ITEM_FIELD):
            pks = [
                each.pk
                for name in names
                if not is_none(name)
                for each in find_all(work, kind, name, projects)
            ]
            where.append(one_of(kind.ITEM_FIELD, [*pks, *(None for name in names if is_none(name))]))
    if "stage" in filters:
        stages = [
            stage
            for each in work.projects
            if projects is None or each.pk in projects
            for stage in each.stages
        ]
        spelt = [None if is_none(name) else find_stage(tuple(stages), name).name for name in filters["stage"]]
        alike = [
            each.name
            for each in stages
            if each.name.casefold() in {name.casefold() for name in spelt if name}
        ]
        where.append(one_of("stage", [*spelt, *alike]))
    return where


def _dated(work: Work, filters: Mapping[str, Any], projects: list[int] | None) -> list[Condition]:
    """A few matches are named outright, or a list in another order would read every item to find them."""

    def narrowed(*bounds: Condition) -> list[Condition]:
        # The index is passed over unless the fields before the date are named.
        where = [one_of("project", work.roster.projects if projects is None else projects), *bounds]
        found = work.ledger.store.values(Item, ("pk",), *where, limit=EXACT_TOTAL + 1)
        return [one_of("pk", [pk for (pk,) in found])] if len(found) <= EXACT_TOTAL else where

    where = []
    if "updated_since" in filters:
        since = time_or_age(filters["updated_since"], "updated_since", work.now)
        where += narrowed(Compare("updated_at", ">=", since))
    if "due_before" in filters:
        statuses = one_of("status", filters.get("status", STATUSES))
        where += narrowed(Compare("due_rank", "<", filters["due_before"]), statuses, live_or_deleted(filters))
    return where


def _indexed(work: Work, filters: Mapping[str, Any], projects: list[int] | None) -> list[Condition]:
    groups: list[tuple[Term, ...]] = [
        (Term(metadata_tag(*each)),) for each in filters.get("metadata", {}).items()
    ]
    if "labels" in filters:
        groups.append(tuple(Term(label_tag(label)) for label in filters["labels"]))
    if "documents" in filters:
        cited = (
            each for name in filters["documents"] for each in find_all(work, DocumentRecord, name, projects)
        )
        groups.append(tuple(Term(citation_tag(each.pk)) for each in cited))
    text = filters.get("text", "")
    named = item_by_id(work, text) if text else None
    terms = [(term,) for term in terms_of(text, named)]
    if "text" in filters and not terms:
        return [AnyOf(())]
    if named:
        by_id = one_of("pk", [named.pk, *_some(work, filters, projects, terms)])
        return [by_id, _matching(work, filters, projects, groups)] if groups else [by_id]
    return [_matching(work, filters, projects, [*groups, *terms])] if groups or terms else []


def _some(
    work: Work, filters: Mapping[str, Any], projects: list[int] | None, groups: Sequence[tuple[Term, ...]]
) -> list[int]:
    """The items that match, and meet the filters on `INDEXED_WITH_WORDS`."""
    allowed = work.identity.projects if projects is None else projects
    if allowed is not None and not allowed:
        return []
    tags = [
        [field_tag("level", filters["level"])] if "level" in filters else [kind_tag(Item.KIND)],
        [field_tag("type", each) for each in filters.get("type", ())],
        [project_tag(each) for each in allowed or ()],
    ]
    wanted = (*groups, *(tuple(map(Term, each)) for each in tags if each))
    matches = Matches((*wanted, (DELETED,))) if filters.get("deleted") else Matches(wanted, (((DELETED,),),))
    return work.ledger.store.some_matches(matches, EXACT_TOTAL + 1)


def _matching(
    work: Work, filters: Mapping[str, Any], projects: list[int] | None, groups: Sequence[tuple[Term, ...]]
) -> Condition:
    """A few matches are named outright. For many, how closely they lie says how best to find a page."""
    found = _some(work, filters, projects, groups)
    if len(found) <= EXACT_TOTAL:
        return one_of("pk", found)
    return work.ledger.store.suited(Matches(tuple(groups)), found)


def live_or_deleted(filters: Mapping[str, Any]) -> Condition:
    return Compare("deleted_at", "!=", None) if filters.get("deleted") else LIVE


def ready_now(work: Work) -> Condition:
    return ready(work.now, [each.pk for each in work.roster.projects.values() if each.status != "active"])


def time_or_age(text: str, name: str, now: datetime) -> datetime:
    try:
        if age := _AGE.fullmatch(text.strip().lower()):
            return now - timedelta(**{_AGE_UNITS[age[2]]: float(age[1])})
        return moment(text.strip())
    except ValueError, OverflowError:
        raise InvalidError(
            f"{quoted(text)} is not a valid {name}.",
            "Give a time such as 2027-03-31T14:00:00Z, a date, or an age such as 30m, 24h or 7d.",
        ) from None
