import pytest


@pytest.mark.parametrize("finished", ["done", "cancelled"])
def test_a_prerequisite_blocks_a_whole_subtree_until_it_finishes(new, get, update, ready, finished):
    first = new()
    epic = new("epic", depends_on=[first])
    task = new(parent=new("story", parent=epic))
    assert [(each.id, each.through) for each in get(task).blocked_by] == [(first, epic)]
    assert ready() == [first]

    update(first, status=finished)
    assert ready() == [task]
    update(first, status="todo")
    assert ready() == [first]


def test_only_a_blocks_link_blocks(todo, new, ready):
    one, other = new(), new()
    for kind in ("relates", "duplicates", "discovered_from"):
        todo.link.add(id=one, target=other, type=kind)
    assert ready() == [one, other]
    todo.link.add(id=one, target=other)
    assert ready() == [one]
    todo.link.remove(id=one, target=other)
    assert ready() == [one, other]


def test_a_task_is_ready_only_after_its_subtasks(todo, new, ready):
    task = new()
    subtask = new(parent=task)
    assert ready() == [subtask]
    todo.task.complete(id=subtask)
    assert ready() == [task]


@pytest.mark.parametrize("status", ["backlog", "cancelled"])
def test_nothing_is_ready_under_an_item_that_is_set_aside(new, update, ready, status):
    epic = new("epic", status=status)
    task = new(parent=new("story", parent=epic))
    assert ready() == []
    update(epic, status="todo")
    assert ready() == [task]


def test_a_deferred_subtree_wakes_on_its_day(new, ready, clock):
    task = new(parent=new("story", defer_until="2027-03-02"))
    clock.advance(hours=14, minutes=59)
    assert ready() == []
    clock.advance(minutes=1)
    assert ready() == [task]


def test_a_project_on_hold_offers_nothing(todo, new, ready):
    new()
    todo.project.update(id="WEB", status="on_hold")
    assert ready() == []
    assert "WEB is on_hold" in todo.task.next().reason


def test_tasks_come_by_urgency_then_due_date_then_waiters_then_order(todo, new):
    older, newer, awaited, due = new(), new(), new(), new(due_date="2027-04-01")
    high, inheriting = new(priority="high"), new(priority="low")
    new("story", depends_on=[awaited])
    new("story", priority="critical", depends_on=[inheriting])
    handed_out = [todo.task.next(claim=True).task.id for _ in range(6)]
    assert handed_out == [inheriting, high, due, awaited, older, newer]


def test_urgency_passes_from_a_waiters_child_to_a_prerequisites_child(todo, new, update):
    other, first = new(), new("story")
    pulled = new(parent=first, priority="low")
    urgent = new(parent=new("story", depends_on=[first], priority="low"), priority="critical")
    assert todo.task.next().task.id == pulled
    update(urgent, status="cancelled")
    assert todo.task.next().task.id == other


def test_a_moved_subtree_brings_and_takes_away_its_deepest_urgency(todo, new):
    other, first = new(priority="high"), new()
    epic, story = new("epic", depends_on=[first]), new("story")
    new("story", parent=story, priority="critical")
    for parent, expected in ((epic, first), ("none", other)):
        todo.work_item.move(id=story, parent=parent)
        assert todo.task.next().task.id == expected


def test_a_child_does_not_inherit_its_parents_own_priority(todo, new):
    new(parent=new("epic", priority="critical"), priority="low")
    other = new()
    assert todo.task.next().task.id == other


def test_an_agent_is_offered_its_persons_assignments_but_not_anothers(agent, new):
    new(assignee="bob", priority="critical")
    own = new(assignee="alice")
    assert agent.task.next(claim=True).task.id == own
    assert "1 assigned to others" in agent.task.next().reason


def test_swapping_prerequisites_does_not_unblock_in_between(todo, new, update):
    old, other = new(), new()
    task = new(depends_on=[old])
    cursor = todo.change.list().cursor
    update(task, depends_on=[other])
    assert [each.action for each in todo.change.list(since=cursor).items] == ["linked", "unlinked"]
