"""Imports another tracker's records: every one of them, with a warning for whatever had to be bent."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec
from attrs import evolve

from todo_engine.domain.errors import TooLargeError
from todo_engine.domain.items import Item, split_item_id
from todo_engine.domain.origins import Bookmark, Origin, summary
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Compare, equal, one_of
from todo_engine.domain.records import as_uuid, digest
from todo_engine.domain.values import LARGEST_IMPORT
from todo_engine.loading.entries import Entry, History, PastComment
from todo_engine.loading.loader import Loader
from todo_engine.loading.sources import ImportReport, Source, SourceItem
from todo_engine.loading.surroundings import Surroundings
from todo_engine.loading.tidying import LONGEST_NAME, clean, in_utc, tidy
from todo_engine.runtime.work import Work

MOST_WARNINGS = 1_000
# A larger one would leave no room for the numbers after it.
LARGEST_KEPT_NUMBER = 10**9

# Gets how many items are done, and of how many.
Progress = Callable[[int, int], None]


def import_source(
    work: Work, source: Source, key: str | None, *, split: bool, progress: Progress | None
) -> ImportReport:
    if (given := len(source.items)) > LARGEST_IMPORT:
        raise TooLargeError(f"The file has {given:,} items; the limit is {LARGEST_IMPORT:,}.", "Split it.")
    warnings, around = list(source.warnings), Surroundings(work, source)
    splits = (
        key is None and (split or work.focus.project is None) and any(item.project for item in source.items)
    )
    splits = splits or (key is None and split and bool(source.projects))
    home = None if splits else work.project(key)
    if not source.is_paired:
        source = _without_synced(work, source, home)
    total = len(source.items)
    if synced := given - total:
        warnings.append(f"A sync keeps {synced:,} of these records, so their items stay as they are.")
    for named in source.projects:
        around.describe(home or around.project(named), named)
    _turn_blocks_round(source)
    parents = {item.parent for item in source.items if item.parent}
    entries = []
    for item, ref in zip(source.items, _refs(source.items, warnings), strict=True):
        project = home or (around.project(item.project) if item.project else work.project(None))
        entry = _entry(
            item, ref, project, source, around, partial(_warn, warnings, item.id or item.fields.get("title"))
        )
        if entry.fields.get("type") == "story" and item.id not in parents:
            entry.fields.setdefault("level", "task")
        entries.append(entry)
    around.build(entries)
    prefix = f"import:{source.format}:{home.pk if home else 'split'}:"
    if name := None if source.is_paired else _source_name(work, prefix, entries):
        _adopt_by_uuid(work, name, entries)
    done = iter(range(1, total + 1))
    outcome = Loader(work, name, keeps_history=True).load(
        entries, lambda: progress(next(done), total) if progress else None
    )
    titles = (
        {entry.ref: entry.fields["title"] for entry in entries if entry.ref.startswith("~")}
        if outcome.problems or outcome.notices
        else {}
    )
    for ref, text in (*outcome.problems, *outcome.notices):
        _warn(warnings, titles.get(ref, ref), text)
    if len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS:] = [f"There are {len(warnings) - MOST_WARNINGS:,} more warnings."]
    assert work.ledger.stamp is not None
    return ImportReport(
        format=source.format,
        read=given + len(source.skipped),
        created=len(outcome.created),
        updated=len(outcome.updated),
        unchanged=len(outcome.unchanged) + synced,
        skipped=tuple(source.skipped),
        warnings=tuple(warnings),
        projects=tuple(dict.fromkeys(entry.project.key for entry in entries)),
        correlation_id=work.ledger.stamp.correlation_id,
        dry_run=work.is_dry_run,
    )


def _without_synced(work: Work, source: Source, home: ProjectRecord | None) -> Source:
    """A sync remembers its records' URLs in the space `synced:FORMAT`. A file would only be behind it."""
    places = one_of("project", [each.pk for each in ([home] if home else work.projects)])
    rows = work.ledger.store.values(Bookmark, ("key",), places, equal("space", f"synced:{source.format}"))
    if not (urls := {url for (url,) in rows}):
        return source
    return evolve(source, items=[item for item in source.items if _url_of(item) not in urls])


def _url_of(item: SourceItem) -> str:
    first = next(iter(item.fields.get("references") or ()), "")
    return str(first.get("value") if isinstance(first, dict) else first).casefold()


def _warn(warnings: list[str], name: object, text: str) -> None:
    warnings.append(f"{clean(str(name or 'An item'))[:80]}: {text}")


def _ref(name: str) -> str:
    text = clean(name).strip()
    return text if len(text) <= LONGEST_NAME else digest(text)


def _refs(items: Sequence[SourceItem], warnings: list[str]) -> list[str]:
    """Records that share an id, or a title and have none, are told apart by their order."""
    seen: Counter[str] = Counter()
    refs = []
    for item in items:
        ref = _ref(item.id or "") or f"~{digest(clean(str(item.fields.get('title'))))}"
        seen[ref] += 1
        if seen[ref] > 1 and item.id:
            _warn(warnings, ref, "Another record has this id too. Both come in, and links go to the first.")
        refs.append(ref if seen[ref] == 1 else f"{ref} ({seen[ref]})")
    return refs


