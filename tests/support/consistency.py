"""Checks what a store has derived against a naive recomputation from its items and links."""

from collections import Counter
from functools import cache

from todo_engine.domain.counts import WHOLE_PROJECT, Flow, Tally
from todo_engine.domain.items import CommentRecord, Item, LinkRecord
from todo_engine.domain.query import equal
from todo_engine.domain.values import most_urgent


def assert_consistent(engine, slug):
    store = engine._services.store
    with store.directory() as directory:
        (enterprise,) = directory.enterprises(equal("slug", slug))
    with store.read(enterprise.pk) as transaction:
        items = {item.pk: item for item in transaction.find(Item)}
        links, comments = (
            transaction.find(LinkRecord),
            transaction.find(CommentRecord, equal("withdrawn", False)),
        )
        tallies = transaction.sums(Tally, ("project", "status", "blocked"), equal("facet", WHOLE_PROJECT))
        flows = transaction.sums(Flow, ("owner", "status"))
    live = [item for item in items.values() if item.live]
    blocking = [(items[link.source], items[link.target]) for link in links if link.type == "blocks"]

    def lineage(item):
        return [*lineage(items[item.parent]), item] if item.parent else [item]

    def prerequisites(item):
        return [source for source, target in blocking if target is item and source.open]

    def waiters(item):
        return [target for source, target in blocking if source is item and target.open]

    @cache
    def urgency(pk):
        waiting = [waiter for each in lineage(items[pk]) if each.open for waiter in waiters(each)]
        below = [each for each in live if each.open and any(above in waiting for above in lineage(each))]
        return most_urgent(items[pk].priority, *(urgency(each.pk) for each in below))

    for item in live:
        children, above = [each for each in live if each.parent == item.pk], lineage(item)[:-1]
        expected = {
            "path": "".join(f"{each.pk}/" for each in lineage(item)),
            "child_count": len(children),
            "open_children": sum(each.open for each in children),
            "done_children": sum(each.status == "done" for each in children),
            "links_in": sum(link.target == item.pk for link in links),
            "links_out": sum(link.source == item.pk for link in links),
            "open_prerequisites": len(prerequisites(item)),
            "waiters": len(waiters(item)),
            "blocked": any(map(prerequisites, lineage(item))),
            "parked": any(each.status in ("backlog", "cancelled") for each in above),
            "urgency": urgency(item.pk),
            "comment_count": sum(comment.item == item.pk for comment in comments),
        }
        assert {name: getattr(item, name) for name in expected} == expected, item.key
        assert all(each.live and each.project == item.project for each in above), item.key
    assert {row[:3]: row[3] for row in tallies if row[3]} == Counter(
        (i.project, i.status, i.blocked) for i in live
    )
    by_owner = Counter(
        (owner, item.status) for item in live for owner in (item.project, item.sprint) if owner
    )
    assert {row[:2]: row[2] for row in flows if row[2]} == by_owner
