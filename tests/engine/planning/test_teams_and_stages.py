import pytest

from todo_engine import ConflictError, InvalidError

STAGES = [
    {"name": "Build", "status": "in_progress"},
    {"name": "Polish", "status": "in_progress"},
    {"name": "QA", "status": "in_review"},
]


def test_a_teams_assignments_are_offered_to_its_members_and_their_agents(acme, todo):
    todo.member.create(name="Core", kind="team", members=["bob"])
    task = todo.task.create(title="x", assignee="core")
    bob, bobs_agent = acme.connect("bob"), acme.connect("cursor", acting_for="bob")
    assert bob.task.next().task.id == bobs_agent.task.next().task.id == task.id
    assert todo.task.next().task is None
    todo.member.update(id="Core", add_members=["alice"], remove_members=["bob"])
    assert (bob.task.next().task, todo.task.next().task.id) == (None, task.id)
    assert todo.member.get(id="me").teams == ("Core",)
    assert [each.name for each in todo.member.list(team="Core").items] == ["alice"]
    change = todo.change.list(scope=acme.slug, newest_first=True).items[0]
    assert (change.old, change.new) == ({"members": ("bob",)}, {"members": ("alice",)})


def test_only_a_team_has_members_and_none_is_a_team(todo):
    todo.member.create(name="Core", kind="team", members=["bob"])
    for fields in ({"id": "Core", "add_members": ["Core"]}, {"id": "bob", "kind": "team"}):
        with pytest.raises(InvalidError, match="cannot be in a team"):
            todo.member.update(**fields)
    with pytest.raises(InvalidError, match="Only a team"):
        todo.member.update(id="bob", members=["alice"])
    with pytest.raises(InvalidError, match="not a team"):
        todo.member.list(team="bob")


def test_a_stage_sets_the_status_and_keeps_the_claim(acme, todo):
    todo.project.update(stages=STAGES)
    task = todo.task.create(title="x", stage="build")
    assert (task.stage, task.status, task.claim.holder) == ("Build", "in_progress", "alice")
    with pytest.raises(ConflictError):
        acme.connect("bob").task.update(id=task.id, stage="Polish")
    assert todo.task.update(id=task.id, stage="Polish").claim == task.claim
    assert todo.task.update(id=task.id, stage="qa").status == "in_review"
    assert todo.task.list(stage="QA").total == 1
    assert todo.task.complete(id=task.id).task.stage is None


def test_of_two_workers_who_move_a_task_to_one_stage_the_second_is_refused(acme, todo, agent, clock):
    todo.project.update(stages=STAGES)
    task, rival = todo.task.create(title="x"), acme.connect("cursor", acting_for="bob")
    agent.task.update(id=task.id, stage="Build")
    with pytest.raises(ConflictError, match="claimed"):
        rival.task.update(id=task.id, stage="Build")
    clock.advance(hours=2)
    taken = rival.task.update(id=task.id, stage="Build")
    assert (taken.stage, taken.claim.acting_for, taken.claim.lapsed) == ("Build", "bob", False)


def test_unknown_contradictory_and_repeated_stages_are_refused(todo):
    todo.project.update(stages=STAGES)
    with pytest.raises(InvalidError, match="no stage"):
        todo.task.create(title="x", stage="Ship")
    with pytest.raises(InvalidError, match="in_review"):
        todo.task.create(title="x", stage="QA", status="done")
    with pytest.raises(InvalidError, match="share a name"):
        todo.project.update(stages=[*STAGES, {"name": "qa", "status": "done"}])


def test_items_keep_their_status_when_their_stage_goes_or_they_move(todo):
    todo.project.update(stages=STAGES)
    todo.project.create(key="API", stages=STAGES[2:])
    stays, fits, misfits = (todo.task.create(title="x", stage=name) for name in ("QA", "QA", "Build"))
    assert [todo.work_item.move(id=each.id, project="API").stage for each in (fits, misfits)] == ["QA", None]
    todo.project.update(stages=STAGES[:2])
    stays = todo.task.get(id=stays.id)
    assert (stays.stage, stays.status, todo.task.get(id=fits.id).stage) == (None, "in_review", "QA")
