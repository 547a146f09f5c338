import json

from todo_engine import as_json


def test_the_briefing_has_what_an_agent_needs_to_start_cold(todo, agent, clock):
    todo.document.create(title="Style", kind="standard", body="Use tabs.", project="none")
    todo.document.create(title="Payments", kind="requirement", body="Cards only.")
    todo.document.create(title="Unrelated", body="Nothing.")
    tasks = [
        {"title": "Form"},
        {"title": "Charge", "depends_on": ["Form"], "acceptance_criteria": ["Refunds"]},
    ]
    story = {
        "title": "Pay",
        "type": "story",
        "description": "Take money.",
        "documents": ["Payments"],
        "children": tasks,
    }
    agent.plan.apply(items=[story], claim_next=True)
    done = agent.task.complete(id="WEB-2", note="Posts to /pay.", commit="abc1234", claim_next=True)
    assert done.next.briefing.attempts == ()
    clock.advance(minutes=1)
    todo.comment.add(id="WEB-2", body="Nice.")
    agent.task.release(id="WEB-3", note="Needs a test card.")
    agent.task.claim(id="WEB-3")
    clock.advance(hours=2)

    briefing = todo.task.next(claim=True).briefing
    assert [(each.id, each.goal) for each in briefing.ancestors] == [("WEB-1", "Take money.")]
    (form,) = briefing.prerequisites
    assert (form.note, form.references[0].value) == ("Posts to /pay.", "abc1234")
    assert [each.body for each in briefing.notes] == ["Needs a test card."]
    assert [(each.by, each.outcome) for each in briefing.attempts] == [
        ("cursor for alice", "released"),
        ("cursor for alice", "lapsed"),
    ]
    assert ([each.body for each in briefing.documents], briefing.omitted) == (
        ["Cards only.", "Use tabs."],
        (),
    )


def test_a_briefing_keeps_to_its_budget_and_names_the_call_for_what_it_left_out(todo):
    long = "word " * 20_000
    todo.document.create(title="Style", kind="standard", body=long)
    story = todo.work_item.create(title="Story", type="story", description=long)
    task = todo.task.create(title="Task", parent=story.id, description=long, metadata={"a": long[:9_000]})
    for _ in range(7):
        todo.comment.add(id=task.id, body=long)
    picked = todo.task.next()
    assert len(json.dumps(as_json(picked))) < 13_000
    assert picked.task.description.endswith("[…]")
    assert len(picked.briefing.omitted) == 6
    for omission in picked.briefing.omitted:
        assert long in json.dumps(as_json(todo.call(omission.call, omission.arguments)))
    assert todo.task.next(budget=2_000_000).task.description == long


def test_the_callers_lapsed_work_comes_first_and_its_other_claims_are_mentioned(acme, agent, clock):
    lapsed = agent.task.create(title="Mine", priority="low", status="in_progress")
    clock.advance(hours=2)
    running = agent.task.create(title="Running", status="in_progress")
    agent.task.create(title="Urgent", priority="critical", due_date="2027-03-05")
    picked = acme.connect("cursor").task.next()
    assert (picked.task.id, [each.id for each in picked.still_in_progress]) == (lapsed.id, [running.id])
    assert acme.connect("bob").task.next().reason == "First in line: critical priority, due 2027-03-05."


def test_with_nothing_ready_it_says_what_holds_things_up(todo):
    todo.plan.apply(
        items=[
            {"title": "Unplanned", "type": "story"},
            {"title": "Waits", "depends_on": ["Unplanned"]},
            {"title": "Bob's", "assignee": "bob"},
        ]
    )
    assert todo.task.next().reason == (
        "No task is ready: 1 blocked (WEB-2); 1 assigned to others (WEB-3); "
        "1 at the work level with no tasks yet (WEB-1). WEB-2 is held up by WEB-1."
    )


def test_get_shows_the_chain_of_blockers_down_to_what_can_be_worked_on(todo):
    story = {"title": "Story", "type": "story", "children": [{"title": "Child", "depends_on": ["Root"]}]}
    todo.plan.apply(items=[{"title": "Top", "depends_on": ["Story"]}, story, {"title": "Root"}])
    top = todo.task.get(id="WEB-1")
    assert [(each.id, each.holds_up, each.ready) for each in top.blocker_chain] == [
        ("WEB-2", "WEB-1", False),
        ("WEB-3", "WEB-2", False),
        ("WEB-4", "WEB-3", True),
    ]
    assert top.start_with == ("WEB-4",)


def test_a_long_chain_breaks_nothing(todo):
    last = []
    for _ in range(2):
        links = [last, *([str(n)] for n in range(999))]
        applied = todo.plan.apply(
            items=[{"title": str(n), "depends_on": each} for n, each in enumerate(links)]
        )
        last = [applied.ids["999"]]
    end = todo.task.get(id=last[0])
    assert (len(end.blocker_chain), end.blocker_chain_is_cut, end.start_with) == (20, True, ("WEB-1",))
    assert len(todo.plan.schedule(id=last[0]).critical_path) == len(todo.plan.schedule().waves) == 2_000
    assert todo.change.undo(of_correlation=applied.correlation_id).undone == 2_000
    assert todo.task.next().task.id == "WEB-1"


def test_a_deleted_prerequisite_is_not_in_the_briefing(todo):
    todo.plan.apply(items=[{"title": "a"}, {"title": "b", "depends_on": ["a"]}])
    todo.task.delete(id="WEB-1")
    assert todo.task.next().briefing.prerequisites == ()
