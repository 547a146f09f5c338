from datetime import timedelta

import pytest

from todo_engine import ConflictError, InvalidError


def test_an_entry_has_the_old_and_new_values_and_who_made_it(agent):
    task = agent.task.create(title="Old")
    agent.task.update(id=task.id, title="New", assignee="bob", correlation_id="run-7")
    (change,) = agent.change.list(of_correlation="run-7").items
    assert (change.action, change.entity, change.id) == ("updated", "work_item", task.id)
    assert (change.old, change.new) == (
        {"title": "Old", "assignee": None},
        {"title": "New", "assignee": "bob"},
    )
    assert (change.actor, change.acting_for, change.session) == ("cursor", "alice", agent.scope.get().session)


def test_a_derived_change_names_its_cause(todo):
    story = todo.work_item.create(title="Story", type="story")
    task = todo.task.create(title="Only child", parent=story.id)
    waiter = todo.task.create(title="Waits on the story", depends_on=[story.id])
    todo.task.complete(id=task.id, correlation_id="done")
    done, rolled_up, unblocked = todo.change.list(of_correlation="done").items
    assert (done.action, done.cause) == ("completed", None)
    assert (rolled_up.id, rolled_up.cause) == (story.id, done.cursor)
    assert (unblocked.id, unblocked.action, unblocked.cause) == (waiter.id, "unblocked", rolled_up.cursor)


def test_following_the_cursor_gives_each_entry_once(acme):
    todo, seen, cursor = acme.connect(scope=None), [], 0
    for _ in range(8):
        page = todo.change.list(since=cursor, limit=2)
        seen += [change.cursor for change in page.items]
        cursor = page.cursor
        todo.task.create(title="Meanwhile", project="WEB")
    assert seen == list(range(1, cursor + 1))
    assert todo.change.list(since=cursor).total == 1


def test_the_journal_filters_by_time_item_and_actor(todo, agent, acme, clock):
    first = todo.task.create(title="Long ago")
    clock.advance(days=2)
    agent.comment.add(id=first.id, body="By the agent")
    acme.connect("bob").task.create(title="By bob")

    def actions(**filters):
        return [(change.action, change.actor) for change in todo.change.list(**filters).items]

    assert (
        actions(since="24h")
        == actions(since="2027-03-02T00:00Z")
        == [("commented", "cursor"), ("created", "bob")]
    )
    assert actions(id=first.id, newest_first=True) == [("commented", "cursor"), ("created", "alice")]
    assert actions(actor="alice", since="1h") == actions(actor="cursor") == [("commented", "cursor")]
    with pytest.raises(InvalidError, match="24h"):
        todo.change.list(since="last week")
    with pytest.raises(InvalidError, match="not a cursor"):
        todo.change.list(since=10_000)


def test_since_misses_nothing_where_hosts_clocks_differ(todo, clock):
    start, minutes = clock.now + timedelta(days=1), [5, 5, 9, 2, 7, 9, 12, 1, 10]
    for place, minute in enumerate(minutes):
        clock.now = start + timedelta(minutes=minute)
        todo.task.create(title=str(place))
    for since in range(14):
        found = todo.change.list(since=(start + timedelta(minutes=since)).isoformat()).items
        assert [int(each.new["title"]) for each in found] == [
            n for n, at in enumerate(minutes) if at >= since
        ]


def test_a_long_value_is_named_as_omitted_until_it_is_asked_for(todo):
    task = todo.task.create(title="Long", description="x" * 501)
    assert todo.change.list(id=task.id).items[0].omitted == ("description",)
    assert todo.change.list(id=task.id, full=True).items[0].new["description"] == "x" * 501


def test_a_call_that_changes_nothing_writes_nothing(todo):
    task = todo.task.create(title="Same")
    before = todo.change.list().cursor
    assert todo.task.update(id=task.id, title="Same", status="todo").version == task.version
    todo.project.update(name="Web shop")
    assert todo.change.list().cursor == before


def test_a_repeat_with_the_same_key_gets_the_first_result_for_a_day(acme, todo, clock):
    call = {"title": "Once", "idempotency_key": "k", "due_date": "2027-04-01", "acceptance_criteria": ["a"]}
    first = todo.task.create(**call)
    todo.task.update(id=first.id, title="Changed since")
    before = todo.change.list().cursor
    assert acme.connect().task.create(**call) == first
    assert todo.change.list().cursor == before
    with pytest.raises(ConflictError, match="different call"):
        todo.task.create(**call | {"title": "Other"})
    assert acme.connect("bob").task.create(**call).id == "WEB-2"
    clock.advance(hours=25)
    assert todo.task.create(**call).id == "WEB-3"


def test_a_repeated_claim_with_its_key_is_not_a_conflict(agent):
    agent.task.create(title="Only one")
    assert agent.task.next(claim=True, idempotency_key="k") == agent.task.next(
        claim=True, idempotency_key="k"
    )


def test_a_key_repeated_in_another_scope_is_a_conflict_only_if_the_call_used_the_scope(acme, todo):
    todo.project.create(key="API")
    task = todo.task.create(title="Set up CI", idempotency_key="k")
    with pytest.raises(ConflictError, match="another scope"):
        acme.connect(scope="API").task.create(title="Set up CI", idempotency_key="k")
    call = {"id": task.id, "body": "Once", "idempotency_key": "c"}
    assert todo.comment.add(**call) == acme.connect(scope="API").comment.add(**call)
