"""Takes journal entries back, from the newest to the oldest: all of them, or none."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from attrs import frozen

from todo_engine.domain.errors import ConflictError
from todo_engine.domain.items import LIVE, CommentRecord, Item, LinkRecord
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.origins import Origin
from todo_engine.domain.planning import PLAIN_KINDS, PlainRecord, SprintRecord
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import Compare, equal, one_of
from todo_engine.domain.records import evolve
from todo_engine.domain.values import LARGEST_PAGE
from todo_engine.runtime.work import Work
from todo_engine.undoing.aftermath import Aftermath
from todo_engine.undoing.items import ItemReversals
from todo_engine.undoing.reversal import UNDONE, edited_since_creation, reversal
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.graph import Graph
from todo_engine.workflow.plain import pointing_to, save_plain

MOST_CONFLICTS_SHOWN = 25
# They follow from other entries, and go when those are taken back.
IMPLIED = ("blocked", "unblocked", "moved_away")


@frozen(kw_only=True)
class Undone:
    SPARSE = ("dry_run", "kept")

    # How many entries were taken back, and the first 100 things that they were about.
    undone: int
    ids: tuple[str, ...]
    # Give it to change_undo to redo them.
    correlation_id: str
    dry_run: bool = False
    # What undo never touches: members, keys, the enterprise, and a project's existence.
    kept: tuple[str, ...] = ()


class Undo:
    def __init__(self, work: Work, entries: Sequence[ChangeRecord]) -> None:
        """`entries` are newest first."""
        self._work, self._entries = work, entries
        self._conflicts: dict[str, None] = {}
        self._aftermath = aftermath = Aftermath(work, Graph(work.ledger), entries)
        self._editor = Editor(work, rolls_up=aftermath.is_disturbed)
        self._items = ItemReversals(self._editor, aftermath, self._clash)
        self._originals: dict[int | None, dict[str, Any]] = defaultdict(dict)
        for entry in entries:
            self._originals[entry.subject].update(entry.old)
        self._subjects = {entry.cursor: entry.subject for entry in entries}
        self._plain: list[tuple[ChangeRecord, PlainRecord | ProjectRecord]] = []

    def _clash(self, entry: ChangeRecord, reason: str) -> None:
        self._conflicts[f"- {entry.id} (change {entry.cursor}, {entry.action}): {reason.rstrip('.')}."] = None

    def run(self) -> Undone:
        work, undone = self._work, []
        kept: dict[str, None] = {}
        pks = {entry.item for entry in self._entries if entry.item}
        self._editor.graph.read_around(pks)
        for entry in self._entries:
            if not _is_undoable(entry):
                kept[f"{entry.entity} {entry.id}: {entry.action}"] = None
            elif entry.action not in IMPLIED and self._take_back(entry):
                undone.append(entry)
        self._refuse_conflicts()
        self._items.check()
        for entry, record in self._plain:
            if reason := self._misfit(record):
                self._clash(entry, reason)
        self._refuse_conflicts()
        # So that the same plan or file applies in full the next time.
        correlations = one_of("correlation_id", {entry.correlation_id for entry in undone})
        work.ledger.store.update(
            [(each, {"applied": ""}) for each in work.ledger.find(Origin, one_of("item", pks), correlations)]
        )
        assert work.ledger.stamp is not None
        return Undone(
            undone=len(undone),
            ids=tuple(dict.fromkeys(entry.id for entry in reversed(undone)))[:LARGEST_PAGE],
            correlation_id=work.ledger.stamp.correlation_id,
            kept=tuple(kept)[:LARGEST_PAGE],
        )

    def _refuse_conflicts(self) -> None:
        if lines := list(self._conflicts):
            more = (
                [f"- and {len(lines) - MOST_CONFLICTS_SHOWN:,} more"]
                if len(lines) > MOST_CONFLICTS_SHOWN
                else []
            )
            raise ConflictError(
                "\n".join(["Undoing this would overwrite later work:", *lines[:MOST_CONFLICTS_SHOWN], *more]),
                "Nothing was undone. Undo that later work first, or name fewer changes in `cursors`.",
            )

    def _take_back(self, entry: ChangeRecord) -> bool:
        ends = (
            [entry.item, (entry.old or entry.new)["source"]]
            if entry.entity == LinkRecord.KIND
            else [entry.item]
        )
        projects = [item.project for item in self._editor.graph.items([pk for pk in ends if pk])]
        if entry.entity == Item.KIND and "project" in entry.old:
            projects.append(entry.old["project"])
        if not all(map(self._work.identity.sees, projects)):
            self._clash(entry, "it is out of your reach now")
            return False
        if entry.entity == LinkRecord.KIND:
            return self._items.link(entry)
        if entry.entity == CommentRecord.KIND:
            return self._items.comment(entry)
        assert entry.subject is not None
        if entry.entity != Item.KIND:
            return self._take_back_plain(entry, entry.subject)
        if entry.action == "created":
            return self._items.creation(entry)
        return self._items.edit(
            entry, self._originals[entry.subject], self._subjects.get(entry.cause or 0) or entry.subject
        )

    def _take_back_plain(self, entry: ChangeRecord, pk: int) -> bool:
        work = self._work
        old = (
            work.roster.projects[pk]
            if entry.entity == ProjectRecord.KIND
            else work.ledger.get(PLAIN_KINDS[entry.entity], pk)
        )
        values: dict[str, Any]
        if entry.action == "created":
            is_gone = getattr(old, "deleted_at", None) is not None
            values, clashes = (
                ({}, []) if is_gone else ({"deleted_at": work.now}, edited_since_creation(entry, old))
            )
        else:
            values, clashes = reversal(entry, old, self._originals[pk])
        if objection := self._aftermath.objection(entry, old, values, clashes):
            self._clash(entry, objection)
        if objection or not values:
            return False
        new = evolve(old, **values)
        try:
            if isinstance(old, PlainRecord) and isinstance(new, PlainRecord):
                save_plain(work, old, new, UNDONE)
            else:
                work.roster.save(old, new, UNDONE)
        except ConflictError as error:
            self._clash(entry, error.message)
        self._plain.append((entry, new))
        return True

    def _misfit(self, record: PlainRecord | ProjectRecord) -> str | None:
        ledger = self._work.ledger
        if isinstance(record, ProjectRecord):
            stages = {(stage.name, stage.status) for stage in self._work.roster.projects[record.pk].stages}
            used = ledger.store.values(
                Item, ("stage", "status"), equal("project", record.pk), Compare("stage", "!=", None), LIVE
            )
            return None if stages.issuperset(used) else "items are in stages that it would lose"
        record = ledger.get(type(record), record.pk)
        if record.deleted_at and ledger.store.count(Item, pointing_to(self._work, record), LIVE, most=1):
            return "items have been put in it, or cite it"
        running = equal("project", record.project), equal("status", "in_progress"), LIVE
        if isinstance(record, SprintRecord) and ledger.store.count(SprintRecord, *running) > 1:
            return "another sprint has been started since"
        return None


def _is_undoable(entry: ChangeRecord) -> bool:
    if entry.entity == ProjectRecord.KIND:
        return entry.action != "created"
    return entry.entity in (Item.KIND, LinkRecord.KIND, CommentRecord.KIND, *PLAIN_KINDS)
