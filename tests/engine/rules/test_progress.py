"""What stops an item from going forward, and how a parent follows its children."""

import pytest

from todo_engine import ConflictError


@pytest.mark.parametrize("status", ["in_progress", "in_review", "done"])
def test_a_blocked_item_goes_forward_only_by_force_which_is_journalled(todo, new, update, status):
    task = new(depends_on=[new()])
    with pytest.raises(ConflictError, match=r"WEB-2 cannot .*: it is blocked by WEB-1"):
        update(task, status=status)
    assert update(task, status=status, force=True).status == status
    assert todo.change.list(id=task).items[-1].forced


def test_a_new_item_is_held_to_the_same_rules(todo, new):
    first = new()
    with pytest.raises(ConflictError, match="The new item cannot start: it is blocked by WEB-1"):
        new(status="in_progress", depends_on=[first])
    assert todo.task.list().total == 1


def test_the_refusal_gives_every_reason_and_cancelling_is_still_allowed(todo, new, update):
    task = new(depends_on=[new()], acceptance_criteria=["Fast"])
    new(parent=task)
    with pytest.raises(ConflictError) as refusal:
        todo.task.complete(id=task)
    assert refusal.value.message == (
        "WEB-2 cannot be done: it is blocked by WEB-1; it has unfinished children: WEB-3; "
        "it has unchecked criteria: 1. 'Fast'."
    )
    assert update(task, status="cancelled").status == "cancelled"


def test_one_update_can_clear_the_way_and_finish(new, update):
    task = new(depends_on=[new()], acceptance_criteria=["Fast"])
    assert update(task, status="done", depends_on=[], check_criteria=[1]).status == "done"


def test_work_that_got_blocked_under_way_may_go_to_review(todo, new, update):
    task = new(status="in_progress")
    update(task, depends_on=[new()])
    assert todo.task.complete(id=task, in_review=True).task.status == "in_review"


def test_parents_start_finish_and_reopen_with_their_children(todo, new, get, update):
    epic = new("epic")
    story = new("story", parent=epic)
    one, other = new(parent=story), new(parent=story)
    for task, status, expected in (
        (one, "in_progress", "in_progress"),
        (one, "done", "in_progress"),
        (other, "cancelled", "done"),
        (one, "todo", "in_progress"),
    ):
        update(task, status=status)
        assert (get(story).status, get(epic).status) == (expected, expected)
    reopening, roll_up = todo.change.list(id=one).items[-1], todo.change.list(id=story).items[-1]
    assert (roll_up.action, roll_up.cause) == ("rolled_up", reopening.cursor)


def test_a_parent_is_done_only_once_a_child_is(new, get, update):
    story = new("story")
    task = new(parent=story)
    update(task, status="cancelled")
    assert get(story).status == "todo"
    update(task, status="done")
    assert get(story).status == "done"


def test_a_parent_that_is_blocked_or_has_unchecked_criteria_stops_at_review(todo, new, get):
    for story in (new("story", depends_on=[new()]), new("story", acceptance_criteria=["Shown"])):
        todo.task.complete(id=new(parent=story), force=True)
        assert get(story).status == "in_review"


def test_a_finished_parent_unblocks_what_waits_on_it(todo, new):
    story = new("story")
    task, later = new(parent=story), new(depends_on=[story])
    assert [row.id for row in todo.task.complete(id=task).unblocked] == [later]


def test_deleting_or_moving_the_last_open_child_does_not_finish_the_parent(todo, new, get):
    story = new("story")
    done, deleted, moved = (new(parent=story) for _ in range(3))
    todo.task.complete(id=done)
    todo.task.delete(id=deleted)
    todo.work_item.move(id=moved, parent="none")
    assert get(story).status == "in_progress"


@pytest.mark.parametrize(
    ("parent", "child", "expected"),
    [
        ("done", "todo", "in_progress"),
        ("in_review", "todo", "in_progress"),
        ("todo", "done", "in_progress"),
        ("cancelled", "in_progress", "cancelled"),
    ],
)
def test_an_arriving_child_reopens_or_starts_its_parent(new, get, update, parent, child, expected):
    story = new("story", status=parent)
    update(new(status=child), parent=story)
    assert get(story).status == expected


def test_starting_a_subtask_starts_the_story_but_claims_no_other_task(todo, new, get):
    story = new("story")
    task = new(parent=story)
    todo.task.claim(id=new(parent=task))
    assert (get(story).status, get(task).status) == ("in_progress", "todo")
