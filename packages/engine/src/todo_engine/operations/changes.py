"""Reading the journal."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Unpack

import msgspec
from attrs import frozen

from todo_engine.domain.errors import InvalidError, quoted
from todo_engine.domain.items import Item, LinkRecord, split_item_id
from todo_engine.domain.journal import Change, ChangeRecord
from todo_engine.domain.members import MemberRecord
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Among, AnyOf, Compare, Condition, equal, one_of
from todo_engine.domain.values import EXACT_TOTAL, Name
from todo_engine.runtime.definition import Group, reads
from todo_engine.runtime.paging import Page, PageCall, page_size
from todo_engine.runtime.presenter import HIDDEN, named
from todo_engine.runtime.work import Work
from todo_engine.workflow.listing import time_or_age

LONGEST_SHOWN_VALUE = 500
REFERS = {kind.KIND: kind.REFERS for kind in (Item, LinkRecord, MemberRecord, ProjectRecord)}


@frozen(slots=False, kw_only=True)
class ChangePage(Page[Change]):
    # Pass it as `since` later, to get what has happened after this page.
    cursor: int


class Changes(Group):
    """The journal of every write."""

    NAME = "change"

    @reads()
    def list(
        self,
        *,
        since: Annotated[str | int | None, "After this cursor, time, or age such as 24h."] = None,
        id: Annotated[Name | None, "Only this item's history."] = None,
        actor: Annotated[Name | None, "Only what this member did, or had an agent do."] = None,
        of_correlation: Annotated[Name | None, "Only the changes with this correlation id."] = None,
        of_session: Annotated[Name | None, "Only the changes of this session."] = None,
        newest_first: bool = False,
        full: Annotated[bool, "Include long values, which are otherwise named in `omitted`."] = False,
        **call: Unpack[PageCall],
    ) -> ChangePage:
        """List what changed in the scope, oldest first. Pass the result's cursor as since to follow on."""
        work, size = self._work, page_size(call)
        where = _permitted(work)
        if id is not None:
            where.append(equal("item", work.item(id, or_deleted=True).pk))
        where += [
            equal(name, value)
            for name, value in (("correlation_id", of_correlation), ("session", of_session))
            if value
        ]
        if not (id or of_correlation or of_session):
            where += _in_scope(work)
        if actor is not None:
            member = work.member(actor)
            by = equal("actor", member.pk)
            where.append(by if member.kind == "agent" else AnyOf((by, equal("acting_for", member.pk))))
        if since is not None:
            where += _since(work, str(since))
        position = []
        if (cursor := call.get("cursor")) is not None:
            position = [Compare("cursor", "<" if newest_first else ">", _cursor(work, str(cursor), "cursor"))]
        order = ("-cursor",) if newest_first else ("cursor",)
        offset = call.get("offset") or 0
        records = work.ledger.find(
            ChangeRecord, *where, *position, order=order, limit=size + 1, offset=offset
        )
        more, records = len(records) > size, records[:size]
        total = len(records)
        if more or position or offset:
            total = work.ledger.store.count(ChangeRecord, *where, most=EXACT_TOTAL + 1)
        return ChangePage(
            items=present_changes(work, records, full=full),
            total=total,
            total_is_lower_bound=total > EXACT_TOTAL,
            next_cursor=str(records[-1].cursor) if more else None,
            cursor=records[-1].cursor if more and not newest_first else work.ledger.enterprise.last_change,
        )


def _permitted(work: Work) -> list[Condition]:
    allowed = work.identity.projects
    return (
        [] if allowed is None else [one_of(name, [None, *allowed]) for name in ("project", "other_project")]
    )


def _in_scope(work: Work) -> list[Condition]:
    if work.focus.item:
        return [Among("item", Item, "pk", tuple(work.in_scope()))]
    return [equal("project", work.focus.project.pk)] if work.focus.project else []


def _cursor(work: Work, text: str, name: str) -> int:
    if not (
        text.isascii()
        and text.isdigit()
        and len(text) < 19
        and int(text) <= work.ledger.enterprise.last_change
    ):
        raise InvalidError(
            f"{name} is {quoted(text)}, which is not a cursor of this journal.",
            "Pass a cursor that change_list gave, or 0 to start from the beginning.",
        )
    return int(text)


def _since(work: Work, since: str) -> list[Condition]:
    if since.strip().isdigit():
        return [Compare("cursor", ">", _cursor(work, since.strip(), "since"))]
    recent = Compare("at", ">=", time_or_age(since, "since", work.now))
    first = work.ledger.store.aggregate(ChangeRecord, "min", "cursor", recent)
    return [AnyOf(())] if first is None else [Compare("cursor", ">=", first), recent]


def present_changes(work: Work, records: Sequence[ChangeRecord], *, full: bool) -> tuple[Change, ...]:
    names = work.show.names(
        (kind, values[field])
        for record in records
        for values in (record.old, record.new)
        for field, kind in REFERS.get(record.entity, {}).items()
        if field in values
    )
    extras = []
    for record in records:
        old, new = (_named(work, record.entity, values, names) for values in (record.old, record.new))
        long = (
            ()
            if full
            else [field for field in old | new if _is_long(old.get(field)) or _is_long(new.get(field))]
        )
        for field in long:
            old.pop(field, None)
            new.pop(field, None)
        extras.append({"old": old, "new": new, "omitted": tuple(long)})
    return tuple(work.show.all(Change, records, extras))


def _named(work: Work, entity: str, values: Mapping[str, Any], names: Mapping[int, str]) -> dict[str, Any]:
    refers = REFERS.get(entity, {})
    shown = {field: named(value, names) if field in refers else value for field, value in values.items()}
    if entity == Item.KIND and (parts := split_item_id(shown.pop("key", ""))):
        # An item's former id would give away the key of the project that it came from.
        project = work.roster.project_named(parts[0])
        shown = {"id": values["key"] if project and work.identity.sees(project.pk) else HIDDEN} | shown
    return shown


def _is_long(value: Any) -> bool:
    return isinstance(value, str | list | dict) and len(msgspec.json.encode(value)) > LONGEST_SHOWN_VALUE + 2
