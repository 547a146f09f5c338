"""What an agent needs in order to start a task cold, within a budget. What is left out is named."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from attrs import evolve

from todo_engine.domain.item_views import (
    Attempt,
    Briefing,
    Goal,
    Guidance,
    Note,
    Omission,
    Prerequisite,
    WorkItem,
)
from todo_engine.domain.items import CommentRecord, Item
from todo_engine.domain.journal import ChangeRecord
from todo_engine.domain.planning import DocumentRecord
from todo_engine.domain.query import AnyOf, equal, one_of
from todo_engine.runtime.work import Work
from todo_engine.workflow.graph import Graph
from todo_engine.workflow.plain_names import within
from todo_engine.workflow.showing import latest_comments, whole_item

DEFAULT_BUDGET = 10_000
MOST_OF_EACH = 10
CUT = " […]"
# How the budget is shared where it does not cover everything.
OWN_TEXT, HAND_OVER, BACKGROUND = 6, 2, 1


class _Text(NamedTuple):
    text: str
    weight: int
    omission: Omission


def _omission(what: str, call: str, **arguments: Any) -> Omission:
    return Omission(what=what, call=call, arguments=arguments)


def brief(work: Work, task: Item, graph: Graph, budget: int, *, is_fresh: bool) -> tuple[WorkItem, Briefing]:
    """`is_fresh` says that nobody had started the task before."""
    omitted: list[Omission] = []

    def first(entries: list[Any], omission: Omission) -> list[Any]:
        omitted.extend([omission] if len(entries) > MOST_OF_EACH else [])
        return entries[:MOST_OF_EACH]

    shown, lineage = whole_item(work, task, graph), graph.lineage(task)
    ancestors, nearest_first = lineage[:-1], [each.pk for each in reversed(lineage)]
    linked = graph.items(dict.fromkeys(pk for _, pk in graph.blocking_pairs(nearest_first, upstream=True)))
    prerequisites: list[Item] = first(
        [each for each in linked if work.identity.sees(each.project)],
        _omission("More prerequisites", "work_item_get", id=task.key),
    )
    closing = {
        each.item: each.body
        for each in work.ledger.many(CommentRecord, [p.last_note for p in prerequisites if p.last_note])
    }
    notes = latest_comments(work, task)
    if task.comment_count > len(notes):
        omitted.append(
            _omission(f"{task.comment_count - len(notes)} earlier notes", "comment_list", id=task.key)
        )
    cited = {pk for each in lineage for pk in each.documents}
    applying = AnyOf((equal("kind", "standard"), one_of("pk", cited))) if cited else equal("kind", "standard")
    found = work.ledger.find(
        DocumentRecord,
        *within(work, DocumentRecord, task.project),
        applying,
        order=("kind", "pk"),
        limit=MOST_OF_EACH + 1,
    )
    documents: list[DocumentRecord] = first(
        found, _omission("More documents", "document_list", project=shown.project)
    )

    def rest_of(item: Item, what: str = "description") -> Omission:
        return _omission(f"The rest of {item.key}'s {what}", "work_item_get", id=item.key)

    def note_on(item: Item) -> Omission:
        return _omission(f"The rest of a note on {item.key}", "comment_list", id=item.key, newest_first=True)

    texts = [
        _Text(task.description, OWN_TEXT, rest_of(task)),
        *(_Text(each.text, OWN_TEXT, rest_of(task, "criteria")) for each in task.acceptance_criteria),
        *(_Text(each.description, BACKGROUND, rest_of(each)) for each in ancestors),
        *(_Text(closing.get(each.pk, ""), HAND_OVER, note_on(each)) for each in prerequisites),
        *(_Text(each.body, HAND_OVER, note_on(task)) for each in notes),
        *(
            _Text(each.body, BACKGROUND, _omission(f"The rest of {each.title}", "document_get", id=each.uuid))
            for each in documents
        ),
    ]
    if len(msgspec.json.encode(task.metadata)) > budget // 5:
        shown = evolve(shown, metadata={})
        omitted.append(_omission(f"{task.key}'s metadata", "work_item_get", id=task.key))
    fitted = iter(_fit(texts, budget, omitted))
    shown = evolve(
        shown,
        description=next(fitted),
        acceptance_criteria=tuple(evolve(each, text=next(fitted)) for each in task.acceptance_criteria),
    )
    return shown, Briefing(
        ancestors=tuple(Goal(id=each.key, title=each.title, goal=next(fitted)) for each in ancestors),
        prerequisites=tuple(
            Prerequisite(
                id=each.key,
                title=each.title,
                status=each.status,
                note=next(fitted),
                references=each.references[-MOST_OF_EACH:],
            )
            for each in prerequisites
        ),
        notes=tuple(Note(author=each.author, at=each.created_at, body=next(fitted)) for each in notes),
        documents=tuple(
            Guidance(id=each.uuid, title=each.title, kind=each.kind, body=next(fitted)) for each in documents
        ),
        attempts=() if is_fresh else _attempts(work, task),
        omitted=tuple({each.what: each for each in omitted}.values()),
    )


def _fit(texts: Sequence[_Text], budget: int, omitted: list[Omission]) -> list[str]:
    """Each text gets its share by weight, and what a short one leaves goes to the others."""
    fitted, weight = [each.text for each in texts], sum(each.weight for each in texts)
    for place in sorted(range(len(texts)), key=lambda n: len(texts[n].text) / texts[n].weight):
        text, share = texts[place].text, budget * texts[place].weight // weight
        if len(text) > share:
            fitted[place] = text[: max(share - len(CUT), 0)] + CUT
            omitted.append(texts[place].omission)
        budget, weight = budget - min(len(text), share), weight - texts[place].weight
    return fitted


def _attempts(work: Work, task: Item) -> tuple[Attempt, ...]:
    """The latest earlier claims, and how each ended. This call's own is not in the journal yet."""
    steps = work.ledger.find(
        ChangeRecord,
        equal("item", task.pk),
        equal("entity", Item.KIND),
        *work.visible(),
        order=("-cursor",),
        limit=10 * MOST_OF_EACH,
    )
    names = work.show.names(("member", pk) for step in steps for pk in (step.actor, step.acting_for))
    attempts, outcome = [], "lapsed"
    for step in steps:
        if step.action == "claimed" or (step.action == "created" and step.new.get("holder")):
            by = " for ".join(names[pk] for pk in (step.actor, step.acting_for) if pk)
            attempts.append(Attempt(by=by, at=step.at, outcome=outcome))
            outcome = "taken_over" if step.forced else "lapsed"
        elif step.old.get("status") == "in_progress":
            outcome = "released" if step.action == "released" else step.new["status"]
    return tuple(attempts[:MOST_OF_EACH][::-1])
