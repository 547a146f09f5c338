"""Creating and changing items, under the rules. Every operation that writes one comes through here."""

from collections.abc import Mapping, Sequence
from typing import Any

from attrs import evolve

from todo_engine.domain import claims
from todo_engine.domain.errors import InvalidError
from todo_engine.domain.items import CommentRecord, Item, LinkRecord, default_level
from todo_engine.domain.list_edits import edited_lists
from todo_engine.domain.members import name_key
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.records import pk_of
from todo_engine.domain.transitions import with_status
from todo_engine.domain.values import Status
from todo_engine.runtime.ledger import journalled_difference
from todo_engine.runtime.work import Work
from todo_engine.workflow.guards import Guards
from todo_engine.workflow.numbering import next_number
from todo_engine.workflow.propagation import Propagation

# Fields that are stored as they are given.
PLAIN_FIELDS = (
    *("title", "description", "type", "level", "priority", "points", "estimate_hours"),
    *("start_date", "due_date", "defer_until", "order"),
)
ACTIONS: Mapping[Status, str] = {"done": "completed", "cancelled": "cancelled"}


class Editor:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.propagation = Propagation(work.ledger)
        self.graph = self.propagation.graph
        self.guards = Guards(work, self.graph)

    def create(self, fields: Mapping[str, Any]) -> Item:
        work = self.work
        project, parent = self._place_for_new(fields)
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
        item = self._edited(blank, fields)
        item = self._moved_to(item, fields.get("status", "todo"), lease=False)
        self.guards.check_place(item, parent)
        self.propagation.write(None, item, "created", forced=self._forced(fields))
        if "depends_on" in fields:
            self._set_prerequisites(item, fields["depends_on"])
        return self._settled(item, None, fields)

    def _place_for_new(self, fields: Mapping[str, Any]) -> tuple[ProjectRecord, Item | None]:
        work, key = self.work, fields.get("project")
        if parent := self.parent_named(fields.get("parent")):
            if key is not None and work.project(key).pk != parent.project:
                raise InvalidError(f"The parent {parent.key} is in another project.", "Leave `project` out.")
            return work.roster.projects[parent.project], parent
        follows_scope = key is None and fields.get("parent") is None
        return work.project(key), work.focus.item if follows_scope else None

    def parent_named(self, name: str | None) -> Item | None:
        return None if name is None or name_key(name) == "none" else self.work.item(name)

    def update(self, old: Item, fields: Mapping[str, Any], *, lease: bool = False) -> Item:
        """Change the fields that are named. `lease` makes a claim lapse even if a person takes it."""
        self.guards.check_version(old, fields.get("expected_version"))
        relinked = "depends_on" in fields and self._set_prerequisites(old, fields["depends_on"])
        self.propagation.settle()
        old = self.graph.item(old.pk)
        new = self._edited(old, fields)
        if "parent" in fields:
            new = evolve(new, parent=pk_of(self.parent_named(fields["parent"])))
        if (new.parent, new.level) != (old.parent, old.level):
            self.guards.check_place(new, self.graph.parent(new))
        status = fields.get("status")
        is_claim = status == "in_progress" and new.level == "task"
        moves_on = is_claim or status not in (None, old.status)
        if moves_on or (old.holder is not None and new.level == "work"):
            self.guards.check_claim(old, status, take_over=fields.get("take_over", False))
            new = self._moved_to(new, status or old.status, lease=lease)
        elif new.lease_until is not None and claims.is_holder(new, self.work.identity):
            new = evolve(new, lease_until=max(new.lease_until, self.work.now + self.work.lease))
        if is_claim or relinked or journalled_difference(old, new)[1]:
            forced = self._forced(fields) or (moves_on and fields.get("take_over", False))
            self.propagation.write(old, new, _action(old, new, is_claim=is_claim), forced=forced)
        elif new != old:
            self.propagation.store(old, new)
        if new.parent != old.parent:
            self.guards.check_no_cycle_above(self.graph.item(new.pk))
        return self._settled(new, old.status, fields) if moves_on else self.settled(new)

    def _edited(self, item: Item, fields: Mapping[str, Any]) -> Item:
        values = {name: fields[name] for name in PLAIN_FIELDS if name in fields} | edited_lists(item, fields)
        if "assignee" in fields:
            values["assignee"] = self.work.member_or_none(fields["assignee"])
        return evolve(item, **values)

    def _moved_to(self, item: Item, status: Status, *, lease: bool) -> Item:
        """Moving a task to in_progress is a claim, and leaving in_progress ends the claim."""
        work = self.work
        item = with_status(item, status, work.now)
        if status != "in_progress" or item.level != "task":
            return claims.unclaimed(item)
        lapses = lease or work.identity.actor.kind == "agent"
        work.took_lease |= lapses
        until = work.now + work.lease if lapses else None
        return claims.claimed(item, work.identity, work.session.uuid, work.now, until)

    @staticmethod
    def _forced(fields: Mapping[str, Any]) -> bool:
        return bool(fields.get("force")) and "status" in fields

    def _settled(self, item: Item, before: Status | None, fields: Mapping[str, Any]) -> Item:
        """The rules are checked on the outcome, so that they hold however the fields are combined."""
        if not fields.get("force"):
            self.guards.check_progress(self.graph.item(item.pk), before)
        return self.settled(item)

    def settled(self, item: Item) -> Item:
        self.propagation.settle()
        return self.graph.item(item.pk)

    def _set_prerequisites(self, item: Item, names: Sequence[str]) -> bool:
        """Those that the caller cannot see stay: it could not have named them."""
        wanted = {self.work.item(name).pk: None for name in names}
        linked = self.graph.linked(item.pk, upstream=True)
        current = {each.pk for each in linked if each.live and self.work.identity.sees(each.project)}
        for source in sorted(current - wanted.keys()):
            self.propagation.link(LinkRecord(source=source, type="blocks", target=item.pk), exists=False)
        for source in (pk for pk in wanted if pk not in current):
            self.add_link(LinkRecord(source=source, type="blocks", target=item.pk))
        return current != wanted.keys()

    def add_link(self, link: LinkRecord) -> None:
        if link.source == link.target:
            key = self.graph.item(link.source).key
            raise InvalidError(f"{key} cannot be linked to itself: that is a cycle.", "Name another item.")
        if link.type == "blocks":
            self.guards.check_no_cycle_through(link)
        self.propagation.link(link, exists=True)

    def comment(self, item: Item, body: str) -> CommentRecord:
        work = self.work
        author, acting_for = work.identity.pair
        comment = CommentRecord(
            **work.ledger.identity(), item=item.pk, author=author, acting_for=acting_for, body=body
        )
        work.ledger.put(None, comment)
        context: dict[str, Any] = {"subject": comment.pk, "item": item.pk, "project": item.project}
        work.ledger.journal("commented", comment.KIND, item.key, {}, {"body": body}, **context)
        item = self.update(self.graph.item(item.pk), {})
        self.propagation.store(item, evolve(item, comment_count=item.comment_count + 1))
        return comment


def _action(old: Item, new: Item, *, is_claim: bool) -> str:
    if is_claim:
        return "claimed"
    if old.status == new.status:
        return "updated" if old.parent == new.parent else "moved"
    if old.holder is not None and new.status in ("todo", "backlog"):
        return "released"
    return ACTIONS.get(new.status, "updated")
