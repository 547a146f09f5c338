"""Takes back the entries on items, links and comments."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from todo_engine.domain import claims
from todo_engine.domain.errors import TodoEngineError
from todo_engine.domain.items import (
    FORMER_ID_SPACE,
    LIVE,
    CommentRecord,
    Item,
    ItemBrief,
    LinkRecord,
    split_item_id,
)
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.planning import PLAIN_KINDS
from todo_engine.domain.projects import Stage
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.records import Alias, evolve
from todo_engine.runtime.arguments import moment
from todo_engine.undoing.aftermath import Aftermath
from todo_engine.undoing.overwrites import COMMENTS, LINKS, edits_of
from todo_engine.undoing.reversal import UNDONE, edited_since_creation, reversal
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.placement import retire_id

# They go with the status, and are no edit of their own.
STATUS_TIMES = ("started_at", "finished_at")
# Changes to these are no work that would be lost with the item.
INCIDENTAL = ("blocked", "order", *STATUS_TIMES)


class ItemReversals:
    """Each method gives whether it changed anything. `check` holds the outcome to the rules."""

    def __init__(
        self, editor: Editor, aftermath: Aftermath, clash: Callable[[ChangeRecord, str], None]
    ) -> None:
        self._editor, self._work, self._graph = editor, editor.work, editor.graph
        self._aftermath, self._clash = aftermath, clash
        self._to_check: dict[int, ChangeRecord] = {}
        # Moved or restored: only these, and new links, can close a cycle.
        self._placed: set[int] = set()
        self._links: list[tuple[int, int]] = []

    def edit(self, entry: ChangeRecord, originals: Mapping[str, Any], root: int) -> bool:
        """`root` is the item whose deletion or restoring the entry was part of."""
        assert entry.subject is not None
        item = self._graph.item(entry.subject)
        if entry.action == "rolled_up" and self._aftermath.is_disturbed(item.pk):
            return False
        values, clashes = reversal(entry, item, originals, ("blocked", *STATUS_TIMES))
        if "status" in values and claims.has_live_claim(item, self._work.now):
            is_same_claim = item.claim_session == entry.session or entry.action == UNDONE
            clashes += [] if is_same_claim or entry.new.get("holder") is None else ["claim"]
        if objection := self._aftermath.objection(entry, item, values, clashes):
            self._clash(entry, objection)
            return False
        if not values:
            return False
        if "status" in values:
            values |= {
                name: entry.old[name] and moment(entry.old[name])
                for name in STATUS_TIMES
                if name in entry.old
            }
        if values.get("deleted_at"):
            return self._remove(entry, item, root)
        new = evolve(item, **values, deleted_with=None if "deleted_at" in values else item.deleted_with)
        if new.parent and not self._work.identity.sees(self._graph.item(new.parent).project):
            self._clash(entry, "its former parent is out of your reach now")
            return False
        if new.parent != item.parent and self._is_at_or_below(new.parent, item.pk):
            self._clash(entry, "its former parent is now below it")
            return False
        if new.key != item.key:
            new = self._with_former_id(item, new)
        self._editor.propagation.write(item, self._with_claim(item, new, entry), UNDONE)
        self._to_check[item.pk] = entry
        if not values.keys().isdisjoint(("parent", "deleted_at")):
            self._placed.add(item.pk)
        return True

    def creation(self, entry: ChangeRecord) -> bool:
        assert entry.subject is not None
        item = self._graph.item(entry.subject)
        if not item.live:
            return False
        ignored = (*INCIDENTAL, *(("status", "stage") if item.level == "work" else ()))
        built = edited_since_creation(entry, item, ignored)
        built += [COMMENTS] if item.comment_count else []
        built += [LINKS] if self._is_linked(item) else []
        return self._remove(entry, item, item.pk, built)

    def _remove(self, entry: ChangeRecord, item: Item, root: int, built: Collection[str] = ()) -> bool:
        """`built` is what it is already known to have gained since `entry`."""
        edited = self._aftermath.overwrites.fields_edited(entry, item.pk).difference(INCIDENTAL)
        if LINKS in edited and not self._is_linked(item):
            edited.remove(LINKS)
        if changed := sorted(edited.union(built)):
            self._clash(entry, f"it has been built on since, with changes to its {', '.join(changed)}")
            return False
        if item.child_count:
            self._clash(entry, "items have been put under it since")
            return False
        self._editor.propagation.write(
            item, evolve(item, deleted_at=self._work.now, deleted_with=root), UNDONE
        )
        return True

    def link(self, entry: ChangeRecord) -> bool:
        link, exists = LinkRecord(**(entry.old or entry.new)), bool(entry.old)
        if self._editor.stored_link(link) is not None if exists else self._editor.stored_link(link) != link:
            return False
        if self._aftermath.overwrites.against(entry, edits_of(entry)):
            self._clash(entry, f"someone else has {'removed' if exists else 'made'} that link again since")
            return False
        self._editor.propagation.link(link, exists=exists)
        if link.type == "blocks":
            self._links += [(link.source, link.target)] if exists else []
            waiter = self._graph.item(link.target)
            self._editor.propagation.store(waiter, self._editor.propagation.revised(waiter))
        return True

    def comment(self, entry: ChangeRecord) -> bool:
        assert entry.subject is not None
        comment, withdraws = self._work.ledger.get(CommentRecord, entry.subject), bool(entry.new)
        if comment.withdrawn == withdraws:
            return False
        ledger, item = self._work.ledger, self._graph.item(comment.item)
        ledger.put(comment, evolve(comment, withdrawn=withdraws))
        ledger.journal(
            UNDONE,
            comment.KIND,
            item.key,
            entry.new,
            entry.old,
            subject=comment.pk,
            item=item.pk,
            project=item.project,
        )
        last = item.last_note
        if last == comment.pk or not withdraws:
            last = ledger.store.aggregate(
                CommentRecord, "max", "pk", equal("item", item.pk), equal("withdrawn", False)
            )
        self._editor.propagation.store(
            item, evolve(item, comment_count=item.comment_count + (-1 if withdraws else 1), last_note=last)
        )
        return True

    def _is_linked(self, item: Item) -> bool:
        ends = {pk for link in self._graph.links_of(item) for pk in (link.source, link.target)}
        return any(each.live for each in self._graph.items(ends - {item.pk}))

    def _is_at_or_below(self, pk: int | None, top: int) -> bool:
        while pk is not None and pk != top:
            pk = self._graph.item(pk).parent
        return pk is not None

    def _with_former_id(self, item: Item, new: Item) -> Item:
        """Nobody else can have been given it."""
        self._work.ledger.store.delete(Alias, equal("space", FORMER_ID_SPACE), equal("name", new.key))
        retire_id(self._work, item)
        parts = split_item_id(new.key)
        assert parts is not None
        return evolve(new, number=parts[1])

    def _with_claim(self, item: Item, new: Item, entry: ChangeRecord) -> Item:
        if new.holder is None:
            return claims.unclaimed(new)
        if (new.holder, new.holder_for) == (item.holder, item.holder_for):
            return new
        now, is_agent = self._work.now, self._work.roster.member(new.holder).kind == "agent"
        return evolve(
            new,
            claim_session=entry.session,
            claimed_at=now,
            lease_until=now + self._work.lease if is_agent else None,
        )

    def check(self) -> None:
        """Raises for a cycle, as the graph cannot be settled with one."""
        graph, guards = self._graph, self._editor.guards
        changed = [(graph.item(pk), entry) for pk, entry in self._to_check.items() if graph.item(pk).live]
        placed = [item for item, _ in changed if item.pk in self._placed]
        pks = [item.pk for item in placed]
        graph.read_around(pks)
        links = [pair for pair in self._links if all(item.live for item in graph.items(pair))]
        links = [
            (source, target)
            for source, target in links
            if source in (p for _, p in graph.blocking_pairs([target], upstream=True))
        ]
        links += [(source, target) for target, source in graph.blocking_pairs(pks, upstream=True)]
        guards.check_no_cycle([*links, *graph.blocking_pairs(pks, upstream=False)], moved=placed)
        self._editor.propagation.settle()
        for item, entry in changed:
            try:
                if reason := self._misfit(graph.item(item.pk)):
                    self._clash(entry, reason)
            except TodoEngineError as error:
                self._clash(entry, error.message)

    def _misfit(self, item: Item) -> str | None:
        work, parent = self._work, self._graph.parent(item)
        if parent and not parent.live:
            return f"its parent {parent.key} has been deleted"
        self._editor.guards.check_place(item, parent)
        if item.child_count and work.ledger.first(
            ItemBrief, equal("parent", item.pk), Compare("project", "!=", item.project), LIVE
        ):
            return "items have been put under it in its new project"
        if item.stage and Stage(item.stage, item.status) not in work.roster.projects[item.project].stages:
            return f"its stage {item.stage!r} no longer fits"
        for kind in PLAIN_KINDS.values():
            value = getattr(item, kind.ITEM_FIELD)
            for each in work.ledger.many(
                kind, value if isinstance(value, tuple) else [value] if value else []
            ):
                if each.deleted_at or each.project not in (None, item.project):
                    return f"its {kind.KIND} has been deleted, or is another project's"
        if not claims.is_held(item.level, item.status) and item.holder is not None:
            return "it has been claimed since"
        return None
