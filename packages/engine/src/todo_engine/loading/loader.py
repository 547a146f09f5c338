"""Loads a source's entries: creates those that are new, and merges those that it has loaded before."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from todo_engine.domain.errors import NotFoundError, TodoEngineError, quoted
from todo_engine.domain.items import Item, LinkRecord
from todo_engine.domain.origins import Origin, carried_over, changes_since, summary
from todo_engine.domain.query import equal
from todo_engine.domain.records import evolve
from todo_engine.domain.values import NOT_STARTED, LinkType
from todo_engine.loading.creation import Creation, first_status
from todo_engine.loading.entries import Entry, Outcome
from todo_engine.loading.history import merge_history
from todo_engine.runtime.work import Work
from todo_engine.workflow.editing import Editor

LinkEdit = tuple[Entry, LinkType, str]
GRAPH_CHANGES = ("parent", "add_depends_on", "remove_depends_on", "add_links", "remove_links")


class Loader:
    """It goes on past a problem, so as to report all of them. A caller that cannot accept any rolls back.

    With `keeps_history`, statuses stand as the source has them, and a name is never an id of ours.
    """

    def __init__(self, work: Work, source: str | None, *, keeps_history: bool = False) -> None:
        self.outcome = Outcome()
        self.editor = Editor(work, rolls_up=lambda parent: not keeps_history)
        self._work, self._source, self._keeps_history = work, source, keeps_history
        known = work.ledger.find(Origin, equal("source", source)) if source else []
        self._origins = {origin.ref: origin for origin in known}
        self._refs: set[str] = set()
        self._touched: set[str] = set()
        self._restored: set[int] = set()

    def knows(self, ref: str) -> bool:
        return ref in self._origins

    def load(self, entries: Sequence[Entry], progress: Callable[[], None] = lambda: None) -> Outcome:
        outcome = self.outcome
        self._refs = {entry.ref for entry in entries}
        known = self._present([entry for entry in entries if entry.ref in self._origins])
        new = [entry for entry in entries if entry.ref not in self._origins]
        for entry in (*known, *new):
            self._drop_dangling(entry)
        changes = [(entry, found) for entry in known if (found := self._changes(entry)) is not None]
        for entry, found in changes:
            self._link_all(_links(entry, found, "remove_"), exists=False)
        creation = Creation(self.editor, new, self._item, outcome)

        def created(entry: Entry, item: Item) -> None:
            self._remember(entry, item.pk)
            progress()

        creation.write(created)
        self.editor.propagation.settle()
        for entry, found in changes:
            self._update(entry, found)
        fresh = {entry.ref for entry in new}
        edits = [
            edit
            for entry in new
            for edit in _links(entry, entry.fields)
            if edit[1] != "blocks" or edit[2] not in fresh
        ]
        self._link_all(
            [*edits, *(edit for entry, found in changes for edit in _links(entry, found, "add_"))],
            exists=True,
        )
        for entry in () if self._keeps_history else creation.in_working_order:
            self._move_on(
                entry,
                entry.fields
                if entry.fields.get("status", "todo") != first_status(entry) or "stage" in entry.fields
                else {},
            )
        for entry, found in changes:
            self._move_on(entry, {} if self._keeps_history else found)
            self._remember(entry, self._origins[entry.ref].item)
        for entry in (each for each in entries if each.ref not in fresh):
            changed = outcome.created if self._origins[entry.ref].item in self._restored else outcome.updated
            (changed if entry.ref in self._touched else outcome.unchanged).append(entry.ref)
            progress()
        return outcome

    def _present(self, known: list[Entry]) -> list[Entry]:
        """Those whose items are still here. What an undo deleted comes back, and nothing else does."""
        work, present = self._work, []
        pks = [origin.item for origin in self._origins.values()]
        items = {each.pk: each for each in work.show.briefs(pks)}
        undone = [
            origin.item
            for origin in self._origins.values()
            if not origin.applied and origin.ref in self._refs
        ]
        for item in sorted(self.editor.graph.items(undone), key=lambda each: each.depth):
            parent = self.editor.graph.parent(item)
            if not item.live and work.identity.sees(item.project) and (parent is None or parent.live):
                old = self.editor.graph.item(item.pk)
                items[item.pk] = restored = evolve(old, deleted_at=None, deleted_with=None)
                self.editor.propagation.write(old, restored, "restored")
                self._restored.add(item.pk)
        for ref, origin in self._origins.items():
            item_now = items[origin.item]
            if item_now.deleted_at is None and work.identity.sees(item_now.project):
                self.outcome.items[ref] = item_now.pk, item_now.key
        for entry in known:
            if entry.ref in self.outcome.items:
                present.append(entry)
            else:
                self.outcome.notices.append((entry.ref, "Its item has been deleted here, and stays so."))
        return present

    def _item(self, name: str) -> Item:
        if name in self.outcome.items:
            return self.editor.graph.item(self.outcome.items[name][0])
        if name in self._origins or self._keeps_history:
            raise NotFoundError(f"There is no item {quoted(name)}.")
        return self._work.item(name)

    def _is_gone(self, name: str) -> bool:
        if name in self.outcome.items:
            return False
        return name in self._origins or self._keeps_history or not self._work.item(name, or_deleted=True).live

    def _drop_dangling(self, entry: Entry) -> None:
        fields = entry.fields

        def is_there(name: str, role: str) -> bool:
            if name == entry.ref:
                self.outcome.problems.append((entry.ref, f"It cannot be its own {role}: that is a cycle."))
                return False
            if name in self.outcome.items or (name in self._refs and name not in self._origins):
                return True
            try:
                return bool(self._item(name))
            except NotFoundError:
                # A plan that is applied again may well still name what has since been deleted.
                is_expected = name in self._origins and (role != "parent" or entry.ref in self._origins)
                fate = "was deleted" if name in self._origins else "does not exist"
                report = self.outcome.notices if is_expected else self.outcome.problems
                report.append(
                    (
                        entry.ref,
                        f"Its {role} {quoted(name)} {fate}.",
                    )
                )
                return False

        if fields.get("parent") is not None and not is_there(fields["parent"], "parent"):
            del fields["parent"]
        if fields.get("depends_on"):
            fields["depends_on"] = [
                name for name in dict.fromkeys(fields["depends_on"]) if is_there(name, "prerequisite")
            ]
        if fields.get("links"):
            fields["links"] = [
                link for link in dict.fromkeys(fields["links"]) if is_there(link[1], "linked item")
            ]

    def _changes(self, entry: Entry) -> dict[str, Any] | None:
        origin = self._origins[entry.ref]
        if summary(entry.fields) == origin.applied:
            return None
        if origin.applied and origin.as_of and (as_of := _as_of(entry)) and as_of < origin.as_of:
            self.outcome.notices.append((entry.ref, "A newer version of it has already been loaded."))
            return None
        return changes_since(
            origin.applied, entry.fields, self._item(entry.ref), is_whole=self._keeps_history
        )

    @contextmanager
    def _trying(self, entry: Entry) -> Iterator[None]:
        before = self._work.ledger.last_change
        try:
            yield
        except TodoEngineError as error:
            self.outcome.problems.append((entry.ref, f"{error.message} {error.hint}".strip()))
        if self._work.ledger.last_change != before:
            self._touched.add(entry.ref)

    def _update(self, entry: Entry, changes: dict[str, Any]) -> None:
        fields = {name: value for name, value in changes.items() if name not in GRAPH_CHANGES}
        if not self._origins[entry.ref].applied:
            self._touched.add(entry.ref)
        with self._trying(entry):
            if self._keeps_history:
                kept = merge_history(
                    self.editor, self._item(entry.ref), entry, self._origins[entry.ref], changes
                )
                if kept:
                    self.outcome.notices.append(
                        (entry.ref, f"Its {', '.join(kept)} was edited here, and that stays.")
                    )
            else:
                fields.pop("status", None), fields.pop("stage", None)
                self.editor.update(self._item(entry.ref), fields)
        if "parent" in changes:
            with self._trying(entry):
                parent = None if changes["parent"] is None else self._item(changes["parent"])
                self.editor.try_parent(self._item(entry.ref), parent)

    def _link_all(self, edits: Sequence[LinkEdit], *, exists: bool) -> None:
        for entry, kind, name in edits:
            with self._trying(entry):
                if not exists and self._is_gone(name):
                    continue
                own, other = self._item(entry.ref), self._item(name)
                source, target = (other, own) if kind == "blocks" else (own, other)
                self.editor.try_link(LinkRecord(source=source.pk, type=kind, target=target.pk), exists=exists)

    def _move_on(self, entry: Entry, fields: dict[str, Any]) -> None:
        """A plan sets a status under the rules, and never takes started work back."""
        wanted: dict[str, Any] = {name: fields[name] for name in ("status", "stage") if name in fields}
        if not wanted:
            return
        item = self._item(entry.ref)
        if item.status in NOT_STARTED:
            with self._trying(entry):
                self.editor.update(item, wanted)
        elif wanted.get("status") != item.status:
            self.outcome.notices.append((entry.ref, f"{item.key} is already {item.status}, and stays so."))

    def _remember(self, entry: Entry, pk: int) -> None:
        ledger = self._work.ledger
        if self._source is None:
            return
        assert ledger.stamp is not None
        values: dict[str, Any] = {
            "applied": summary(entry.fields),
            "as_of": _as_of(entry),
            "cursor": ledger.last_change,
            "correlation_id": ledger.stamp.correlation_id,
        }
        if origin := self._origins.get(entry.ref):
            if not self._keeps_history:
                values["applied"] = carried_over(origin.applied, values["applied"])
            ledger.store.update([(origin, values)])
        else:
            ledger.add(Origin(source=self._source, ref=entry.ref, item=pk, **values))


def _as_of(entry: Entry) -> datetime | None:
    return (entry.history.updated_at or entry.history.saved_at) if entry.history else None


def _links(entry: Entry, fields: dict[str, Any], prefix: str = "") -> list[LinkEdit]:
    blocking: list[LinkEdit] = [(entry, "blocks", name) for name in fields.get(f"{prefix}depends_on", ())]
    return [*blocking, *((entry, kind, name) for kind, name in fields.get(f"{prefix}links", ()))]
