"""Merges what has changed in the tracker into the project. It runs in one transaction, and asks nothing."""

from collections.abc import Sequence
from typing import Any

from todo_engine import ConflictError, InvalidError, NotFoundError, TooLargeError, WorkItem
from todo_engine_github.syncing.local import Local
from todo_engine_github.syncing.merge import digest, incoming, settle
from todo_engine_github.syncing.pairing import pair_new
from todo_engine_github.syncing.report import Action, SyncReport
from todo_engine_github.syncing.state import Pair
from todo_engine_github.syncing.tracker import SETS, Delta, Issue, Note, Step, Values

REFUSALS = (ConflictError, InvalidError, NotFoundError, TooLargeError)


class Pull:
    def __init__(self, local: Local, delta: Delta, report: SyncReport) -> None:
        self._local, self._state, self._delta, self._report = local, local.state, delta, report
        self._adopted: set[str] = set()

    def run(self) -> None:
        state, delta, head = self._state, self._delta, self._state.head
        keys = [*dict.fromkeys([*delta.issues, *delta.notes, *delta.gone, *sorted(head.stuck)])]
        state.read_pairs(keys)
        self._adopted = pair_new(self._local, delta, self._report)
        self._resolve_intent()
        present = [pair for key in keys if (pair := state.pair(key)) and self._is_present(pair)]
        self._merge([(pair, self._remote(pair, delta.issues.get(pair.key))) for pair in present])
        for pair in present:
            self._add_notes(pair, delta.notes.get(pair.key, ()))
            self._mark(pair)
        head.remote = delta.cursor
        head.touched -= {*delta.issues, *delta.gone}

    def _is_present(self, pair: Pair) -> bool:
        head = self._state.head
        if self._local.item(pair.item) is None:
            head.missed.add(pair.key)
            head.stuck.discard(pair.key)
            return False
        if pair.key in self._delta.issues or pair.key in self._delta.gone:
            head.missed.discard(pair.key)
        return True

    def _item(self, pair: Pair) -> WorkItem:
        item = self._local.item(pair.item)
        assert item is not None
        return item

    def _resolve_intent(self) -> None:
        """A write of ours that has landed unrecorded is no change of theirs."""
        head, local = self._state.head, self._local
        if (intent := head.intent) is None or (pair := self._state.pair_of(intent.item)) is None:
            return
        issue, step = self._delta.issues.get(pair.key), intent.step
        if step and issue and local.has(issue.values, step):
            theirs = step if step.field in SETS else Step(step.field, issue.values[step.field])
            settle(pair, ours=step, theirs=theirs)
            head.intent = None
        markers = {note.marker for note in self._delta.notes.get(pair.key, ()) if note.marker}
        if intent.key is None or intent.comment in markers:
            head.intent = None

    def _remote(self, pair: Pair, issue: Issue | None) -> Values:
        if issue is None or issue.version < pair.version:
            return pair.unmerged
        pair.version = issue.version
        return issue.values | {"labels": self._local.shared_labels(issue.values["labels"])}

    def _merge(self, remotes: Sequence[tuple[Pair, Values]]) -> None:
        steps = [(pair, step) for pair, remote in remotes for step in incoming(pair, remote)]
        # Links go before any come, and a refused step gets another try: two that swap are no cycle.
        steps.sort(key=lambda each: each[1].adds and each[1].value is not None)
        refused = [(pair, step, why) for pair, step in steps if (why := self._take(pair, step))]
        while (left := [(*each[:2], why) for each in refused if (why := self._take(*each[:2]))]) != refused:
            refused = left
        unmerged: dict[str, Values] = {pair.key: {} for pair, _ in remotes}
        by_key = {pair.key: remote for pair, remote in remotes}
        for pair, step, why in refused:
            value = unmerged[pair.key][step.field] = by_key[pair.key][step.field]
            if pair.unmerged.get(step.field) != value:
                text = f"Its {step.field} on {self._local.tracker} cannot be applied here. {why}"
                self._local.remark(self._item(pair), text)
                self._report.warnings.append(f"{self._item(pair).id}: {text}")
        head = self._state.head
        for pair, _ in remotes:
            pair.unmerged = unmerged[pair.key]
        head.stuck = (head.stuck - unmerged.keys()) | {key for key, values in unmerged.items() if values}

    def _take(self, pair: Pair, step: Step) -> str | None:
        """Apply a change of theirs. Gives the reason if that is refused."""
        local, item, field = self._local, self._item(pair), step.field
        if field == "metadata":
            local.amend(item, metadata=step.value)
            settle(pair, ours=step, theirs=step)
            return None
        before = local.values(item)
        if not local.has(before, step):
            try:
                after = self._write(item, step)
            except REFUSALS as error:
                return error.message
            action = Action(item.id, pair.key, field)
            self._report.pulled.append(action)
            if field not in SETS and self._was_edited(pair, item, field, before[field]):
                kept = {"parent": item.parent, "state": item.status}.get(field, before[field]) or "(none)"
                text = f"The {field} was changed here and on {local.tracker}, which wins. Here it was:"
                local.remark(after, f"{text}\n\n{kept}")
                self._report.conflicts.append(action)
        ours = step if field in SETS else Step(field, local.values(self._item(pair))[field])
        settle(pair, ours=ours, theirs=step)
        return None

    def _was_edited(self, pair: Pair, item: WorkItem, field: str, value: Any) -> bool:
        """Whether the value here is one that the tracker never had."""
        if pair.key in self._adopted:
            # Only an import's items are known to have started with the tracker's values.
            return bool(value) and (item.version > 1 or not self._local.is_imported(item))
        is_under_private_parent = field == "parent" and value is None and item.parent is not None
        return is_under_private_parent or value != pair.our(field)

    def _write(self, item: WorkItem, step: Step) -> WorkItem:
        local, (field, value, adds) = self._local, step
        if field == "labels":
            return local.amend(item, (), **{"add_labels" if adds else "remove_labels": [value]})
        if field == "state":
            return local.amend(item, status="todo" if value == "open" else value)
        if field not in ("parent", "depends_on") or value is None:
            return local.amend(item, (), **{field: value})
        if (other := local.item_of(value)) is None:
            raise NotFoundError(f"Issue {value} has no item in {local.project}.")
        if field == "parent":
            # A task has only tasks under it, and other trackers know no levels.
            return local.amend(item, parent=other.id, level="task" if other.level == "task" else item.level)
        rest = [each for each in item.depends_on if each != other.id]
        return local.amend(item, depends_on=[*rest, other.id] if adds else rest)

    def _add_notes(self, pair: Pair, notes: Sequence[Note]) -> None:
        local, item = self._local, self._item(pair)
        for note in notes:
            comment, known = note.comment, pair.notes.get(note.id)
            if known == digest(comment.body):
                continue
            pair.notes[note.id] = digest(comment.body)
            if known is None and note.marker and self._claim_note(pair, item, note):
                continue
            if known is not None:
                comment = comment._replace(body=f"(Edited on {local.tracker}.)\n\n{comment.body}")
            local.amend(item, [comment])
            pair.settled.append(digest(comment.body))
            self._report.pulled.append(Action(item.id, pair.key, "comment"))

    def _claim_note(self, pair: Pair, item: WorkItem, note: Note) -> bool:
        """Settle the comment of ours that a note was made from. False if the note says something else."""
        comments = {each.id: digest(each.body) for each in self._local.comments(item)}
        own = comments.get(note.marker or "")
        if own is None or pair.settled.count(own) >= [*comments.values()].count(own):
            return False
        pair.settled.append(own)
        return own == digest(note.comment.body)

    def _mark(self, pair: Pair) -> None:
        local, item = self._local, self._item(pair)
        if pair.key in self._delta.gone and not pair.gone:
            pair.gone, text = self._delta.gone[pair.key]
            local.remark(local.amend(item, add_labels=[local.prefix + pair.gone]), text)
            self._report.pulled.append(Action(item.id, pair.key, pair.gone))
        elif pair.key in self._delta.issues and pair.gone:
            # It was only out of the token's sight.
            local.amend(item, remove_labels=[local.prefix + pair.gone])
            pair.gone = None
            self._state.head.dirty.add(item.id)
