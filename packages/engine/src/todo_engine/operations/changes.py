"""Reading the journal."""

from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from typing import Annotated, Any, Unpack

import msgspec
from attrs import evolve, frozen

from todo_engine.domain.api_keys import ApiKeyRecord
from todo_engine.domain.errors import ForbiddenError, InvalidError, NotFoundError, quoted
from todo_engine.domain.items import Item, LinkRecord, split_item_id
from todo_engine.domain.journal import Change, ChangeRecord
from todo_engine.domain.members import MemberRecord
from todo_engine.domain.planning import CURRENT, PLAIN_KINDS
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Among, AnyOf, Compare, Condition, EachOf, Not, equal, one_of
from todo_engine.domain.records import Record
from todo_engine.domain.values import EXACT_TOTAL, LARGEST_PAGE, Name
from todo_engine.runtime.definition import Group, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall, page_size
from todo_engine.runtime.path import OperationPath
from todo_engine.runtime.presenter import HIDDEN, named
from todo_engine.runtime.watching import Look, watch, watch_async
from todo_engine.runtime.work import Work
from todo_engine.workflow.filters import time_or_age
lazy from todo_engine.undoing.items import STATUS_TIMES
lazy from todo_engine.undoing.undo import Undo, Undone

LONGEST_SHOWN_VALUE = 500
# A correlation id is free text, from a write that the reader may not see.
NO_CAUSE: dict[str, Any] = {"cause": None, "correlation_id": HIDDEN}
JOURNALLED: tuple[type[Record], ...] = (
    Item,
    LinkRecord,
    MemberRecord,
    ProjectRecord,
    ApiKeyRecord,
    *PLAIN_KINDS.values(),
)
REFERS = {kind.KIND: kind.REFERS for kind in JOURNALLED}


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
        of_session: Annotated[Name | None, "Only the changes of this session; 'current' for yours."] = None,
        newest_first: bool = False,
        full: Annotated[bool, "Include long values, which are otherwise named in `omitted`."] = False,
        **call: Unpack[PageCall],
    ) -> ChangePage:
        """List what changed in the scope, oldest first. Pass the result's cursor as since to follow on."""
        work, size = self._work, page_size(call)
        where = _permitted(work)
        if id is not None:
            where.append(equal("item", work.item(id, or_deleted=True).pk))
        where += _made_in(work, of_correlation, of_session)
        scope = [] if id or of_correlation or of_session else _in_scope(work)
        where += scope or _without_keys(work)
        if actor is not None:
            member = work.member(actor)
            by = equal("actor", member.pk)
            where.append(by if member.kind == "agent" else EachOf((by, equal("acting_for", member.pk))))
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

    @writes()
    def undo(
        self,
        *,
        of_correlation: Annotated[Name | None, "Every change with this correlation id."] = None,
        of_session: Annotated[Name | None, "Every change of this session; 'current' for yours."] = None,
        cursors: Annotated[Sequence[int] | None, "These changes, by their cursors."] = None,
        actor: Annotated[Name | None, "Whose changes, if not your own."] = None,
        dry_run: Annotated[bool, "Check it, and write nothing."] = False,
        **_: Unpack[WriteCall],
    ) -> Undone:
        """Take changes back, as new changes: all of them, or none if that would overwrite later work.

        It never touches members or keys.
        """
        work = self._work
        if not (of_correlation or of_session or cursors):
            raise InvalidError(
                "Nothing says which changes to undo.", "Give of_correlation, of_session or cursors."
            )
        where = [*_permitted(work), *_without_keys(work), *_made_in(work, of_correlation, of_session)]
        entries = work.ledger.find(ChangeRecord, *where, *([one_of("cursor", cursors)] if cursors else []))
        if missing := set(cursors or ()) - {entry.cursor for entry in entries}:
            raise NotFoundError(f"There is no change {min(missing)}.", "change_list shows their cursors.")
        if not entries:
            raise NotFoundError("No change has that correlation id or session.", "change_list shows them.")
        member = None if actor is None else work.member(actor).pk
        chosen = [
            each
            for each in entries
            if (
                (each.actor, each.acting_for) == work.identity.pair
                if member is None
                else member in (each.actor, each.acting_for)
            )
        ]
        if not chosen or (cursors and len(chosen) < len(entries)):
            name = work.roster.member(next(each for each in entries if each not in chosen).actor).name
            raise ForbiddenError(f"Those changes were made by {name}.", f"To undo them, pass actor={name!r}.")
        chosen += _consequences(work, chosen) if cursors else []
        work.is_dry_run = dry_run
        return evolve(Undo(work, sorted(chosen, key=lambda each: -each.cursor)).run(), dry_run=dry_run)

    def follow(self, *, since: str | int | None = None, timeout: float | None = None) -> Generator[Change]:
        """Each change in the scope, from any process, as it is committed. By default from now on.

        It waits out a database that is away, and ends when the engine is closed or after `timeout`
        seconds with no change.
        """
        path = evolve(self._path, in_background=True)
        return watch(path, _follower(path, since), timeout)

    def follow_async(self, *, since: str | int | None = None) -> AsyncGenerator[Change]:
        """`follow`, for `async for`."""
        path = evolve(self._path, in_background=True)
        return watch_async(path, _follower(path, since))


