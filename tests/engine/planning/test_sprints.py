from datetime import date

import pytest

from todo_engine import ConflictError, InvalidError, NotFoundError


@pytest.fixture
def running(todo):
    todo.sprint.create(name="One", end_date="2027-03-05")
    return todo.sprint.start(id="One")


def test_a_project_has_one_sprint_in_progress(acme, todo, running):
    assert (running.start_date, running.days_left) == (date(2027, 3, 1), 4)
    todo.sprint.create(name="Two")
    for name in ("One", "Two"):
        with pytest.raises(ConflictError, match="One"):
            todo.sprint.start(id=name)
    todo.project.create(key="API")
    todo.sprint.start(id=todo.sprint.create(name="Theirs", project="API").id)
    assert todo.sprint.current().sprint.name == "One"
    everywhere = acme.connect(scope=None).sprint.current()
    assert {everywhere.sprint.name, *(each.name for each in everywhere.others)} == {"One", "Theirs"}


def test_with_no_sprint_in_progress_current_says_how_to_start_one(todo):
    todo.sprint.create(name="One")
    assert todo.sprint.current().sprint is None
    with pytest.raises(NotFoundError, match="No sprint is in progress in WEB") as refusal:
        todo.sprint.close()
    assert "sprint_start" in refusal.value.hint


def test_a_sprint_cannot_end_before_it_starts(todo, running):
    with pytest.raises(InvalidError, match="before it starts"):
        todo.sprint.update(id="current", end_date="2027-02-01")
    assert todo.sprint.update(id="current", end_date="").days_left is None


def test_closing_carries_unfinished_work_to_the_earliest_planned_sprint(todo, agent, running):
    todo.sprint.create(name="Later", start_date="2027-04-01")
    todo.sprint.create(name="Next", start_date="2027-03-08")
    done, held, gone = (todo.task.create(title="x", sprint="current", points=2) for _ in range(3))
    todo.task.complete(id=done.id)
    agent.task.claim(id=held.id)
    todo.task.delete(id=gone.id)
    since = todo.change.list().cursor
    closed = todo.sprint.close()
    assert (closed.carried_over, closed.carried_to, closed.sprint.carried_points) == (1, "Next", 2)
    assert (closed.sprint.progress.done, closed.sprint.progress.percent) == (1, 50)
    assert todo.task.get(id=held.id).claim.holder == "cursor"
    assert todo.work_item.restore(id=gone.id).sprint == "Next"
    assert todo.sprint.get(id="Next").progress.total == 2
    completed, carried, *_ = todo.change.list(since=since).items
    assert (completed.action, carried.new, carried.cause) == ("completed", {"sprint": "Next"}, since + 1)


def test_work_is_carried_only_to_a_planned_sprint_or_to_none(todo, running):
    todo.sprint.create(name="Next")
    item = todo.task.create(title="x", sprint="One")
    with pytest.raises(ConflictError):
        todo.sprint.close(carry_to="One")
    assert todo.sprint.close(carry_to="none").carried_to is None
    assert todo.task.get(id=item.id).sprint is None
    with pytest.raises(ConflictError, match="completed"):
        todo.task.update(id=item.id, sprint="One")
    assert todo.task.update(id=item.id, sprint="One", status="done").sprint == "One"


def test_the_burndown_shows_what_was_left_each_day_and_ends_at_the_close(todo, clock, running):
    first, *_ = (todo.task.create(title="x", sprint="One", points=points) for points in (1, 2, 4))
    clock.advance(days=2)
    todo.task.complete(id=first.id)
    clock.advance(days=1)
    todo.task.create(title="x", sprint="One", points=8)
    expected = [(1, 3, 7), (2, 3, 7), (3, 2, 6), (4, 3, 14)]
    before = todo.sprint.get(id="One").burndown
    assert [(each.day.day, each.items, each.points) for each in before] == expected
    todo.sprint.close()
    clock.advance(days=5)
    assert todo.sprint.get(id="One").burndown == before
