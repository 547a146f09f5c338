"""The hierarchy, the order among siblings, moves, deleting and restoring."""

import pytest

from todo_engine import ConflictError, InvalidError, NotFoundError, TooLargeError


@pytest.fixture
def in_order(todo):
    return lambda parent="none": [row.id for row in todo.work_item.list(parent=parent, sort="order").items]


def test_a_task_has_only_tasks_under_it(new, update):
    with pytest.raises(InvalidError, match="WEB-1 is a task"):
        new("story", parent=new())
    epic = new("epic")
    story = new("story", parent=epic)
    with pytest.raises(InvalidError, match=f"{story} under it is at the work level"):
        update(epic, level="task")


def test_a_hierarchy_has_at_most_twenty_levels_however_it_grows(todo, new):
    levels = [new()]
    while len(levels) < 20:
        levels.append(new(parent=levels[-1]))
    top = new()
    with pytest.raises(TooLargeError, match="21 levels deep; the limit is 20"):
        new(parent=levels[-1])
    with pytest.raises(TooLargeError, match="21 levels"):
        todo.work_item.move(id=levels[0], parent=top)
    todo.task.delete(id=levels[-1])
    todo.work_item.move(id=levels[0], parent=top)
    with pytest.raises(TooLargeError, match="21 levels"):
        todo.work_item.restore(id=levels[-1])


def test_an_item_goes_before_or_after_another_and_takes_its_parent(todo, new, in_order):
    story = new("story")
    a, b, c = new(parent=story), new(parent=story), new()
    todo.work_item.move(id=b, before=a)
    todo.work_item.move(id=c, after=b)
    assert in_order(story) == [b, c, a]


def test_a_new_item_comes_after_those_that_were_moved_to_the_end(todo, new, in_order):
    a, b, c = new(), new(), new()
    todo.work_item.move(id=a, after=c)
    todo.work_item.move(id=b, after=a)
    newest = new()
    assert in_order() == [c, a, b, newest]


def test_there_is_always_room_between_two_items(todo, new, in_order):
    first, one, other = new(), new(), new()
    for _ in range(60):
        todo.work_item.move(id=other, after=first)
        one, other = other, one
        assert in_order() == [first, one, other]


def test_making_room_does_not_revive_a_siblings_claim(agent, new, get, in_order, clock):
    a, b, c = new(order=0), new(order=0), new()
    agent.task.claim(id=a)
    clock.advance(hours=2)
    agent.work_item.move(id=c, before=b)
    assert in_order() == [a, c, b]
    assert get(a).claim.lapsed


def test_a_move_needs_one_destination(todo, new):
    story, task, other = new("story"), new(), new()
    for destination, message in (
        ({}, "needs one destination"),
        ({"before": story, "after": other}, "needs one destination"),
        ({"parent": story, "after": other}, "contradict"),
        ({"after": task}, "beside itself"),
    ):
        with pytest.raises(InvalidError, match=message):
            todo.work_item.move(id=task, **destination)


def test_in_another_project_a_subtree_gets_new_ids_and_the_old_ones_still_find_it(todo, new, get):
    todo.project.create(key="API", name="API")
    first, story = new(), new("story")
    task = new(parent=story, depends_on=[first])
    assert todo.work_item.move(id=story, project="API").id == "API-1"
    moved = get(task)
    assert (moved.id, moved.parent, moved.depends_on) == ("API-2", "API-1", (first,))
    assert new() == "WEB-4"


def test_deleting_takes_the_subtree_and_restoring_brings_back_just_that(todo, new, get):
    story = new("story")
    task, earlier = new(parent=story), new(parent=story)
    todo.comment.add(id=task, body="Kept")
    todo.task.delete(id=earlier)
    assert todo.work_item.delete(id=story).deleted == 2
    with pytest.raises(NotFoundError, match="WEB-2 was deleted"):
        get(task)
    with pytest.raises(ConflictError, match="Restore WEB-1 first"):
        todo.work_item.restore(id=task)
    assert new() == "WEB-4"

    todo.work_item.restore(id=story)
    assert [child.id for child in get(story).children] == [task]
    assert [note.body for note in get(task).comments] == ["Kept"]
    assert [row.id for row in todo.work_item.list(deleted=True).items] == [earlier]


def test_a_deleted_child_follows_its_parents_moves(todo, new):
    todo.project.create(key="API", name="API")
    epic, story = new("epic"), new("story")
    task = new(parent=story)
    todo.task.delete(id=task)
    todo.work_item.move(id=story, parent=epic)
    todo.work_item.move(id=epic, project="API")
    restored = todo.work_item.restore(id=task)
    assert (restored.id, restored.parent) == ("API-3", "API-2")


def test_a_restored_parent_keeps_its_status(todo, new, update):
    story = new("story")
    new(parent=story)
    update(story, status="done", force=True)
    todo.work_item.delete(id=story)
    assert todo.work_item.restore(id=story).status == "done"


def test_a_deleted_prerequisite_does_not_block_until_it_is_restored(todo, new, ready):
    first = new()
    task = new(depends_on=[first])
    todo.task.delete(id=first)
    assert ready() == [task]
    todo.work_item.restore(id=first)
    assert ready() == [first]


def test_a_restore_that_would_make_a_cycle_waits_for_a_link_to_go(todo, new):
    first = new()
    middle = new(depends_on=[first])
    last = new(depends_on=[middle])
    todo.task.delete(id=middle)
    todo.link.add(id=last, target=first)
    with pytest.raises(ConflictError, match="WEB-2 → WEB-1 → WEB-3"):
        todo.work_item.restore(id=middle)
    todo.link.remove(id=middle, target=last)
    assert todo.work_item.restore(id=middle).depends_on == (first,)


def test_a_story_is_not_restored_under_what_has_become_a_task(todo, new, update):
    epic = new("epic")
    story = new("story", parent=epic)
    todo.work_item.delete(id=story)
    update(epic, level="task")
    with pytest.raises(InvalidError, match="a task has only tasks under it"):
        todo.work_item.restore(id=story)