def _follower(path: OperationPath, since: str | int | None) -> Look[Change]:
    changes = Changes(path)
    # Fixed now, and not when the caller first asks for a change.
    first = changes.list(since=since, limit=1, newest_first=since is None)
    position = first.items[0].cursor - 1 if first.items and since is not None else first.cursor

    def look() -> tuple[Sequence[Change], bool]:
        nonlocal position
        page = changes.list(since=position, limit=LARGEST_PAGE, full=True)
        position = page.cursor
        return page.items, page.next_cursor is not None

    return look


def _permitted(work: Work) -> list[Condition]:
    allowed = work.identity.projects
    return (
        [] if allowed is None else [one_of(name, [None, *allowed]) for name in ("project", "other_project")]
    )


def _without_keys(work: Work) -> list[Condition]:
    """API keys' entries, which are in no project, are for those who may list every key."""
    return [] if work.identity.is_full_admin else [Compare("entity", "!=", ApiKeyRecord.KIND)]


def _made_in(work: Work, correlation_id: str | None, session: str | None) -> list[Condition]:
    session = work.session.uuid if session == CURRENT else session
    return [
        equal(name, value)
        for name, value in (("correlation_id", correlation_id), ("session", session))
        if value
    ]


def _consequences(work: Work, entries: Sequence[ChangeRecord]) -> list[ChangeRecord]:
    """The entries that followed from these, or that were another part of one change to a whole subtree."""
    known = {entry.cursor for entry in entries}
    causes = known | {entry.cause for entry in entries if entry.action == "moved" and entry.cause}
    calls = one_of("correlation_id", {entry.correlation_id for entry in entries})
    found = []
    for entry in work.ledger.find(
        ChangeRecord, calls, Compare("cursor", ">", min(known)), *_permitted(work), order=("cursor",)
    ):
        if entry.cause in causes and entry.cursor not in known:
            causes.add(entry.cursor)
            found.append(entry)
    return found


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
    start = time_or_age(since, "since", work.now)
    first = work.ledger.first(
        ChangeRecord, equal("was_latest", True), Compare("at", ">=", start), order=("at",)
    )
    if first is None:
        return [AnyOf(())]
    # Hosts' clocks differ, so later entries are tested too; but in a way that no index invites a sort for.
    return [Compare("cursor", ">=", first.cursor), Not(Compare("at", "<", start))]


def present_changes(work: Work, records: Sequence[ChangeRecord], *, full: bool) -> tuple[Change, ...]:
    names = work.show.names(
        (kind, values[field])
        for record in records
        for values in (record.old, record.new)
        for field, kind in REFERS.get(record.entity, {}).items()
        if field in values
    )
    extras, unseen = [], _hidden_causes(work, records)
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
        extras.append(
            {"old": old, "new": new, "omitted": tuple(long)} | (NO_CAUSE if record.cause in unseen else {})
        )
    return tuple(work.show.all(Change, records, extras))


def _hidden_causes(work: Work, records: Sequence[ChangeRecord]) -> set[int]:
    causes = {record.cause for record in records if record.cause is not None}
    if not causes or work.identity.projects is None:
        return set()
    return causes - {
        each.cursor for each in work.ledger.find(ChangeRecord, one_of("cursor", causes), *_permitted(work))
    }


def _named(work: Work, entity: str, values: Mapping[str, Any], names: Mapping[int, str]) -> dict[str, Any]:
    refers = REFERS.get(entity, {})
    shown = {
        field: named(value, names) if field in refers else value
        for field, value in values.items()
        if entity != Item.KIND or field not in STATUS_TIMES
    }
    if entity == Item.KIND and (parts := split_item_id(shown.pop("key", ""))):
        # An item's former id would give away the key of the project that it came from.
        project = work.roster.project_named(parts[0])
        shown = {"id": values["key"] if project and work.identity.sees(project.pk) else HIDDEN} | shown
    return shown


def _is_long(value: Any) -> bool:
    return isinstance(value, str | list | dict) and len(msgspec.json.encode(value)) > LONGEST_SHOWN_VALUE + 2