def _entry(
    item: SourceItem,
    ref: str,
    project: ProjectRecord,
    source: Source,
    around: Surroundings,
    warn: Callable[[str], None],
) -> Entry:
    fields, overflow = tidy(item.fields, warn)
    status = fields.setdefault("status", "todo")
    comments = [PastComment(None, part, None) for part in overflow if part.strip()]
    comments += around.comments(item.comments)
    created_at = in_utc(item.created_at)
    more: dict[str, Any] = {
        "stage": around.stage(project, item.status_name, status),
        "assignee": around.member(item.assignee),
        "parent": item.parent and _ref(item.parent),
        "depends_on": [*map(_ref, item.depends_on)],
        "links": [(kind, _ref(other)) for kind, other in item.links],
        "comments": comments,
        # No field of an item: it helps to tell this record from another file's with the same id.
        "born": created_at,
    }
    parts = split_item_id(item.id or "")
    history = History(
        number=parts[1] if parts and parts[0] == project.key and parts[1] <= LARGEST_KEPT_NUMBER else None,
        source=f"{source.format}:{_ref(item.id)}" if item.id else source.format,
        uuid=item.uuid and as_uuid(item.uuid),
        creator=around.member(item.creator),
        created_at=created_at,
        updated_at=in_utc(item.updated_at),
        started_at=in_utc(item.started_at),
        finished_at=in_utc(item.finished_at),
        saved_at=in_utc(source.saved_at),
    )
    return Entry(
        ref=ref, project=project, fields=fields | {k: v for k, v in more.items() if v}, history=history
    )


class _Likeness(msgspec.Struct):
    title: str | None = None
    description: str | None = None
    born: str | None = None

    def matches(self, other: _Likeness) -> bool:
        if self.born and other.born and "T00:00:00" not in self.born:
            return self.born == other.born or self.title == other.title
        return self.title == other.title or (
            self.description is not None and self.description == other.description
        )


def _source_name(work: Work, prefix: str, entries: Sequence[Entry]) -> str:
    """The name of the earlier file that this is a version of, or else a new one.

    Files are versions of each other if most records with the same id are alike. Ids alone prove nothing:
    many trackers count from 1.
    """
    by_ref, read = {entry.ref: entry for entry in entries}, msgspec.json.Decoder(_Likeness).decode
    alike: Counter[str] = Counter()
    shared: Counter[str] = Counter()
    family = Compare("source", ">=", prefix), Compare("source", "<", prefix + "~")
    for name, ref, applied, title in _earlier(work, family):
        shared[name] += ref in by_ref
        if entry := by_ref.get(ref):
            own = read(
                summary({k: entry.fields[k] for k in _Likeness.__struct_fields__ if k in entry.fields})
            )
            alike[name] += own.matches(read(applied) if applied else _Likeness(title))
    related = [name for name in shared if 2 * alike[name] >= shared[name]]
    return max(related, key=lambda name: alike[name]) if related else f"{prefix}{len(shared)}"


def _earlier(work: Work, family: tuple[Compare, Compare]) -> list[tuple[str, str, str, str | None]]:
    """Each loaded record's source, ref and summary; or where an undo has cleared that, its item's title."""
    rows = sorted(work.ledger.store.values(Origin, ("source", "ref", "applied", "item"), *family))
    cleared = [item for _, _, applied, item in rows if not applied]
    titles = dict(work.ledger.store.values(Item, ("pk", "title"), one_of("pk", cleared))) if cleared else {}
    return [(name, ref, applied, titles.get(item)) for name, ref, applied, item in rows]


def _adopt_by_uuid(work: Work, source: str, entries: Sequence[Entry]) -> None:
    """An export may come back to where its items already are. Those are known, and not new."""
    by_uuid = {entry.history.uuid: entry for entry in entries if entry.history and entry.history.uuid}
    if not by_uuid:
        return
    store, stamp = work.ledger.store, work.ledger.stamp
    assert stamp is not None
    known = {ref for (ref,) in store.values(Origin, ("ref",), equal("source", source))}
    for pk, uuid, project, updated_at in store.values(
        Item, ("pk", "uuid", "project", "updated_at"), one_of("uuid", by_uuid)
    ):
        entry = by_uuid[uuid]
        assert entry.history is not None
        entry.history.uuid = None
        if entry.ref not in known and project == entry.project.pk:
            is_newer = entry.history.updated_at is not None and entry.history.updated_at > updated_at
            applied = "" if is_newer else summary(entry.fields)
            place: dict[str, Any] = {
                "cursor": work.ledger.last_change,
                "correlation_id": stamp.correlation_id,
            }
            work.ledger.add(
                Origin(source=source, ref=entry.ref, item=pk, applied=applied, as_of=updated_at, **place)
            )


def _turn_blocks_round(source: Source) -> None:
    """Some files name a dependency only at the blocking end. The loader takes it from the end that waits."""
    blocking = [item for item in source.items if item.links and "blocks" in dict(item.links)]
    by_id = {item.id: item for item in reversed(source.items)} if blocking else {}
    blockers: dict[str, list[str]] = {}
    for item in blocking:
        item.id = item.id or item.fields["title"]
        turned = {link for link in item.links if link[0] == "blocks" and link[1] in by_id}
        item.links = tuple(link for link in item.links if link not in turned)
        for _, other in turned:
            blockers.setdefault(other, []).append(item.id)
    for other, ids in blockers.items():
        by_id[other].depends_on = tuple(dict.fromkeys((*by_id[other].depends_on, *ids)))
