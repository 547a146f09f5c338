from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.agents.test_undo import calls, start_project, state
from tests.support.acme import Acme
from tests.support.consistency import assert_consistent
from todo_engine import ConflictError, InvalidError, NotFoundError


def update(**fields):
    return "task_update", {"id": "WEB-1", **fields}


LINK = {"id": "WEB-1", "target": "WEB-2", "type": "blocks"}
THERE_AND_BACK = {
    "field": (update(priority="high"), update(priority="low")),
    "label": (update(add_labels=["x"]), update(remove_labels=["x"])),
    "metadata": (update(metadata={"k": 1}), update(metadata={"k": 2})),
    "link": (("link_add", LINK), ("link_remove", LINK)),
    "milestone": tuple(("milestone_update", {"id": "M", "description": text}) for text in "ab"),
    "project": tuple(("project_update", {"description": text}) for text in "ab"),
}


@pytest.fixture
def bob(acme, todo):
    todo.plan.apply(items=[{"title": "a"}, {"title": "b"}])
    todo.milestone.create(name="M")
    return acme.connect("bob")


@pytest.mark.parametrize("kind", THERE_AND_BACK)
def test_what_another_member_chose_again_stays_until_they_take_it_back(todo, bob, kind):
    (name, arguments), back = THERE_AND_BACK[kind]
    todo.call(name, {**arguments, "correlation_id": "mine"})
    bob.call(*back)
    bob.task.update(id="WEB-2", title="More of his work")
    bob.call(name, arguments)
    with pytest.raises(ConflictError, match="since"):
        todo.change.undo(of_correlation="mine")
    bob.change.undo(of_session="current")
    assert todo.change.undo(of_correlation="mine").undone == 1


@pytest.mark.parametrize(
    "building",
    [
        ("comment_add", {"id": "WEB-1", "body": "Useful"}),
        ("task_create", {"title": "Waiter", "depends_on": ["WEB-1"]}),
        ("task_claim", {"id": "WEB-1"}),
        update(description="Better"),
    ],
)
def test_a_restored_item_that_others_have_built_on_is_not_removed(todo, bob, building):
    todo.task.delete(id="WEB-1")
    todo.work_item.restore(id="WEB-1", correlation_id="mine")
    bob.call(*building)
    with pytest.raises(ConflictError, match="built on"):
        todo.change.undo(of_correlation="mine")


def test_a_story_whose_status_another_member_set_is_not_removed(todo, bob):
    story = todo.work_item.create(title="Story", type="story", correlation_id="mine")
    bob.work_item.update(id=story.id, status="in_progress")
    with pytest.raises(ConflictError, match="status"):
        todo.change.undo(of_correlation="mine")


def test_true_is_not_1_in_metadata(todo, bob):
    todo.task.update(id="WEB-1", metadata={"k": 1})
    todo.task.update(id="WEB-1", metadata={"k": True}, correlation_id="mine")
    todo.change.undo(of_correlation="mine")
    assert type(todo.task.get(id="WEB-1").metadata["k"]) is int


def chosen_by(todo, actor):
    """For each live item, what that member was the last to set, comment or link by hand."""
    last, since = {}, 0
    while (page := todo.change.list(scope="/", since=since, limit=100, full=True)).items:
        since = page.cursor
        for change in page.items:
            if change.entity == "work_item" and change.cause is None:
                names = ("priority", "due_date", "level", "sprint", "parent")
                last |= {(change.id, name): change.actor for name in names if name in change.new}
                labels = set(change.old.get("labels", ())) ^ set(change.new.get("labels", ()))
                last |= {(change.id, f"label {each}"): change.actor for each in labels}
            elif change.entity == "comment":
                last[change.id, f"comment {change.cursor}"] = change.actor
    return [key for key, by in last.items() if by == actor]


def look(todo, id, what):
    try:
        item = todo.work_item.get(id=id)
    except NotFoundError:
        return "deleted"
    kind, _, which = what.partition(" ")
    if kind == "comment":
        return [each.body for each in todo.comment.list(id=id).items if each.author == "bob"]
    if kind == "parent":
        return item.parent and todo.work_item.get(id=item.parent).uuid
    return which in item.labels if kind == "label" else getattr(item, kind)


@settings(max_examples=settings.default.max_examples * 3 // 10)
@given(steps=st.lists(st.tuples(st.booleans(), calls), min_size=3, max_size=10))
def test_another_members_edits_between_and_after_are_never_lost(engine, steps):
    acme = Acme.create(engine)
    start_project(acme.connect())
    agent, bob = acme.connect("cursor"), acme.connect("bob")
    agent.task.update(id="WEB-5", priority="high")
    for is_bobs, (name, arguments) in steps:
        # A move to another project gives new ids, which `chosen_by` does not follow.
        if "project" not in arguments:
            with suppress(ConflictError, InvalidError, NotFoundError):
                (bob if is_bobs else agent).call(name, arguments)
    before = state(bob)
    bobs = {key: seen for key in chosen_by(bob, "bob") if (seen := look(bob, *key)) != "deleted"}
    try:
        agent.change.undo(of_session="current")
    except ConflictError:
        assert state(bob) == before
    assert {key: look(bob, *key) for key in bobs} == bobs
    assert_consistent(engine, acme.slug)
