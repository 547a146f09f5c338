from datetime import date, timedelta
from itertools import pairwise

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.acme import Acme
from todo_engine.domain.scheduling import working_day, working_days_before


def test_a_schedule_has_dates_slack_waves_and_the_due_dates_that_cannot_be_met(todo):
    build = [{"title": "API", "estimate_hours": 24}, {"title": "UI"}]
    todo.plan.apply(
        items=[
            {"title": "Design", "estimate_hours": 16},
            {"title": "Build", "type": "story", "depends_on": ["Design"], "children": build},
            {"title": "Ship", "estimate_hours": 4, "depends_on": ["Build"], "due_date": "2027-03-05"},
            {"title": "Done", "status": "done"},
        ]
    )
    schedule = todo.plan.schedule()
    assert schedule.critical_path == ("WEB-1", "WEB-3", "WEB-5")
    assert schedule.waves == (("WEB-1",), ("WEB-3", "WEB-4"), ("WEB-5",))
    assert (schedule.working_days, schedule.finish_date, schedule.unestimated) == (5.5, date(2027, 3, 8), 1)
    ui = next(each for each in schedule.items if each.title == "UI")
    assert (ui.earliest_start, ui.earliest_finish, ui.slack, ui.estimate_hours, ui.estimate_is_default) == (
        2,
        3,
        2,
        8,
        True,
    )
    assert [(each.id, each.finish_date) for each in schedule.late] == [("WEB-5", date(2027, 3, 8))]


def test_a_row_names_its_parent_and_the_open_prerequisites_that_the_caller_sees(acme, todo):
    todo.project.create(key="OPS")
    todo.member.update(id="bob", projects=["WEB"])
    hidden = todo.task.create(title="Hidden", project="OPS")
    story = todo.work_item.create(title="Story", type="story")
    first, done = todo.task.create(title="First"), todo.task.create(title="Done", status="done")
    last = todo.task.create(title="Last", parent=story.id, depends_on=[first.id, done.id, hidden.id])
    row = next(each for each in acme.connect("bob").plan.schedule().items if each.id == last.id)
    assert (row.status, row.parent, row.depends_on) == ("todo", story.id, (first.id,))


def test_a_page_of_a_schedule_holds_up_to_500_rows(todo):
    todo.plan.apply(items=[{"title": f"Task {n}"} for n in range(501)])
    assert [len(todo.plan.schedule(**limit).items) for limit in ({}, {"limit": 1_000})] == [100, 500]


def test_a_part_takes_in_what_it_waits_on_and_no_more(todo):
    todo.milestone.create(name="Beta", due_date="2027-03-02")
    inside = [{"title": "Wanted", "milestone": "Beta"}, {"title": "Sibling", "estimate_hours": 80}]
    earlier = [{"title": "Deferred", "defer_until": "2027-03-08"}]
    todo.plan.apply(
        items=[
            {"title": "Story", "type": "story", "depends_on": ["Earlier"], "children": inside},
            {"title": "Earlier", "type": "story", "children": earlier},
        ]
    )
    schedule = todo.plan.schedule(milestone="beta")
    assert (schedule.critical_path, schedule.finish_date) == (("WEB-5", "WEB-2"), date(2027, 3, 9))
    assert ([each.id for each in schedule.late], schedule.total) == (["Beta"], 3)


def test_an_empty_project_has_an_empty_schedule(todo):
    assert (todo.plan.schedule().critical_path, todo.plan.schedule().finish_date) == ((), None)


@given(first=st.dates(date(2027, 1, 1), date(2027, 1, 8)), number=st.integers(0, 30))
def test_working_days_are_monday_to_friday(first, number):
    days = [day for day in (first + timedelta(n) for n in range(60)) if day.weekday() < 5]
    assert (working_day(first, number), working_days_before(first, days[number])) == (days[number], number)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(1, 40), st.sets(st.integers(0, 24), max_size=3)), min_size=1, max_size=25)
)
def test_the_critical_path_is_the_longest_path(engine, tasks):
    graph, items = networkx.DiGraph(), []
    for number, (hours, earlier) in enumerate(tasks):
        prerequisites = [str(each) for each in earlier if each < number]
        items.append({"title": str(number), "estimate_hours": hours, "depends_on": prerequisites})
        graph.add_weighted_edges_from((each, str(number), hours) for each in ("start", *prerequisites))
    todo = Acme.create(engine).connect()
    refs = {id: ref for ref, id in todo.plan.apply(items=items).ids.items()}
    schedule = todo.plan.schedule()
    path = ["start", *map(refs.get, schedule.critical_path)]
    longest = networkx.dag_longest_path_length(graph)
    assert sum(graph.edges[step]["weight"] for step in pairwise(path)) == longest
    assert schedule.working_days == pytest.approx(longest / 8)
    waves = [{refs[id] for id in wave} for wave in schedule.waves]
    assert waves == [set(each) for each in networkx.topological_generations(graph)][1:]


def work_for(todo, clock, completions, **fields):
    for count in completions:
        clock.advance(days=1)
        for _ in range(count):
            todo.task.create(title="Past", status="done", **fields)


def test_a_steady_pace_gives_one_date_and_too_little_history_none(todo, clock):
    todo.plan.apply(items=[{"title": str(n)} for n in range(10)])
    work_for(todo, clock, [2, 2])
    early = todo.plan.forecast()
    assert (early.p50, "too little history" in early.reason) == (None, True)
    work_for(todo, clock, [2])
    forecast = todo.plan.forecast()
    assert {forecast.p50, forecast.p85, forecast.p95} == {clock.now.date() + timedelta(5)}


def test_a_forecast_is_seeded_and_uses_its_own_pace_where_it_has_one(todo, clock):
    todo.milestone.create(name="Beta", due_date="2027-03-25")
    epic = todo.work_item.create(title="Epic", type="epic")
    todo.plan.apply(items=[{"title": str(n), "milestone": "Beta", "parent": epic.id} for n in range(20)])
    work_for(todo, clock, [3, 0, 0, 1, 4, 0, 1], milestone="Beta")
    own = todo.plan.forecast(milestone="Beta")
    assert own.p50 < own.p85 < own.p95
    assert (own.p50 - clock.now.date()).days in range(14, 18)
    assert 50 < own.chance_by_due_date < 85
    assert own == todo.plan.forecast(milestone="Beta")
    assert ("on its 9" in own.reason, "the project's 9" in todo.plan.forecast(id=epic.id).reason) == (
        True,
        True,
    )


def test_a_milestones_forecast_counts_the_tasks_under_its_stories(todo):
    todo.milestone.create(name="M")
    tasks = [{"title": "a", "children": [{"title": "b"}]}, {"title": "c", "milestone": "M"}]
    todo.plan.apply(items=[{"title": "Story", "type": "story", "milestone": "M", "children": tasks}])
    todo.task.create(title="Unrelated")
    assert todo.plan.forecast(milestone="M").remaining_tasks == 3
