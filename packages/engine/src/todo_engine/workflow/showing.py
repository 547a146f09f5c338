"""Items as results, at each level of detail."""

from collections.abc import Sequence
from typing import Any

from todo_engine.domain import claims
from todo_engine.domain.item_views import (
    Blocker,
    Claim,
    Comment,
    CreatedItem,
    ItemDetail,
    ItemRow,
    Link,
    WorkItem,
)
from todo_engine.domain.items import LIVE, CommentRecord, Item, ItemBrief
from todo_engine.domain.query import equal
from todo_engine.domain.readiness import is_ready
from todo_engine.domain.values import LARGEST_PAGE
from todo_engine.runtime.work import Work
from todo_engine.workflow.blocking import blocker_chain
from todo_engine.workflow.graph import Graph
from todo_engine.workflow.guards import HIDDEN_ITEM, blockers

LATEST_COMMENTS = 5


def whole_items(work: Work, items: Sequence[Item], graph: Graph | None = None) -> list[WorkItem]:
    return work.show.all(WorkItem, items, _item_extras(work, items, graph or Graph(work.ledger)))


def whole_item(work: Work, item: Item, graph: Graph | None = None) -> WorkItem:
    return whole_items(work, [item], graph)[0]


def created_item(work: Work, item: Item, graph: Graph, similar: Sequence[ItemBrief]) -> CreatedItem:
    return work.show.one(
        CreatedItem,
        item,
        **_item_extras(work, [item], graph)[0],
        similar=tuple(work.show.all(ItemRow, similar)),
    )


def _item_extras(work: Work, items: Sequence[Item], graph: Graph) -> list[dict[str, Any]]:
    depends_on: dict[int, list[str]] = {item.pk: [] for item in items}
    for pk, prerequisite in graph.blocking_pairs(list(depends_on), upstream=True):
        if work.identity.sees((found := graph.item(prerequisite)).project):
            depends_on[pk].append(found.key)
    holders = work.show.names(("member", pk) for item in items for pk in (item.holder, item.holder_for))

    def claim(item: Item) -> Claim | None:
        if item.holder is None or item.claimed_at is None:
            return None
        return Claim(
            holder=holders[item.holder],
            acting_for=None if item.holder_for is None else holders[item.holder_for],
            since=item.claimed_at,
            expires_at=item.lease_until,
            lapsed=claims.has_lapsed(item, work.now),
        )

    return [{"depends_on": tuple(depends_on[item.pk]), "claim": claim(item)} for item in items]


def item_detail(work: Work, item: Item) -> ItemDetail:
    graph = Graph(work.ledger)
    links = _links(work, item, graph)
    blocked_by = [_blocker(work, item, *pair) for pair in blockers(graph, item)]
    chain = blocker_chain(work, item, graph)
    children = []
    if item.child_count:
        children = work.ledger.find(
            ItemBrief, equal("parent", item.pk), LIVE, order=("order", "pk"), limit=LARGEST_PAGE
        )
    return work.show.one(
        ItemDetail,
        item,
        **_item_extras(work, [item], graph)[0],
        ready=is_ready(item, work.now, project_active=work.roster.projects[item.project].status == "active"),
        blocked_by=tuple(blocked_by[:LARGEST_PAGE]),
        blocked_by_count=len(blocked_by),
        blocker_chain=chain.links,
        blocker_chain_is_cut=chain.is_cut,
        start_with=chain.start_with,
        children=tuple(work.show.all(ItemRow, children)),
        links=tuple(links[:LARGEST_PAGE]),
        link_count=len(links),
        comments=latest_comments(work, item),
    )


def _blocker(work: Work, item: Item, prerequisite: Item, waiter: Item) -> Blocker:
    through = None if waiter.pk == item.pk else waiter.key
    if not work.identity.sees(prerequisite.project):
        return Blocker(id=None, title=HIDDEN_ITEM.capitalize(), status=None, through=through, hidden=True)
    return Blocker(id=prerequisite.key, title=prerequisite.title, status=prerequisite.status, through=through)


def _links(work: Work, item: Item, graph: Graph) -> list[Link]:
    """The links whose other end is live and visible."""
    links = graph.links_of(item)
    ends = {
        each.pk: each
        for each in work.show.briefs({pk for link in links for pk in (link.source, link.target)})
    }
    shown = {
        pk: end.key for pk, end in ends.items() if end.deleted_at is None and work.identity.sees(end.project)
    }
    return [
        Link(id=shown[link.source], type=link.type, target=shown[link.target])
        for link in links
        if link.source in shown and link.target in shown
    ]


def latest_comments(work: Work, item: Item) -> tuple[Comment, ...]:
    """Oldest first."""
    if not item.comment_count:
        return ()
    newest = work.ledger.find(
        CommentRecord,
        equal("item", item.pk),
        equal("withdrawn", False),
        order=("-pk",),
        limit=LATEST_COMMENTS,
    )
    return tuple(work.show.all(Comment, newest[::-1]))
