"""Compares the derived state in a store with what the model recomputes."""

from collections import Counter
from datetime import date

from attrs import fields_dict

from todo_engine.domain.counts import WHOLE_PROJECT, Flow, Tally
from todo_engine.domain.items import DerivedState, Item, LinkRecord
from todo_engine.domain.query import equal


class Stored:
    """One enterprise's records, read through the store's interface."""

    def __init__(self, store, slug):
        self._store = store
        with store.directory() as directory:
            self._enterprise = directory.enterprises(equal("slug", slug))[0].pk

    def check_against(self, model):
        with self._store.read(self._enterprise) as transaction:
            items = transaction.find(Item, order=("pk",))
            links, tallies = (
                transaction.find(LinkRecord),
                transaction.find(Tally, equal("facet", WHOLE_PROJECT)),
            )
            flows = transaction.sums(Flow, ("owner", "status"))
        pks = [item.pk for item in items]
        assert [(item.key, item.live) for item in items] == [(node.id, node.live) for node in model.nodes]
        assert {(pks.index(link.source), link.type, pks.index(link.target)) for link in links} == model.links
        for item, node in zip(items, model.nodes, strict=True):
            expected = _counts(model, node, pks) | (_inherited(model, node) if node.live else {})
            assert not node.live or expected.keys() >= fields_dict(DerivedState).keys()
            assert {name: getattr(item, name) for name in expected} == expected, node.id
        counted = Counter(_sort_of(item) for item in items if item.live)
        assert {_sort_of(tally): tally.amount for tally in tallies if tally.amount} == counted
        live = [item for item in items if item.live]
        by_status = Counter((item.project, item.status) for item in live)
        assert {(owner, status): amount for owner, status, amount, *_ in flows if amount} == by_status
        done = sum(item.status == "done" and item.level == "task" for item in live)
        assert sum(completed for *_, completed in flows) == done


def _sort_of(record):
    return record.project, record.level, record.type, record.status, record.priority, record.blocked


def _counts(model, node, pks):
    """What stays true of a deleted item too."""
    return {
        "path": "".join(f"{pks[each.n]}/" for each in reversed(model.lineage(node))),
        "child_count": len(model.children(node)),
        "open_children": len(model.open_children(node)),
        "done_children": sum(child.status == "done" for child in model.children(node)),
        "links_in": sum(target == node.n for _, _, target in model.links),
        "links_out": sum(source == node.n for source, _, _ in model.links),
        "open_prerequisites": sum(each.open for each in model.prerequisites(node)),
        "waiters": len(model.waiters(node)),
    }


def _inherited(model, node):
    lineage = model.lineage(node)
    parked = any(each.status in ("backlog", "cancelled") for each in lineage[1:])
    on_offer = node.level == "task" and (node.status == "todo" or node.lease_until is not None)
    return {
        "blocked": model.blocked(node),
        "parked": parked,
        "wakes_on": max((each.defer_until for each in lineage if each.defer_until), default=None),
        "demand": model.demand(node),
        "pull": model.pull(node),
        "urgency": model.urgency(node),
        "due_rank": node.due_date or date.max,
        "workable": on_offer and not (model.blocked(node) or parked or model.open_children(node)),
    }
