"""What has to be written to the tracker for one item, and how each write is recorded."""

from collections.abc import Iterator
from typing import Any

from attrs import frozen

from todo_engine import Comment, WorkItem
from todo_engine_github.syncing.local import Local
from todo_engine_github.syncing.merge import digest, outgoing, settle
from todo_engine_github.syncing.pairing import pair_published
from todo_engine_github.syncing.report import Action
from todo_engine_github.syncing.state import Birth, Intent, Pair
from todo_engine_github.syncing.tracker import Step, Tracker


@frozen
class Publish:
    item: WorkItem
    birth: Birth

    @property
    def action(self) -> Action:
        return Action(self.item.id, None, "created")

    def begin(self, local: Local, until: float) -> Intent:
        local.state.set_birth(self.item.uuid, self.birth)
        return Intent(until, self.item.uuid)

    def send(self, tracker: Tracker) -> Any:
        return tracker.create(self.birth.values, self.item.uuid)

    def record(self, local: Local, result: Any) -> None:
        pair_published(local, result)
        local.state.head.touched.add(result.key)

    def give_up(self, local: Local) -> None:
        """It is tried again when the item next changes."""
        local.state.set_birth(self.item.uuid, None)
        local.state.head.dirty.discard(self.item.id)


@frozen
class _OnIssue:
    item: WorkItem
    key: str

    def pair(self, local: Local) -> Pair:
        pair = local.state.pair(self.key)
        assert pair is not None
        return pair


@frozen
class Edit(_OnIssue):
    step: Step
    # As the tracker is given it.
    sent: Step

    @property
    def action(self) -> Action:
        return Action(self.item.id, self.key, self.step.field)

    def begin(self, local: Local, until: float) -> Intent:
        return Intent(until, self.item.uuid, self.key, step=self.step)

    def send(self, tracker: Tracker) -> Any:
        return tracker.write(self.key, self.sent)

    def record(self, local: Local, result: Any) -> None:
        settle(self.pair(local), ours=self.step, theirs=self.step._replace(value=result))

    def give_up(self, local: Local) -> None:
        settle(self.pair(local), ours=self.step, theirs=None)


@frozen
class Remark(_OnIssue):
    comment: Comment

    @property
    def action(self) -> Action:
        return Action(self.item.id, self.key, "comment")

    def begin(self, local: Local, until: float) -> Intent:
        return Intent(until, self.item.uuid, self.key, comment=self.comment.id)

    def send(self, tracker: Tracker) -> Any:
        return tracker.comment(self.key, self.comment.body, self.comment.id)

    def record(self, local: Local, result: Any) -> None:
        self.pair(local).notes[result.id] = digest(result.comment.body)
        self.give_up(local)

    def give_up(self, local: Local) -> None:
        self.pair(local).settled.append(digest(self.comment.body))


Write = Publish | Edit | Remark


def writes_for(local: Local, name: str) -> Iterator[Write]:
    """Only an item that has an issue, or is marked to get one, has any."""
    if (item := local.item(name)) is None:
        return
    pair = local.state.pair_of(item.uuid)
    if pair is None and local.is_marked(item.labels):
        values = local.values(item)
        first = {field: values[field] for field in ("title", "description", "labels")}
        yield Publish(item, Birth(first, local.written_before_marking(item)))
    elif pair and not pair.gone:
        yield from _updates(local, item, pair)


def _updates(local: Local, item: WorkItem, pair: Pair) -> Iterator[Write]:
    for step in outgoing(pair, local.values(item)):
        if step.field in ("parent", "depends_on") and step.value and not _is_live(local, step.value):
            continue
        is_person = step.field == "assignee" and step.value
        yield Edit(item, pair.key, step, step._replace(value=local.names(step.value)) if is_person else step)
    for comment in local.unsent(item, pair.settled):
        yield Remark(item, pair.key, comment)


def _is_live(local: Local, key: str) -> bool:
    """Deleting an item hides its links here, which is no reason to remove them there."""
    pair = local.state.pair(key)
    return pair is not None and not pair.gone and local.item(pair.item) is not None
