import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.acme import Acme
from tests.support.consistency import assert_consistent
from todo_engine import InvalidError, NotFoundError, TooLargeError

CHECKOUT = [
    {
        "ref": "charge",
        "title": "Charge the card",
        "parent": "story",
        "depends_on": ["form"],
        "labels": ["pay"],
    },
    {
        "ref": "epic",
        "title": "Checkout",
        "type": "epic",
        "children": [
            {"ref": "story", "title": "Pay", "type": "story", "children": [{"ref": "form", "title": "Form"}]}
        ],
    },
]


def test_a_plan_nests_and_names_refs_in_any_order_and_can_claim_its_first_task(agent):
    applied = agent.plan.apply(items=CHECKOUT, claim_next=True)
    assert applied.ids == {"charge": "WEB-1", "epic": "WEB-2", "story": "WEB-3", "form": "WEB-4"}
    charge = agent.task.get(id="WEB-1")
    assert (charge.parent, charge.depends_on, charge.blocked) == ("WEB-3", ("WEB-4",), True)
    assert (applied.next.task.id, agent.work_item.get(id="WEB-2").status) == ("WEB-4", "in_progress")


def test_refs_may_be_numbers_and_null_stands_for_nothing(todo):
    child = {"ref": None, "title": "Child", "parent": None, "children": None, "depends_on": 0}
    items = [{"ref": 0, "title": "First"}, {"ref": 1, "title": "Second", "children": [child]}]
    items.append({"ref": 2, "title": "Third", "parent": 1, "depends_on": [0]})
    ids = todo.plan.apply(items=items).ids
    for ref in ("Child", "2"):
        task = todo.task.get(id=ids[ref])
        assert (task.parent, task.depends_on) == (ids["1"], (ids["0"],))


def test_a_ref_that_looks_like_an_id_means_the_plans_own_item(todo):
    todo.task.create(title="Existing")
    todo.plan.apply(items=[{"ref": "WEB-1", "title": "a"}, {"title": "b", "depends_on": ["WEB-1"]}])
    assert todo.task.get(id="WEB-3").depends_on == ("WEB-2",)


def test_a_plan_for_another_project_claims_its_next_task_there(todo):
    todo.task.create(title="Here")
    todo.project.create(key="API")
    assert todo.plan.apply(items=[{"title": "There"}], project="API", claim_next=True).next.task.id == "API-1"


def test_a_dry_run_gives_the_ids_and_writes_nothing(todo):
    before = todo.change.list().cursor
    tried = todo.plan.apply(items=CHECKOUT, name="checkout", dry_run=True, idempotency_key="k")
    assert (tried.dry_run, todo.change.list().cursor) == (True, before)
    assert todo.plan.apply(items=CHECKOUT, name="checkout", idempotency_key="k").ids == tried.ids


def test_every_problem_is_reported_at_once_and_nothing_is_written(todo):
    items = [
        {"ref": "a", "title": "A", "depends_on": ["b", "nowhere"], "priority": "urgent"},
        {"ref": "b", "title": "B", "depends_on": ["a"], "assignee": "nobody"},
        {"ref": "b", "title": "Again"},
        {"ref": "c", "colour": "red", "parent": "d"},
        {"ref": "d", "title": "D", "parent": "c"},
        {"title": "Story", "type": "story", "parent": "a", "sprint": "Sprint 9"},
        7,
    ]
    with pytest.raises(InvalidError) as refusal:
        todo.plan.apply(items=items)
    causes = [
        "'nowhere' does not exist",
        "'urgent'",
        "a → b → a",
        "no member 'nobody'",
        "Two items",
        "'colour'",
    ]
    for cause in (*causes, "needs a title", "c → d → c", "only tasks", "no sprint", "must be an object"):
        assert cause in refusal.value.message
    assert todo.work_item.list().total == 0


def test_a_cycle_through_existing_items_is_refused(todo):
    story = todo.work_item.create(title="Story", type="story")
    later = todo.task.create(title="Later", depends_on=[story.id])
    with pytest.raises(InvalidError, match="cycle"):
        todo.plan.apply(items=[{"title": "New", "parent": story.id, "depends_on": [later.id]}])


def test_more_than_1000_items_are_refused_however_they_nest(todo):
    with pytest.raises(TooLargeError, match="1,000"):
        todo.plan.apply(items=[{"title": f"S{n}", "children": [{"title": f"T{n}"}]} for n in range(501)])


def test_applied_again_it_changes_only_what_the_plan_changed(todo, agent):
    first = [{"ref": "a", "title": "A", "labels": ["x"], "status": "todo", "acceptance_criteria": ["one"]}]
    first += [
        {"ref": "b", "title": "B", "depends_on": ["a"]},
        {"ref": "gone", "title": "Gone"},
        {"title": "Kept"},
    ]
    ids = todo.plan.apply(name="p", items=first).ids
    edits = {"add_labels": ["mine"], "priority": "high", "add_criteria": ["mine"], "check_criteria": [1]}
    agent.task.update(id=ids["a"], status="in_progress", **edits)
    todo.task.delete(id=ids["gone"])
    second = [
        {
            "ref": "a",
            "title": "A2",
            "labels": ["y"],
            "status": "backlog",
            "acceptance_criteria": ["one", "two"],
        },
        {"ref": "a0", "title": "New"},
        {"ref": "b", "depends_on": ["a0"]},
        {"ref": "gone", "title": "Gone"},
    ]
    again = todo.plan.apply(name="P", items=second)
    assert (again.created, again.updated, again.ids["a"], len(again.notices)) == (1, 2, ids["a"], 2)
    a = todo.task.get(id=ids["a"])
    assert (a.title, a.labels, a.priority, a.status, a.claim.holder) == (
        "A2",
        ("mine", "y"),
        "high",
        "in_progress",
        "cursor",
    )
    assert [(each.text, each.checked) for each in a.acceptance_criteria] == [
        ("one", True),
        ("two", False),
        ("mine", False),
    ]
    assert (todo.task.get(id=ids["b"]).depends_on, todo.task.list().total) == ((again.ids["a0"],), 4)


