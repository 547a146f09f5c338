import pytest

from todo_engine import ConflictError, InvalidError, as_json


def test_a_task_goes_from_created_to_done_and_unblocks_the_next(agent):
    story = agent.work_item.create(title="Checkout", type="story")
    first = agent.task.create(title="Add the form", parent=story.id, acceptance_criteria=["Validates"])
    second = agent.task.create(title="Charge the card", parent=story.id, depends_on=[first.id])
    assert (second.id, second.blocked, second.depends_on) == ("WEB-3", True, ("WEB-2",))

    picked = agent.task.next(claim=True)
    assert (picked.task.id, picked.task.claim.holder, picked.task.claim.acting_for) == (
        first.id,
        "cursor",
        "alice",
    )
    assert [each.id for each in picked.briefing.ancestors] == [story.id]
    assert agent.work_item.get(id=story.id).status == "in_progress"
    assert (
        agent.task.next().reason
        == "No task is ready: 1 in progress (WEB-2); 1 blocked (WEB-3). WEB-3 is held up by WEB-2."
    )

    done = agent.task.complete(id=first.id, criteria_met=["all"], note="Form is in", commit="abc1234")
    assert [each.id for each in done.unblocked] == [second.id]
    assert done.task.claim is None
    assert [each.body for each in agent.task.get(id=first.id).comments] == ["Form is in"]

    agent.task.complete(id=second.id)
    assert agent.work_item.get(id=story.id).status == "done"


def test_a_finished_task_is_not_completed_twice(todo):
    task = todo.task.create(title="Once")
    todo.task.complete(id=task.id)
    with pytest.raises(ConflictError, match="already done"):
        todo.task.complete(id=task.id)


def test_the_task_view_refuses_a_work_level_item(todo):
    epic = todo.work_item.create(title="Launch", type="epic")
    with pytest.raises(InvalidError, match="work_item_update"):
        todo.task.update(id=epic.id, title="Renamed")
    assert todo.task.list().total == 0


def test_a_row_leaves_out_what_is_empty(todo):
    todo.task.create(title="Fix login", labels=["auth"])
    assert as_json(todo.task.list(text="log", labels="AUTH")) == {
        "items": [
            {"id": "WEB-1", "title": "Fix login", "type": "task", "status": "todo", "priority": "medium"}
        ],
        "total": 1,
        "next_cursor": None,
    }
