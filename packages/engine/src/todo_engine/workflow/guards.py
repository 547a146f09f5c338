"""The refusals: each checks one rule, and says what stands in the way."""

from collections.abc import Iterable

from todo_engine.domain import claims
from todo_engine.domain.cycles import family_waits, find_cycle, link_wait
from todo_engine.domain.errors import ConflictError, InvalidError, TooLargeError, quoted
from todo_engine.domain.items import LIVE, UNFINISHED, Item, ItemBrief, subtree
from todo_engine.domain.query import equal
from todo_engine.domain.transitions import needs_unblocking, unchecked_criteria
from todo_engine.domain.values import DEEPEST_HIERARCHY, Status
from todo_engine.runtime.work import Work
from todo_engine.workflow.graph import Graph

MOST_NAMED = 10
HIDDEN_ITEM = "an item that you cannot see"


class Guards:
    def __init__(self, work: Work, graph: Graph) -> None:
        self._work = work
        self._graph = graph

    def check_version(self, item: Item, expected: int | None) -> None:
        if expected is not None and expected != item.version:
            raise ConflictError(
                f"{item.key} is at version {item.version}, not {expected}: it has changed since you read it.",
                f"Read it again, then repeat the change with expected_version {item.version}.",
            )

    def check_claim(self, item: Item, status: Status, *, is_claim: bool, take_over: bool) -> None:
        work = self._work
        if take_over or status == "cancelled" or not claims.has_live_claim(item, work.now):
            return
        if is_claim or not claims.may_move_on(item, work.identity, work.now):
            pks = [pk for pk in (item.holder, item.holder_for) if pk is not None]
            holder = " for ".join(member.name for member in work.roster.members(pks).values())
            until = f" until {item.lease_until:%Y-%m-%d %H:%M:%S} UTC" if item.lease_until else ""
            raise ConflictError(
                f"{item.key} is claimed by {holder}{until}.",
                "Take another task with task_next, or pass take_over=true to break the claim.",
            )

    def check_progress(self, item: Item, before: Status | None) -> None:
        """`item` has just gone from `before` to its status."""
        reasons = []
        if item.blocked and needs_unblocking(before, item.status):
            reasons.append(
                f"it is blocked by {_some([self._name(each) for each, _ in blockers(self._graph, item)])}"
            )
        if item.status == "done" and item.open_children:
            children = self._work.ledger.find(
                ItemBrief, equal("parent", item.pk), LIVE, UNFINISHED, order=("order",), limit=MOST_NAMED
            )
            reasons.append(
                f"it has unfinished children: {_some([c.key for c in children], item.open_children)}"
            )
        if item.status == "done" and (unchecked := unchecked_criteria(item)):
            reasons.append(f"it has unchecked criteria: {_some([f'{n}. {quoted(t)}' for n, t in unchecked])}")
        if reasons:
            verb = "be done" if item.status == "done" else "start"
            advice = "Finish those first"
            if not (item.blocked or item.open_children):
                advice = "Name those that are met in task_complete's criteria_met, or in check_criteria"
            subject = "The new item" if before is None else item.key
            raise ConflictError(
                f"{subject} cannot {verb}: {'; '.join(reasons)}.", f"{advice}, or pass force=true."
            )

    def check_place(self, item: Item, parent: Item | None) -> None:
        """`item` is about to be stored under `parent`; its path is still the old one."""
        ledger = self._work.ledger
        if item.level == "task" and item.child_count:
            child = ledger.first(ItemBrief, equal("parent", item.pk), equal("level", "work"), LIVE)
            if child:
                raise InvalidError(
                    f"{item.key} cannot be a task: {child.key} under it is at the work level.",
                    "A task has only tasks under it. Move that child first.",
                )
        if parent is None:
            return
        if parent.project != item.project:
            raise InvalidError(
                f"The parent {parent.key} is in another project.",
                "work_item_move takes an item to another project.",
            )
        if item.path and parent.path.startswith(item.path):
            path = " → ".join(each.key for each in self._graph.lineage(parent)[item.depth - 1 :])
            raise ConflictError(
                f"{item.key} cannot go under {parent.key}: that would be a cycle ({path} → {item.key}).",
                "Choose a parent that is not the item or below it.",
            )
        if parent.level == "task" and item.level == "work":
            raise InvalidError(
                f"{parent.key} is a task, and a task has only tasks under it.",
                "Choose a work-level parent, or pass level='task'.",
            )
        below = ledger.find(Item, subtree(item), LIVE) if item.child_count else []
        depth = parent.depth + 1 + max((each.depth - item.depth for each in below), default=0)
        if depth > DEEPEST_HIERARCHY:
            raise TooLargeError(
                f"That would make the hierarchy {depth} levels deep; the limit is {DEEPEST_HIERARCHY}.",
                "Choose a parent nearer the top.",
            )

    def check_no_cycle(self, links: Iterable[tuple[int, int]] = (), *, moved: Iterable[Item] = ()) -> None:
        """Once all is written: the new `links`, each a prerequisite and a waiter, and the new parents."""
        waits = [link_wait(*link) for link in links]
        waits += [wait for item in moved if item.parent for wait in family_waits(item.parent, item.pk)]
        if waits and (cycle := find_cycle(self._graph, waits)):
            names = [self._name(item) for item in self._graph.items(cycle)]
            if len(names) > 4 * MOST_NAMED:
                names[MOST_NAMED:-MOST_NAMED] = [f"({len(names) - 2 * MOST_NAMED:,} more)"]
            raise ConflictError(
                f"That would leave items waiting on each other, in a cycle: {' → '.join(names)}.",
                "Remove one of these links first. A parent waits on its children, "
                "and a child on its ancestors' prerequisites.",
            )

    def _name(self, item: Item) -> str:
        return item.key if self._work.identity.sees(item.project) else HIDDEN_ITEM


def blockers(graph: Graph, item: Item) -> list[tuple[Item, Item]]:
    """Each unfinished prerequisite of the item or an ancestor, with the one that waits on it directly."""
    if not item.blocked:
        return []
    found: dict[int, tuple[Item, Item]] = {}
    lineage = [item] if item.parent is None else graph.lineage(item)
    waiting = [each.pk for each in reversed(lineage) if each.open_prerequisites]
    for waiter, prerequisite in graph.blocking_pairs(waiting, upstream=True):
        if graph.item(prerequisite).open:
            found.setdefault(prerequisite, (graph.item(prerequisite), graph.item(waiter)))
    return list(found.values())


def _some(names: list[str], total: int | None = None) -> str:
    left_out = (total or len(names)) - len(names[:MOST_NAMED])
    return ", ".join(names[:MOST_NAMED]) + (f" and {left_out:,} more" if left_out else "")
