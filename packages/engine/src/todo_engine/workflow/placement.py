"""Moving, deleting and restoring an item, each with all that is below it."""

from typing import Any

from todo_engine.domain.errors import ConflictError, InvalidError
from todo_engine.domain.item_views import Deletion
from todo_engine.domain.items import FORMER_ID_SPACE, LIVE, Item, subtree
from todo_engine.domain.planning import DocumentRecord
from todo_engine.domain.projects import ProjectRecord, Stage
from todo_engine.domain.query import After, Compare, Condition, equal
from todo_engine.domain.records import Alias, evolve, pk_of
from todo_engine.runtime.work import Work
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.numbering import next_number


def _family(editor: Editor, item: Item, *where: Condition) -> list[int]:
    """The item and its descendants, each parent before its children."""
    members = editor.work.ledger.find(Item, subtree(item), *where)
    return [each.pk for each in sorted(members, key=lambda each: (each.depth, each.number))]


def retire_id(work: Work, item: Item) -> None:
    """The item is leaving its project. Its id goes on finding it, and is not given out again."""
    work.ledger.add(Alias(space=FORMER_ID_SPACE, name=item.key, target=item.pk))
    project = work.roster.projects[item.project]
    if item.number > project.retired_number:
        work.roster.save(project, evolve(project, retired_number=item.number))


def move_to_project(editor: Editor, item: Item, project: ProjectRecord, parent: Item | None) -> Item:
    """Each item gets a new id, and its old one goes on finding it."""
    work, graph, ledger = editor.work, editor.graph, editor.work.ledger
    editor.guards.check_place(evolve(item, project=project.pk), parent)
    source, family = work.roster.projects[item.project], _family(editor, item)
    for each in sorted(graph.items(family), key=lambda each: -each.number):
        retire_id(work, each)
    cause = None
    for number, pk in enumerate(family, next_number(ledger, project)):
        old = graph.item(pk)
        new = evolve(old, project=project.pk, number=number, key=f"{project.key}-{number}")
        # What belongs to the old project stays there.
        shared = work.roster.labels(DocumentRecord, old.documents)
        documents = tuple(each for each in old.documents if shared[each][1] is None)
        stage = old.stage if old.stage and Stage(old.stage, old.status) in project.stages else None
        new = evolve(new, sprint=None, milestone=None, release=None, stage=stage, documents=documents)
        if pk == item.pk:
            new = evolve(new, parent=pk_of(parent), order=float(number))
        # The old project's readers learn that it has gone, but not where to.
        where: dict[str, Any] = {"subject": pk, "item": pk, "project": source.pk, "cause": cause}
        left = ledger.journal("moved_away", old.KIND, old.key, {}, {}, **where)
        cause = cause or left
        editor.propagation.write(old, new, "moved", cause=cause)
    editor.guards.check_no_cycle(moved=[graph.item(item.pk)])
    return editor.settled(item)


def order_beside(editor: Editor, item: Item, anchor: Item, *, before: bool) -> float:
    """An order just before or after `anchor`, among its siblings."""
    if anchor.pk == item.pk:
        raise InvalidError(f"{item.key} cannot go beside itself.", "Name another item.")
    ledger = editor.work.ledger
    siblings = [
        equal("project", anchor.project),
        equal("parent", anchor.parent),
        LIVE,
        Compare("pk", "!=", item.pk),
    ]
    way = ("-order", "-pk") if before else ("order", "pk")
    beyond = ledger.first(Item, *siblings, After(way, (anchor.order, anchor.pk)), order=way)
    if beyond:
        far = beyond.order
    elif before:
        far = 0
    else:
        # A new item's order is its number, and it should still come last.
        fresh = next_number(ledger, editor.work.roster.projects[anchor.project])
        far = fresh if fresh > anchor.order else anchor.order + 2
    middle = (anchor.order + far) / 2
    if middle not in (anchor.order, far):
        return middle
    # There is no number between the two, so the siblings are spread out again.
    for place, pk in enumerate([each.pk for each in ledger.find(Item, *siblings, order=("order", "pk"))], 1):
        if (sibling := editor.graph.item(pk)).order != place:
            editor.propagation.write(sibling, evolve(sibling, order=float(place)), "updated")
    return editor.graph.item(anchor.pk).order + (-0.5 if before else 0.5)


def _write_each(editor: Editor, family: list[int], action: str, **values: Any) -> None:
    editor.graph.read_around(family)
    cause = None
    for pk in family:
        old = editor.graph.item(pk)
        cursor = editor.propagation.write(old, evolve(old, **values), action, cause=cause)
        cause = cause or cursor


def delete(editor: Editor, item: Item, expected_version: int | None) -> Deletion:
    editor.guards.check_version(item, expected_version)
    family = _family(editor, item, LIVE)
    _write_each(editor, family, "deleted", deleted_at=editor.work.now, deleted_with=item.pk)
    editor.settled(item)
    return Deletion(id=item.key, deleted=len(family))


def restore(editor: Editor, item: Item) -> Item:
    graph, guards = editor.graph, editor.guards
    if item.live:
        raise ConflictError(f"{item.key} is not deleted.", "There is nothing to restore.")
    parent = graph.parent(item)
    if parent is not None and not parent.live:
        assert parent.deleted_with is not None
        top = graph.item(parent.deleted_with)
        raise ConflictError(f"{item.key} is under {top.key}, which is deleted.", f"Restore {top.key} first.")
    family = _family(editor, item, equal("deleted_with", item.pk))
    _write_each(editor, family, "restored", deleted_at=None, deleted_with=None)
    # The rest of the graph has moved on without these items, so every rule on their place is checked again.
    guards.check_place(graph.item(item.pk), graph.parent(item))
    incoming = [(source, target) for target, source in graph.blocking_pairs(family, upstream=True)]
    guards.check_no_cycle([*incoming, *graph.blocking_pairs(family, upstream=False)])
    return editor.settled(item)
