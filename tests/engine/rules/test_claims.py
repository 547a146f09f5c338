from datetime import timedelta

import pytest

from todo_engine import ConflictError

LEASE = timedelta(hours=1)


@pytest.fixture
def held(agent, new):
    """A task that cursor has claimed for alice."""
    return agent.task.claim(id=new()).id


@pytest.fixture
def bob(acme):
    return acme.connect("bob")


def test_every_way_into_progress_is_a_claim_and_leaves_the_assignee_alone(agent, new):
    claimed = [
        agent.task.create(title="Started", status="in_progress"),
        agent.task.claim(id=new()),
        agent.task.update(id=new(), status="in_progress"),
        agent.work_item.update(id=new("story", status="in_progress"), level="task"),
    ]
    new()
    claimed.append(agent.task.next(claim=True).task)
    assert {(task.claim.holder, task.claim.acting_for, task.assignee) for task in claimed} == {
        ("cursor", "alice", None)
    }


@pytest.mark.parametrize("change", [{"status": "todo"}, {"status": "in_review"}, {"level": "work"}])
def test_a_claim_ends_with_the_task_in_progress(agent, held, change):
    assert agent.work_item.update(id=held, **change).claim is None


def test_a_second_claim_names_the_holder_even_in_its_own_session(agent, bob, held):
    for caller in (agent, bob):
        with pytest.raises(ConflictError, match="claimed by cursor for alice until 2027-03-01 10:00:00 UTC"):
            caller.task.claim(id=held)
        assert caller.task.next(claim=True).task is None


def test_take_over_breaks_a_claim_and_is_journalled(agent, bob, held):
    assert bob.task.claim(id=held, take_over=True).claim.holder == "bob"
    assert bob.change.list(id=held).items[-1].forced
    with pytest.raises(ConflictError, match="claimed by bob"):
        agent.task.complete(id=held)


def test_only_the_holder_or_its_person_moves_a_task_on(acme, todo, bob, held):
    for other in (bob, acme.connect("cursor", acting_for="bob")):
        with pytest.raises(ConflictError, match="claimed by cursor for alice"):
            other.task.complete(id=held, force=True)
    assert bob.task.update(id=held, priority="high").claim.holder == "cursor"
    assert todo.task.release(id=held).status == "todo"


def test_anyone_may_cancel_claimed_work(bob, held):
    assert bob.task.update(id=held, status="cancelled").claim is None


@pytest.mark.parametrize("status", ["done", "todo"])
def test_anyone_may_finish_or_return_work_in_review(agent, bob, held, status):
    agent.task.complete(id=held, in_review=True)
    assert bob.task.update(id=held, status=status).status == status


def test_a_lapsed_task_is_offered_again_with_its_notes(agent, bob, held, clock):
    agent.comment.add(id=held, body="Half done")
    clock.advance(minutes=59)
    assert bob.task.next().task is None
    clock.advance(minutes=1)
    offer = bob.task.next(claim=True)
    assert (offer.task.claim.holder, [note.body for note in offer.briefing.notes]) == ("bob", ["Half done"])


def test_a_persons_claim_lapses_only_if_it_came_through_next(todo, new, clock):
    by_hand = todo.task.claim(id=new())
    new()
    assert (by_hand.claim.expires_at, todo.task.next(claim=True).task.claim.expires_at) == (
        None,
        clock.now + LEASE,
    )


def test_a_call_in_the_claiming_session_renews_a_live_lease_only(agent, get, held, clock):
    clock.advance(minutes=50)
    agent.task.list()
    assert get(held).claim.expires_at == clock.now + LEASE
    clock.advance(minutes=60)
    agent.task.list()
    assert get(held).claim.lapsed


def test_from_elsewhere_only_the_holders_write_to_the_task_renews(acme, bob, get, held, clock):
    elsewhere, until = acme.connect("cursor"), clock.now + LEASE
    clock.advance(minutes=30)
    elsewhere.task.get(id=held)
    bob.comment.add(id=held, body="Any news?")
    assert get(held).claim.expires_at == until
    elsewhere.comment.add(id=held, body="Nearly there")
    assert get(held).claim.expires_at == clock.now + LEASE


def test_a_live_host_keeps_a_claim_for_eight_leases_after_the_last_call(agent, get, held, clock):
    last_call = clock.now
    for _ in range(20):
        clock.advance(minutes=30)
        # What the thread of `keeping_claims` does, here on the test's clock.
        agent._path.session.keep_leases()
    assert get(held).claim.expires_at == last_call + 8 * LEASE


def test_releasing_leaves_a_note_and_needs_a_claim(agent, held):
    agent.task.release(id=held, note="Needs a key")
    assert [note.body for note in agent.task.next().briefing.notes] == ["Needs a key"]
    with pytest.raises(ConflictError, match="no claim to release"):
        agent.task.release(id=held)
