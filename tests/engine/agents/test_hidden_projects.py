"""What a member who is limited to WEB learns of the project SECRET."""

import json

import pytest

from todo_engine import ConflictError, as_json


@pytest.fixture
def bob(acme, todo):
    todo.project.create(key="SECRET")
    todo.member.update(id="bob", projects=["WEB"])
    return acme.connect("bob")


def test_an_undos_conflict_does_not_name_a_hidden_parent(todo, bob):
    todo.plan.apply(items=[{"title": "Story", "type": "story", "children": [{"title": "a"}]}])
    bob.work_item.move(id="WEB-2", parent="none", correlation_id="mine")
    todo.work_item.move(id="WEB-1", project="SECRET")
    todo.work_item.delete(id="SECRET-1")
    with pytest.raises(ConflictError) as refusal:
        bob.change.undo(of_correlation="mine")
    assert "SECRET" not in refusal.value.message


def test_a_long_chain_does_not_tell_what_a_hidden_item_waits_on(todo, bob):
    todo.task.create(title="Bottom")
    todo.task.create(title="Hidden", project="SECRET", depends_on=["WEB-1"])
    chain = [{"title": f"t{n}", "depends_on": [f"t{n - 1}" if n else "SECRET-1"]} for n in range(30)]
    last = todo.plan.apply(items=chain).ids["t29"]
    assert '"WEB-1"' in json.dumps(as_json(todo.task.get(id=last)))
    assert '"WEB-1"' not in json.dumps(as_json(bob.task.get(id=last)))


def test_a_hidden_prerequisite_gives_nothing_away(todo, bob):
    todo.task.create(title="SECRET title", project="SECRET", estimate_hours=800)
    todo.task.create(title="Waits", depends_on=["SECRET-1"])
    schedule = bob.plan.schedule()
    seen = [schedule, bob.task.next(), bob.task.get(id="WEB-1"), bob.plan.forecast()]
    todo.task.complete(id="SECRET-1", note="SECRET note", commit="SECRET commit")
    seen.append(bob.task.next(claim=True))
    assert (schedule.working_days, seen[-1].task.id) == (2, "WEB-1")
    assert "SECRET" not in json.dumps([as_json(each) for each in seen])
