from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.acme import Acme
from tests.support.consistency import assert_consistent
from todo_engine import ConflictError, ForbiddenError, InvalidError, NotFoundError, as_json


def test_a_session_is_taken_back_while_others_work_stays(acme, todo, agent):
    shared = todo.task.create(title="Shared", labels=["old"], metadata={"a": 1})
    agent.task.update(id=shared.id, title="Mangled", labels=["bad"], metadata={"a": 2})
    agent.comment.add(id=shared.id, body="Nonsense")
    agent.task.create(title="Junk", depends_on=[shared.id])
    acme.connect("bob").task.update(id=shared.id, priority="high", add_labels=["bob"], metadata={"b": 1})
    session = agent.scope.get().session
    with pytest.raises(ForbiddenError, match="actor='cursor'"):
        todo.change.undo(of_session=session)
    assert todo.change.undo(of_session=session, actor="cursor", dry_run=True).undone == 4
    assert todo.task.list().total == 2

    undone = todo.change.undo(of_session=session, actor="cursor")
    task = todo.task.get(id=shared.id)
    assert (task.title, task.priority, task.labels, task.metadata) == (
        "Shared",
        "high",
        ("bob", "old"),
        {"a": 1, "b": 1},
    )
    assert (task.comments, todo.task.list().total, todo.scope.search(query="nonsense").total) == ((), 1, 0)
    assert todo.change.undo(of_session=session, actor="cursor").undone == 0

    todo.change.undo(of_correlation=undone.correlation_id)
    assert (todo.task.get(id=shared.id).comments[0].body, todo.task.list(blocked=True).total) == (
        "Nonsense",
        1,
    )


def test_a_later_edit_of_the_same_field_is_a_conflict_even_if_it_put_the_value_back(acme, todo):
    first, second = (todo.task.create(title="Old") for _ in range(2))
    todo.work_item.update_many(ids=[first.id, second.id], priority="high", correlation_id="mine")
    bob = acme.connect("bob")
    for id, priority in ((first.id, "low"), (second.id, "low"), (second.id, "high")):
        bob.task.update(id=id, priority=priority)
    with pytest.raises(ConflictError) as refusal:
        todo.change.undo(of_correlation="mine")
    assert refusal.value.message.count("its priority has been changed since by bob") == 2


@pytest.mark.parametrize(
    "building",
    [
        ("comment_add", {"id": "WEB-1", "body": "Useful"}),
        ("task_create", {"title": "Child", "parent": "WEB-1"}),
        ("task_create", {"title": "Waiter", "depends_on": ["WEB-1"]}),
        ("task_claim", {"id": "WEB-1"}),
        ("task_update", {"id": "WEB-1", "description": "Better"}),
    ],
)
def test_an_item_that_others_have_built_on_is_not_removed(acme, todo, building):
    todo.task.create(title="Base", correlation_id="mine")
    acme.connect("bob").call(*building)
    with pytest.raises(ConflictError, match="WEB-1"):
        todo.change.undo(of_correlation="mine")


def test_a_parent_follows_the_rules_where_others_have_moved_on(acme, todo):
    todo.plan.apply(items=[{"title": "Story", "type": "story", "children": [{"title": "a"}, {"title": "b"}]}])
    todo.task.complete(id="WEB-2", correlation_id="mine")
    acme.connect("bob").task.complete(id="WEB-3")
    todo.change.undo(of_correlation="mine")
    assert (todo.work_item.get(id="WEB-1").status, todo.task.next().task.id) == ("in_progress", "WEB-2")


def test_a_claim_that_another_window_has_since_taken_stays(acme, agent, clock):
    task = agent.task.create(title="Task")
    agent.task.claim(id=task.id, correlation_id="mine")
    clock.advance(hours=2)
    acme.connect("cursor").task.claim(id=task.id)
    with pytest.raises(ConflictError, match="claim"):
        agent.change.undo(of_correlation="mine")


def test_one_change_is_undone_with_what_followed_from_it(todo):
    todo.plan.apply(items=[{"title": "Story", "type": "story", "children": [{"title": "a"}]}])
    before = todo.change.list().cursor
    todo.work_item.delete(id="WEB-1")
    assert todo.change.undo(cursors=[before + 1]).ids == ("WEB-1", "WEB-2")
    with pytest.raises(NotFoundError):
        todo.change.undo(cursors=[9_999])
    with pytest.raises(InvalidError, match="of_correlation"):
        todo.change.undo()


def test_members_and_keys_are_never_touched(todo):
    with todo.transaction():
        todo.member.revoke(name="bob")
        todo.api_key.create()
        todo.task.create(title="Task")
    undone = todo.change.undo(of_correlation=todo.change.list(newest_first=True).items[0].correlation_id)
    assert (undone.undone, len(undone.kept), todo.member.get(id="bob").approved) == (1, 2, False)


