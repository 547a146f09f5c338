"""The one place where items and links are written, and where all that follows from a write is kept true.

A write adjusts the counts on its neighbours at once. `settle` then carries the rest through the
graph: inherited state down the tree, roll-ups up it, and urgency against the links.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from todo_engine.domain.counts import count_changes
from todo_engine.domain.items import CommentRecord, Item, LinkRecord
from todo_engine.domain.query import equal
from todo_engine.domain.readiness import derive, handed_down
from todo_engine.domain.records import evolve
from todo_engine.domain.transitions import rolled_up, with_status
from todo_engine.domain.values import Status
from todo_engine.runtime.ledger import Ledger
from todo_engine.workflow.graph import Graph
from todo_engine.workflow.urgency import Demands


class Propagation:
    def __init__(self, ledger: Ledger, rolls_up: Callable[[int], bool] = lambda parent: True) -> None:
        """`rolls_up` says whether a parent follows its children."""
        self._rolls_up = rolls_up
        self.graph = Graph(ledger)
        # The items that these writes have unblocked, in order.
        self.unblocked: dict[int, None] = {}
        self._ledger = ledger
        self._cause: int | None = None
        self._stale_families: set[int] = set()
        self._roll_ups: deque[tuple[int, Status | None, Status]] = deque()
        self._demands = Demands(ledger, self.graph, self.store)

    def write(self, old: Item | None, new: Item, action: str, **context: Any) -> int:
        """Store and journal a new or changed item, and give the entry's cursor."""
        if old is not None:
            new = self.revised(new)
        cursor = self._ledger.journal_edit(old, new, action, item=new.pk, project=new.project, **context)
        self._cause = cursor
        self.store(old, new)
        return cursor

    def revised(self, item: Item) -> Item:
        return evolve(item, version=item.version + 1, updated_at=self._ledger.now)

    def store(self, old: Item | None, new: Item) -> None:
        """Store an item whose change needs no entry of its own."""
        new = derive(new, self.graph.parent(new))
        self._ledger.put(old, new)
        if old is not None:
            self._pass_on(old, new)
        for counter in count_changes(old, new, self._ledger.now.date()):
            self._ledger.accumulate(counter)
        self._tell_parents(old, new)
        self._demands.note_change(old, new)

    def note_arrival(self, item: Item, *, is_root: bool) -> None:
        """An item that the loader has stored, as or below the child of an existing item."""
        if is_root:
            self._tell_parents(None, item)
        self._demands.note_change(None, item)

    def link(self, link: LinkRecord, *, exists: bool) -> None:
        """Add or remove a link."""
        source, target = self.graph.items([link.source, link.target])
        values = vars(link)
        self._cause = self._ledger.journal_link(
            link, target.key, target.project, source.project, exists=exists
        )
        if exists:
            self._ledger.add(link)
        else:
            self._ledger.store.delete(LinkRecord, *(equal(name, value) for name, value in values.items()))
        step, blocks = 1 if exists else -1, link.type == "blocks"
        if blocks:
            self.graph.note_link(source.pk, target.pk, exists=exists)
        self._add(source.pk, links_out=step, waiters=step * (blocks and target.open))
        self._add(target.pk, links_in=step, open_prerequisites=step * (blocks and source.open))
        if blocks and source.open and target.open:
            self._demands.note_wait(source, target, holds=exists)

    def settle(self) -> None:
        while True:
            if self._stale_families:
                parents, self._stale_families = self._stale_families, set()
                for child in self.graph.children(parents):
                    self._add(child.pk)
            elif self._roll_ups:
                self._roll_up(*self._roll_ups.popleft())
            elif not self._demands.advance():
                return

    def _add(self, pk: int, **steps: int) -> None:
        item = self.graph.item(pk)
        counts: dict[str, Any] = {name: getattr(item, name) + step for name, step in steps.items() if step}
        self.store(item, evolve(item, **counts) if counts else item)

    def _pass_on(self, old: Item, new: Item) -> None:
        """What an item's change means for its children and for the items that it is linked to."""
        if old.blocked != new.blocked and new.live and old.live:
            action = "blocked" if new.blocked else "unblocked"
            before, after = {"blocked": old.blocked}, {"blocked": new.blocked}
            where: dict[str, Any] = {"subject": new.pk, "item": new.pk, "project": new.project}
            self._ledger.journal(action, new.KIND, new.key, before, after, cause=self._cause, **where)
            if not new.blocked:
                self.unblocked[new.pk] = None
        if new.comment_count and (old.project, old.live) != (new.project, new.live):
            self._carry_comments(new)
        # A deleted child is brought up to date when it is restored, but its path must always be right.
        if old.path != new.path or (new.child_count and handed_down(old) != handed_down(new)):
            self._stale_families.add(new.pk)
        if old.open != new.open:
            step = 1 if new.open else -1
            for waiter in self.graph.with_ancestors_read(self.graph.linked(new.pk, upstream=False)):
                self._add(waiter.pk, open_prerequisites=step)
                if waiter.open:
                    self._demands.note_wait(new, waiter, holds=new.open)
            for prerequisite in self.graph.with_ancestors_read(self.graph.linked(new.pk, upstream=True)):
                self._add(prerequisite.pk, waiters=step)
                if prerequisite.open:
                    self._demands.note_wait(prerequisite, new, holds=new.open)

    def _carry_comments(self, item: Item) -> None:
        for comment in self._ledger.find(CommentRecord, equal("item", item.pk)):
            self._ledger.put(comment, evolve(comment, project=item.project, deleted_at=item.deleted_at))

    def _tell_parents(self, old: Item | None, new: Item) -> None:
        was_under = old.parent if old is not None and old.live else None
        is_under = new.parent if new.live else None
        before = old.status if old is not None and was_under == is_under else None
        if before == new.status:
            return
        for item, parent, step in ((old, was_under, -1), (new, is_under, 1)):
            if item is not None and parent is not None:
                done = item.status == "done"
                self._add(parent, child_count=step, open_children=step * item.open, done_children=step * done)
        # What comes back with its parent was already accounted for in the parent's status.
        restored_along = old is not None and old.deleted_with not in (None, old.pk)
        if is_under is not None and not restored_along:
            self._roll_ups.append((is_under, before, new.status))

    def _roll_up(self, pk: int, before: Status | None, after: Status) -> None:
        parent = self.graph.item(pk)
        if parent.level == "task":
            # A task is started by claiming it, but the story above starts with any work below.
            if parent.parent is not None and parent.open and after not in ("backlog", "todo", "cancelled"):
                self._roll_ups.append((parent.parent, "in_progress", "in_progress"))
        elif self._rolls_up(pk) and (status := rolled_up(parent, before, after)) != parent.status:
            self.write(parent, with_status(parent, status, self._ledger.now), "rolled_up", cause=self._cause)
