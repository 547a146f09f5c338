"""Graphs that are deeper than Python's stack, or wide, are handled in a few statements."""

import inspect
import sys
from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

from todo_engine import ConflictError

SIZE = 250


@contextmanager
def in_bulk():
    """Fails if the calls in the block take a statement, or a stack frame, for each item."""
    statements, limit = [], sys.getrecursionlimit()

    def record(_connection, _cursor, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_cursor_execute", record)
    sys.setrecursionlimit(len(inspect.stack(0)) + SIZE - 50)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        event.remove(Engine, "before_cursor_execute", record)
    assert 0 < len(statements) < SIZE


def chain(todo, new, *also_awaited, **fields):
    ids = []
    with todo.transaction():
        for _ in range(SIZE):
            ids.append(new(depends_on=[*also_awaited, *ids[-1:]], **fields))
    return ids


def test_a_long_chain_carries_urgency_and_cannot_be_closed(todo, new, update):
    other, ids = new(priority="high"), chain(todo, new)
    for priority, expected in (("critical", ids[0]), ("low", other)):
        with in_bulk():
            update(ids[-1], priority=priority)
        assert todo.task.next().task.id == expected
    for priority in ("critical", "low"):
        update(ids[-1], priority=priority, correlation_id=priority)
        with in_bulk():
            todo.change.undo(of_correlation=priority)
        update(ids[-1], priority=priority)
    with in_bulk(), pytest.raises(ConflictError, match=r"WEB-2 → WEB-251 → .* \(231 more\) → .* → WEB-2\."):
        todo.link.add(id=ids[-1], target=ids[0])
    with in_bulk():
        todo.task.delete(id=ids[SIZE // 2])
        assert todo.work_item.restore(id=ids[SIZE // 2]).blocked


def test_a_wide_epic_is_blocked_moved_deleted_and_restored_as_a_whole(todo, new):
    todo.project.create(key="API", name="API")
    hub, first, epic = new(), new(), new("epic")
    chain(todo, new, hub, parent=epic)
    with in_bulk():
        todo.link.add(id=first, target=epic)
        assert todo.task.complete(id=hub).unblocked_count == 0
        assert todo.task.complete(id=first).unblocked_count == 2
    with in_bulk():
        todo.work_item.move(id=epic, project="API")
    with in_bulk():
        assert todo.work_item.delete(id=epic).deleted == SIZE + 1
        todo.work_item.restore(id=epic)
    assert todo.task.list(project="API", blocked=True).total == SIZE - 1


def test_many_ids_are_read_together_whatever_their_spelling(todo, new):
    todo.project.create(key="API")
    with todo.transaction():
        ids = [new(parent=new()) for _ in range(SIZE)]
    moved = todo.work_item.move(id=new(), project="API")
    former = f"WEB-{2 * SIZE + 1}"
    named = [*map(str.lower, ids), former, moved.id, moved.uuid]
    with in_bulk():
        assert todo.work_item.update_many(ids=named, add_labels=["x"]).total == SIZE + 1
    with in_bulk():
        assert todo.work_item.list(id=named, labels=["x"]).total == SIZE + 1
    with in_bulk():
        last = todo.task.create(title="Last", depends_on=named)
    assert last.depends_on == (*ids, moved.id)
    with in_bulk():
        todo.task.update(id=last.id, status="cancelled")
