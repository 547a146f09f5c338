"""Creating and changing items, under the rules. Every operation that writes one comes through here."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from todo_engine.domain import claims
from todo_engine.domain.errors import ConflictError, InvalidError
from todo_engine.domain.item_views import CreatedItem
from todo_engine.domain.items import CommentRecord, Item, LinkRecord, default_level
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import equal
from todo_engine.domain.records import evolve, pk_of
from todo_engine.domain.transitions import with_status
from todo_engine.domain.values import Status
from todo_engine.runtime.ledger import journalled_difference
from todo_engine.runtime.work import Work
from todo_engine.workflow.guards import Guards
from todo_engine.workflow.item_fields import edited, is_none, with_stage
from todo_engine.workflow.numbering import next_number
from todo_engine.workflow.propagation import Propagation
from todo_engine.workflow.showing import created_item
from todo_engine.workflow.similar import similar_items

ACTIONS: Mapping[Status, str] = {"done": "completed", "cancelled": "cancelled"}


class Editor:
    def __init__(self, work: Work, rolls_up: Callable[[int], bool] = lambda parent: True) -> None:
        self.work = work
        self.propagation = Propagation(work.ledger, rolls_up)
        self.graph = self.propagation.graph
        self.guards = Guards(work, self.graph)

    def create(self, fields: Mapping[str, Any]) -> CreatedItem:
        work = self.work
        project, parent = self._place_for_new(fields)
        similar = similar_items(work, project.pk, fields["title"])
        number = next_number(work.ledger, project)
        blank = Item(
            **work.ledger.identity(),
            project=project.pk,
            number=number,
            key=f"{project.key}-{number}",
            title=fields["title"],
            level=default_level(fields.get("type", "task")),
            order=float(number),
            creator=work.identity.actor.pk,
            parent=pk_of(parent),
        )
        fields = with_stage(project, None, fields)
        item = self._moved_to(edited(work, blank, fields), fields.get("status", "todo"), lease=False)
        item = evolve(item, stage=fields["stage"]) if "stage" in fields else item
        self.guards.check_place(item, parent)
        self.propagation.write(None, item, "created", forced=self._forced(fields))
        links, _ = self._set_prerequisites(item, fields.get("depends_on"))
        self.guards.check_no_cycle(links)
        self._check_progress(item, None, fields)
        return created_item(work, self.settled(item), self.graph, similar)

    def _place_for_new(self, fields: Mapping[str, Any]) -> tuple[ProjectRecord, Item | None]:
        work, key = self.work, fields.get("project")
        if parent := self.parent_named(fields.get("parent")):
            if key is not None and work.project(key).pk != parent.project:
                raise InvalidError(f"The parent {parent.key} is in another project.", "Leave `project` out.")
            return work.roster.projects[parent.project], parent
        follows_scope = key is None and fields.get("parent") is None
        return work.project(key), work.focus.item if follows_scope else None

    def parent_named(self, name: str | None) -> Item | None:
        return None if name is None or is_none(name) else self.work.item(name)

    def update(self, old: Item, fields: Mapping[str, Any], *, lease: bool = False) -> Item:
        """Change the fields that are named. `lease` makes a claim lapse even if a person takes it.

        Cycles and progress are checked on the outcome, so that the rules hold however fields are combined.
        """
        self.guards.check_version(old, fields.get("expected_version"))
        links, relinked = self._set_prerequisites(old, fields.get("depends_on"))
        old = self.graph.item(old.pk)
        fields = with_stage(self.work.roster.projects[old.project], old, fields)
        new = edited(self.work, old, fields)
        if "parent" in fields:
            new = evolve(new, parent=pk_of(self.parent_named(fields["parent"])))
        if (new.parent, new.level) != (old.parent, old.level):
            self.guards.check_place(new, self.graph.parent(new))
        status, take_over = fields.get("status", old.status), fields.get("take_over", False)
        # Work under way that changes its level gains a holder, or loses one.
        is_claim = claims.is_held(new.level, status) and ("status" in fields or old.level != new.level)
        moves_on = is_claim or status != old.status or (old.holder is not None and new.level == "work")
        if moves_on:
            self.guards.check_claim(old, status, is_claim=is_claim, take_over=take_over)
            new = self._moved_to(new, status, lease=lease)
        elif new.lease_until is not None and claims.is_holder(new, self.work.identity):
            new = evolve(new, lease_until=max(new.lease_until, self.work.now + self.work.lease))
        if "stage" in fields:
            # Moving a claimed task to another stage is moving it on.
            if fields["stage"] != old.stage and not moves_on:
                self.guards.check_claim(old, status, is_claim=False, take_over=take_over)
            new = evolve(new, stage=fields["stage"])
        if is_claim or journalled_difference(old, new)[1]:
            forced = self._forced(fields) or (moves_on and take_over)
            self.propagation.write(old, new, _action(old, new, is_claim=is_claim), forced=forced)
        elif relinked or new != old:
            self.propagation.store(old, self.propagation.revised(new) if relinked else new)
        self.guards.check_no_cycle(links, moved=[new] if new.parent != old.parent else [])
        if status != old.status or (is_claim and "status" in fields):
            self._check_progress(new, old.status, fields)
        return self.settled(new)

    def _moved_to(self, item: Item, status: Status, *, lease: bool) -> Item:
        """Moving a task to in_progress is a claim, and leaving in_progress ends the claim."""
        work = self.work
        item = with_status(item, status, work.now)
        if not claims.is_held(item.level, status):
            return claims.unclaimed(item)
        lapses = lease or work.identity.actor.kind == "agent"
        work.took_lease |= lapses
        until = work.now + work.lease if lapses else None
        return claims.claimed(item, work.identity, work.session.uuid, work.now, until)

    @staticmethod
    def _forced(fields: Mapping[str, Any]) -> bool:
        return bool(fields.get("force")) and "status" in fields

    def _check_progress(self, item: Item, before: Status | None, fields: Mapping[str, Any]) -> None:
        if not fields.get("force"):
            self.guards.check_progress(self.graph.item(item.pk), before)

    def settled(self, item: Item) -> Item:
        self.propagation.settle()
        return self.graph.item(item.pk)

    def _set_prerequisites(
        self, item: Item, names: Sequence[str] | None
    ) -> tuple[list[tuple[int, int]], bool]:
        """Gives the new links, and whether any came or went."""
        if names is None:
            return [], False
        wanted = {each.pk: None for each in self.graph.with_ancestors_read(self.work.items(names))}
        linked = self.graph.linked(item.pk, upstream=True)
        # Those that the caller cannot see stay: it could not have named them.
        current = {each.pk for each in linked if each.live and self.work.identity.sees(each.project)}
        added = [pk for pk in wanted if pk not in current]
        # Added first, so that swapping one prerequisite for another does not unblock the item in between.
        for source in (*added, *sorted(current - wanted.keys())):
            self._link(LinkRecord(source=source, type="blocks", target=item.pk), exists=source in wanted)
        return [(source, item.pk) for source in added], current != wanted.keys()

    def set_link(self, link: LinkRecord, *, exists: bool) -> None:
        self._link(link, exists=exists)
        if link.type == "blocks":
            self.guards.check_no_cycle([(link.source, link.target)] if exists else [])
            # Its `depends_on` has changed, which a writer with `expected_version` must not overwrite.
            waiter = self.graph.item(link.target)
            self.propagation.store(waiter, self.propagation.revised(waiter))
        self.propagation.settle()

    def stored_link(self, link: LinkRecord) -> LinkRecord | None:
        """That link; or for `relates`, which has no direction, the one the other way."""
        ends = [(link.source, link.target), *([(link.target, link.source)] if link.type == "relates" else [])]
        for source, target in ends:
            if self.graph.item(source).links_out and self.graph.item(target).links_in:
                where = equal("source", source), equal("type", link.type), equal("target", target)
                if found := self.work.ledger.first(LinkRecord, *where):
                    return found
        return None

    def try_link(self, link: LinkRecord, *, exists: bool) -> None:
        """`set_link`, unless it is so already. A refusal leaves the graph as it was."""
        stored = self.stored_link(link)
        if exists == (stored is not None):
            return
        try:
            self.set_link(stored or link, exists=exists)
        except ConflictError:
            self.set_link(link, exists=False)
            raise

    def try_parent(self, item: Item, parent: Item | None) -> None:
        """Likewise for a new parent."""
        try:
            self.update(item, {"parent": parent.uuid if parent else None})
        except ConflictError:
            if (moved := self.graph.item(item.pk)).parent != item.parent:
                self.propagation.write(moved, evolve(moved, parent=item.parent), "moved")
                self.propagation.settle()
            raise

    def _link(self, link: LinkRecord, *, exists: bool) -> None:
        if link.source == link.target:
            key = self.graph.item(link.source).key
            raise InvalidError(f"{key} cannot be linked to itself: that is a cycle.", "Name another item.")
        self.propagation.link(link, exists=exists)

    def comment(self, item: Item, body: str) -> CommentRecord:
        work = self.work
        author, acting_for = work.identity.pair
        comment = CommentRecord(
            **work.ledger.identity(),
            item=item.pk,
            project=item.project,
            author=author,
            acting_for=acting_for,
            body=body,
        )
        self.update(self.graph.item(item.pk), {})
        self.add_comment(item, comment)
        return comment

    def add_comment(self, item: Item, comment: CommentRecord) -> None:
        item = self.graph.item(item.pk)
        self.store_comment(item, comment)
        is_afterword = item.finished_at is not None and item.finished_at < comment.created_at
        last_note = item.last_note if is_afterword and item.last_note else comment.pk
        self.propagation.store(item, evolve(item, comment_count=item.comment_count + 1, last_note=last_note))

    def store_comment(self, item: Item, comment: CommentRecord) -> None:
        self.work.ledger.put(None, comment)
        context: dict[str, Any] = {"subject": comment.pk, "item": item.pk, "project": item.project}
        self.work.ledger.journal("commented", comment.KIND, item.key, {}, {"body": comment.body}, **context)


def _action(old: Item, new: Item, *, is_claim: bool) -> str:
    if is_claim:
        return "claimed"
    if old.status == new.status:
        return "updated" if old.parent == new.parent else "moved"
    if old.holder is not None and new.status in ("todo", "backlog"):
        return "released"
    return ACTIONS.get(new.status, "updated")