def test_a_dependency_can_be_turned_round(todo):
    todo.plan.apply(name="p", items=[{"title": "a", "depends_on": ["b"]}, {"title": "b"}])
    todo.plan.apply(name="p", items=[{"title": "b", "depends_on": ["a"]}, {"title": "a", "depends_on": []}])
    assert todo.task.next().task.title == "a"


def test_statuses_in_a_plan_follow_the_rules(todo):
    items = [{"title": "b", "status": "done", "depends_on": ["a"]}, {"title": "a", "status": "done"}]
    todo.plan.apply(items=[{"title": "Story", "type": "story", "children": items}])
    assert todo.work_item.list(status="done").total == 3
    with pytest.raises(InvalidError, match="blocked"):
        todo.plan.apply(items=[{"title": "c", "status": "in_progress", "depends_on": ["d"]}, {"title": "d"}])


def test_a_plan_that_was_undone_can_be_applied_again(todo):
    applied = todo.plan.apply(name="p", items=CHECKOUT)
    todo.change.undo(of_correlation=applied.correlation_id)
    assert todo.work_item.list().total == 0
    assert todo.plan.apply(name="p", items=CHECKOUT).ids == applied.ids
    assert todo.task.get(id="WEB-1").depends_on == ("WEB-4",)


@st.composite
def plans(draw):
    """Any parents and prerequisites, so some have cycles. `WEB-1` and `WEB-2` already exist."""
    refs = [f"r{n}" for n in range(draw(st.integers(1, 7)))]
    rarely = st.sampled_from([False, False, True])
    return [
        {
            "ref": ref,
            "title": draw(st.sampled_from("ab")),
            "type": "story",
            "priority": draw(st.sampled_from(["critical", "high", "medium", "low"])),
            "parent": draw(st.sampled_from([None, "WEB-1", *refs[:place]])),
            "depends_on": [other for other in ("WEB-2", *refs[place + 1 :]) if draw(rarely)],
        }
        for place, ref in enumerate(refs)
    ]


@settings(max_examples=settings.default.max_examples * 3 // 10)
@given(versions=st.lists(plans(), min_size=1, max_size=2))
def test_applying_a_plan_twice_equals_applying_it_once(engine, versions):
    acme = Acme.create(engine)
    todo = acme.connect()
    epic = todo.work_item.create(title="Existing", type="epic")
    todo.task.create(title="Prerequisite", priority="low")
    todo.task.create(title="Waits on the epic", priority="high", depends_on=[epic.id])
    todo.work_item.update(id=epic.id, depends_on=[todo.task.create(title="First", priority="low").id])
    for items in versions:
        try:
            once = todo.plan.apply(name="p", items=items)
        except InvalidError as error:
            assert "cycle" in error.message  # noqa: PT017
            continue
        assert_consistent(engine, acme.slug)
        for item in items:
            stored = todo.work_item.get(id=once.ids[item["ref"]])
            assert stored.parent == once.ids.get(item["parent"], item["parent"])
            assert set(stored.depends_on) == {once.ids.get(each, each) for each in item["depends_on"]}
        position = todo.change.list().cursor
        twice = todo.plan.apply(name="p", items=items)
        assert (twice.ids, twice.unchanged, todo.change.list().cursor) == (once.ids, len(items), position)


def test_many_items_are_changed_in_one_call_or_not_at_all(todo):
    ids = list(todo.plan.apply(items=CHECKOUT).ids.values())
    with pytest.raises(NotFoundError):
        todo.work_item.update_many(ids=[*ids, "WEB-99"], add_labels=["x"])
    assert todo.work_item.list(labels="x").total == 0
    assert todo.work_item.update_many(ids=ids, add_labels=["x"], status="done").total == 4
    assert todo.work_item.list(labels="x", status="done").total == 4


@pytest.mark.parametrize(
    ("title", "matches"),
    [
        ("fix login timeout bug", True),
        ("Fix the login timout bug", True),
        ("Fix login timeout bugs!", True),
        ("Fix the login timeout bug 2", False),
        ("Fix the signup captcha bug", False),
        ("Shipped already", False),
    ],
)
def test_a_nearly_matching_title_succeeds_and_names_the_match(todo, title, matches):
    todo.task.create(title="Fix the login timeout bug")
    todo.task.create(title="Shipped already", status="done")
    expected = {title: ("WEB-1",)} if matches else None
    assert todo.plan.apply(items=[{"title": title}], dry_run=True).similar == expected
    assert [each.id for each in todo.task.create(title=title).similar] == ["WEB-1"] * matches


def test_a_plan_can_drop_an_outside_prerequisite_that_has_been_deleted(todo):
    outside = todo.task.create(title="Outside")
    todo.plan.apply(name="q", items=[{"ref": "z", "title": "Inside", "depends_on": [outside.id]}])
    todo.task.delete(id=outside.id)
    todo.plan.apply(name="q", items=[{"ref": "z", "title": "Renamed", "depends_on": []}])
    assert [row.title for row in todo.task.list(ready=True).items] == ["Renamed"]