ids = st.sampled_from([f"WEB-{n}" for n in range(1, 8)])
statuses = st.sampled_from(["backlog", "todo", "in_progress", "in_review", "done", "cancelled"])
values = {
    "status": statuses,
    "priority": st.sampled_from(["critical", "low"]),
    "labels": st.lists(st.sampled_from("xyz"), unique=True),
    "metadata": st.dictionaries(st.sampled_from("kl"), st.sampled_from([1, "v", None])),
    "acceptance_criteria": st.lists(st.sampled_from("pq"), unique=True),
    "parent": st.none() | ids,
    "depends_on": st.lists(ids, max_size=2),
    "sprint": st.sampled_from([None, "S1"]),
    "documents": st.sampled_from([[], ["D"]]),
    "due_date": st.sampled_from([None, "2027-04-01"]),
    "level": st.sampled_from(["work", "task"]),
}
some_values = st.lists(st.sampled_from(list(values)), min_size=1, max_size=3).flatmap(
    lambda names: st.fixed_dictionaries({name: values[name] for name in names})
)


def call(name, **arguments):
    return st.tuples(st.just(name), st.fixed_dictionaries(arguments))


calls = st.one_of(
    st.builds(lambda more: ("work_item_create", {"title": "New", "force": True, **more}), some_values),
    *[st.builds(lambda id, more: ("work_item_update", {"id": id, "force": True, **more}), ids, some_values)]
    * 3,
    call("task_complete", id=ids, note=st.just("Note"), force=st.just(True)),
    call("task_next", claim=st.just(True)),
    call("task_release", id=ids),
    call("work_item_delete", id=ids),
    call("work_item_restore", id=ids),
    call("work_item_move", id=ids, project=st.sampled_from(["API", "WEB"])),
    call("work_item_move", id=ids, before=ids),
    call("link_add", id=ids, target=ids, type=st.sampled_from(["blocks", "relates"])),
    call("link_remove", id=ids, target=ids),
    call(
        "plan_apply", items=st.tuples(st.just({"title": "p"}), some_values.map(lambda v: {"title": "q", **v}))
    ),
    st.sampled_from(
        [
            ("sprint_start", {"id": "S1"}),
            ("sprint_close", {}),
            ("sprint_delete", {"id": "S1"}),
            ("sprint_create", {"name": "S1"}),
            ("document_delete", {"id": "D"}),
            ("project_update", {"status": "on_hold"}),
        ]
    ),
)


def start_project(setup):
    setup.project.create(key="API")
    setup.sprint.create(name="S1")
    setup.document.create(title="D")
    tasks = [{"title": "a", "sprint": "S1"}, {"title": "b", "depends_on": ["a"], "documents": ["D"]}]
    story = {"title": "Story", "type": "story", "children": tasks}
    setup.plan.apply(items=[{"title": "Epic", "type": "epic", "children": [story]}, {"title": "c"}])


def state(todo):
    rows = todo.work_item.list(scope="/", limit=100, sort="created").items
    items = [as_json(todo.work_item.get(id=row.id)) for row in rows]
    for item in items:
        del item["version"], item["updated_at"]
        item["claim"] = item["claim"] and (item["claim"]["holder"], item["claim"]["acting_for"])
    others = todo.plan.get(), todo.project.get().status, [each.id for each in todo.document.list().items]
    return items, as_json(others)


@settings(max_examples=settings.default.max_examples * 3 // 10)
@given(
    earlier=st.lists(calls, max_size=4), later=st.lists(calls, min_size=1, max_size=8), at_once=st.booleans()
)
def test_undoing_any_sequence_of_operations_restores_the_earlier_state(engine, earlier, later, at_once):
    acme = Acme.create(engine)
    setup, todo = acme.connect("cursor"), acme.connect("cursor")
    start_project(setup)
    for name, arguments in earlier:
        with suppress(ConflictError, InvalidError, NotFoundError):
            setup.call(name, arguments)
    steps = []
    for number, (name, arguments) in enumerate(later):
        before, position = state(todo) if not (at_once and steps) else None, todo.change.list().cursor
        with suppress(ConflictError, InvalidError, NotFoundError):
            todo.call(name, {**arguments, "correlation_id": str(number)})
        if todo.change.list().cursor > position:
            steps.append(({"of_session": "current"} if at_once else {"of_correlation": str(number)}, before))
    for selection, before in steps[:1] if at_once else reversed(steps):
        todo.change.undo(**selection)
        assert state(todo) == before
        assert_consistent(engine, acme.slug)
