from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.acme import Acme
from todo_engine import ConflictError, InvalidError, NotFoundError

STATUSES = ("backlog", "todo", "in_progress", "in_review", "done", "cancelled")


def test_the_report_counts_work_and_names_what_is_late_or_stuck(todo):
    late = todo.task.create(title="x", type="bug", priority="high", due_date="2027-02-28", assignee="bob")
    stuck = todo.task.create(title="x", depends_on=[late.id], due_date="2027-03-01")
    todo.task.create(title="x", status="done", due_date="2027-02-01", assignee="bob")
    todo.task.delete(id=todo.task.create(title="x", due_date="2027-02-01").id)
    report = todo.project.report()
    assert (report.total, report.by_status["todo"], report.by_type["bug"]) == (3, 2, 1)
    assert report.by_priority == {"critical": 0, "high": 1, "medium": 2, "low": 0}
    assert {(each.assignee, each.total, each.open) for each in report.by_assignee} == {
        *(("bob", 2, 1), (None, 1, 1))
    }
    for trouble, item in ((report.overdue, late), (report.blocked, stuck)):
        assert (trouble.count, [row.id for row in trouble.items]) == (1, [item.id])


def test_the_report_measures_pace_within_its_period(todo, clock):
    for hours in (100, 2, 4, 9):
        task = todo.task.create(title="x", status="in_progress")
        clock.advance(hours=hours)
        todo.task.complete(id=task.id)
        clock.advance(days=10 if hours == 100 else 0)
    todo.task.create(title="x", status="done")
    report = todo.project.report(days=7)
    assert (report.throughput.total, report.throughput.per_week) == (4, 4)
    assert (report.cycle_time.tasks, report.cycle_time.median_hours, report.cycle_time.p85_hours) == (3, 4, 9)
    for days in (0, 367):
        with pytest.raises(InvalidError):
            todo.project.report(days=days)


def test_the_report_shows_requirements_and_the_sprints_burndown(todo):
    todo.project.create(key="API")
    todo.document.create(title="Shared", kind="requirement", project="none")
    todo.document.create(title="Unmet", kind="requirement")
    for fields in ({}, {"status": "done"}, {"project": "API"}):
        todo.task.create(title="x", documents=["Shared"], **fields)
    report = todo.project.report(days=2)
    assert [(each.title, each.items, each.done) for each in report.requirements] == [
        *(("Shared", 2, 1), ("Unmet", 0, 0))
    ]
    assert (report.burndown.sprint, [day.items for day in report.burndown.days]) == (None, [0, 1])
    sprint = todo.sprint.start(id=todo.sprint.create(name="One").id)
    burndown = todo.project.report().burndown
    assert (burndown.sprint, burndown.days) == ("One", sprint.burndown)


FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "status": st.sampled_from((*STATUSES, "done")),
        "points": st.sampled_from([None, 0.5, 3]),
        "sprint": st.sampled_from(["S", "none"]),
        "assignee": st.sampled_from(["bob", "none"]),
    },
)
VERBS = ["create", "child", "update", "update", "update", "link", "delete", "restore", "move", "wait", "wait"]
STEPS = st.lists(st.tuples(st.sampled_from(VERBS), st.integers(0, 9), FIELDS), min_size=12, max_size=25)


def edit(todo, ids, verb, pick, fields):
    item = ids[pick % len(ids)]
    if verb in ("create", "child"):
        ids.append(todo.task.create(title="x", parent=item if verb == "child" else None, **fields).uuid)
    elif verb == "update":
        todo.work_item.update(id=item, force=True, **fields)
    elif verb == "link":
        todo.link.add(id=item, target=ids[-1], type="blocks")
    elif verb == "move":
        todo.work_item.move(id=item, project="API" if todo.work_item.get(id=item).project == "WEB" else "WEB")
    else:
        todo.call(f"work_item_{verb}", {"id": item})


def replayed(histories, day):
    """WEB's live items at the end of a day, from the journal alone."""
    for history in histories:
        item = {}
        for change in history:
            if change.at.date() <= day and change.entity == "work_item":
                item |= change.new
                item["live"] = {"deleted": False, "restored": True}.get(change.action, item.get("live", True))
                item["since"] = change.at.date() if "status" in change.new else item["since"]
        if item.get("live") and item["project"] == "WEB":
            yield item


@settings(max_examples=12)
@given(STEPS)
def test_the_counters_agree_with_the_journal_and_the_items(engine, clock, steps):
    todo, first = Acme.create(engine).connect(), clock.now.date()
    todo.project.create(key="API")
    todo.sprint.start(id=todo.sprint.create(name="S").id)
    ids = [todo.work_item.create(title="x", type=kind, sprint="S").uuid for kind in ("story", "task")]
    for verb, pick, fields in steps:
        if verb == "wait":
            clock.advance(hours=20)
            continue
        with suppress(ConflictError, InvalidError, NotFoundError):
            edit(todo, ids, verb, pick, fields)
    days = [first + timedelta(n) for n in range((clock.now.date() - first).days + 1)]
    histories = [todo.change.list(id=each, limit=100).items for each in ids]
    states = [list(replayed(histories, day)) for day in days]
    report = todo.project.report(days=len(days))
    assert report.cumulative_flow == {
        status: tuple(sum(each["status"] == status for each in state) for state in states)
        for status in STATUSES
    }
    done = Counter(e["since"] for e in states[-1] if (e["status"], e["level"]) == ("done", "task"))
    assert report.throughput.by_day == {day: done[day] for day in days}
    left = [[e for e in state if e.get("sprint") and e["status"] in STATUSES[:4]] for state in states]
    assert [(day.items, day.points) for day in report.burndown.days] == [
        (len(state), sum(each.get("points") or 0 for each in state)) for state in left
    ]
    items = todo.work_item.list(full=True, limit=100).items
    assert +Counter(report.by_status) == Counter(each.status for each in items)
    assert {each.assignee: each.total for each in report.by_assignee} == Counter(e.assignee for e in items)
    assert report.blocked.count == sum(each.blocked and each.status in STATUSES[:4] for each in items)
    progress, planned = todo.sprint.get(id="S").progress, [each for each in items if each.sprint]
    assert (progress.total, progress.done) == (len(planned), sum(e.status == "done" for e in planned))
    assert progress.points == sum(each.points or 0 for each in planned if each.status != "cancelled")
