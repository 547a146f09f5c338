import pytest

from todo_engine import ConflictError, InvalidError


def test_the_refusal_of_a_cycle_shows_its_shortest_path(todo, new, get):
    first = new()
    second = new(depends_on=[first])
    last = new(depends_on=[second, new(depends_on=[second])])
    with pytest.raises(ConflictError, match="cycle: WEB-1 → WEB-4 → WEB-2 → WEB-1"):
        todo.link.add(id=last, target=first)
    assert get(first).depends_on == ()


def test_an_item_cannot_wait_on_itself(new, update):
    task = new()
    with pytest.raises(InvalidError, match="WEB-1 cannot be linked to itself"):
        update(task, depends_on=[task])


def test_a_parent_and_its_child_cannot_wait_on_each_other(new, update):
    story = new("story")
    task = new(parent=story)
    with pytest.raises(ConflictError, match="WEB-2 → WEB-1 → WEB-2"):
        update(task, depends_on=[story])
    with pytest.raises(ConflictError, match="WEB-1 → WEB-2 → WEB-1"):
        update(story, depends_on=[task])


def test_a_child_waits_on_its_ancestors_prerequisites(new, update):
    first = new()
    task = new(parent=new("story", depends_on=[first]))
    with pytest.raises(ConflictError, match="WEB-1 → WEB-3 → WEB-2 → WEB-1"):
        update(first, depends_on=[task])


def test_two_stories_tasks_may_wait_on_each_other_crosswise(new, ready):
    one, other = new("story"), new("story")
    firsts = [new(parent=one), new(parent=other)]
    new(parent=other, depends_on=firsts[:1])
    new(parent=one, depends_on=firsts[1:])
    assert ready() == firsts


def test_a_move_cannot_make_a_cycle(todo, new):
    story = new("story")
    later = new(depends_on=[story])
    with pytest.raises(ConflictError, match="WEB-1 → WEB-2 → WEB-1"):
        todo.work_item.move(id=later, parent=story)


def test_an_item_cannot_go_under_its_own_descendant(todo, new):
    epic = new("epic")
    story = new("story", parent=new("story", parent=epic))
    with pytest.raises(ConflictError, match="WEB-1 → WEB-2 → WEB-3 → WEB-1"):
        todo.work_item.move(id=epic, parent=story)


def test_a_finished_item_counts_in_a_cycle_as_it_may_reopen(todo, new):
    first = new(status="done")
    second = new(depends_on=[first])
    with pytest.raises(ConflictError, match="cycle"):
        todo.link.add(id=second, target=first)


def test_one_update_can_leave_a_parent_and_wait_on_it(new, update):
    story = new("story")
    task = update(new(parent=story), parent="none", depends_on=[story])
    assert (task.parent, task.depends_on, task.blocked) == (None, (story,), True)
