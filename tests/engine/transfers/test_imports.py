"""The loader's side of an import, whatever the reader."""

from datetime import UTC, date, datetime

import pytest

from tests.support.consistency import assert_consistent
from todo_engine import Person, Source, SourceComment, SourceItem, UnauthorizedError


def day(number):
    return datetime(2027, 2, number, 10, tzinfo=UTC)


def record(id, title="Title", *, status="todo", type="task", fields=None, **more):
    return SourceItem(
        id=id, fields={"title": title, "status": status, "type": type, **(fields or {})}, **more
    )


def load(todo, *items, saved_at=None, **options):
    report = todo.transfer.load(source=Source(format="jira", items=list(items), saved_at=saved_at), **options)
    assert report.read == report.created + report.updated + report.unchanged + len(report.skipped)
    return report


def test_everything_comes_over_with_its_dates_and_its_own_status(engine, acme, todo):
    ada, planned = Person("Ada", "ada@example.com"), {"sprint": "S1", "milestone": "M1", "labels": ["x"]}
    comment = SourceComment("Looks good", Person("bob"), day(3))
    load(
        todo,
        record(
            "WEB-25", type="epic", status="done", status_name="Closed", created_at=day(1), finished_at=day(9)
        ),
        record(
            "WEB-7",
            status="in_progress",
            status_name="In Progress",
            parent="WEB-25",
            assignee=ada,
            fields=planned,
        ),
        record(
            "OLD-3", type="story", depends_on=("WEB-7",), links=(("relates", "WEB-25"),), comments=(comment,)
        ),
    )
    epic, task, story = (todo.work_item.get(id=id) for id in ("WEB-25", "WEB-7", "old-3"))
    assert (epic.status, epic.stage, epic.created_at, epic.finished_at) == ("done", "Closed", day(1), day(9))
    assert (task.parent, task.assignee, task.stage, task.sprint, task.claim) == (
        "WEB-25",
        "Ada",
        None,
        "S1",
        None,
    )
    assert (story.id, story.level, story.source, story.blocked, story.link_count) == (
        "WEB-26",
        "task",
        "jira:OLD-3",
        True,
        2,
    )
    assert [(each.author, each.created_at) for each in story.comments] == [("bob", day(3))]
    assert [hit.id for hit in todo.scope.search(query="OLD-3").items] == ["WEB-26"]
    assert todo.task.next().task is None
    assert todo.project.report(days=60).cumulative_flow["done"][-22:-19] == (0, 1, 1)
    with pytest.raises(UnauthorizedError):
        acme.connect("Ada")
    assert_consistent(engine, acme.slug)


def test_what_has_to_be_bent_is_a_warning_that_names_the_item(engine, acme, todo):
    report = load(
        todo,
        record("1", depends_on=("2", "404"), parent="gone"),
        record("2", depends_on=("1",)),
        record("2", "Twin"),
        record("3", "t" * 600, fields={"description": "a\0b" + "x" * 300_000, "points": "many"}),
        record("4", ""),
    )
    assert report.created == 5
    for start, cause in [
        ("1", "'404'"),
        ("1", "'gone'"),
        ("1", "cycle"),
        ("2", "this id"),
        ("3", "title"),
        ("3", "NUL"),
        ("3", "points"),
        ("4", "no title"),
    ]:
        assert any(each.startswith(f"{start}: ") and cause in each for each in report.warnings), (
            start,
            cause,
        )
    long = todo.task.get(id="WEB-4")
    texts = [long.description, *(each.body for each in todo.comment.list(id="WEB-4").items)]
    assert "".join(texts) == "t" * 600 + "\n\nab" + "x" * 300_000 + "points: many"
    assert_consistent(engine, acme.slug)


def version(number, title, **fields):
    comments = tuple(SourceComment(f"Comment {n}") for n in range(number))
    first = record("A-1", title, fields=fields, created_at=day(1), updated_at=day(number), comments=comments)
    return first, record("A-2", created_at=day(1), depends_on=("A-1",) if number > 2 else ())


def test_the_same_file_changes_nothing_a_newer_updates_and_an_older_never_overwrites(engine, acme, todo):
    load(todo, *version(2, "Second", labels=["a"], due_date=date(2027, 5, 1)))
    position = todo.change.list().cursor
    assert load(todo, *version(2, "Second", labels=["a"], due_date=date(2027, 5, 1))).unchanged == 2
    assert load(todo, *version(1, "First")).unchanged == 2
    assert todo.change.list().cursor == position
    todo.task.update(id="A-1", priority="low", add_labels=["mine"])
    newer = load(todo, *version(3, "Third", labels=["b"], priority="high", status="done"))
    task = todo.task.get(id="A-1")
    assert (task.title, task.status, task.priority, task.labels, task.due_date) == (
        "Third",
        "done",
        "low",
        ("mine", "b"),
        None,
    )
    assert (newer.updated, task.comment_count, todo.task.get(id="A-2").depends_on) == (2, 3, ("WEB-1",))
    assert any("priority was edited here" in each for each in newer.warnings)
    assert_consistent(engine, acme.slug)


def test_files_without_times_are_ordered_by_when_they_were_saved(todo):
    load(todo, record("1", status="done"), saved_at=day(2))
    load(todo, record("1"), saved_at=day(1))
    assert todo.task.get(id="WEB-1").status == "done"
    load(todo, record("1"), saved_at=day(3))
    assert todo.task.get(id="WEB-1").status == "todo"


def test_unrelated_files_whose_ids_coincide_stay_apart(todo):
    ours, theirs = [record("1", "Login"), record("2", "Logout")], [record("1", "Paint"), record("2", "Sand")]
    assert [load(todo, *each).created for each in (ours, theirs, ours, theirs)] == [2, 2, 0, 0]
    assert load(todo, record("1", "Paint"), record("2", "Sand twice")).updated == 1
    assert [row.title for row in todo.task.list().items] == ["Login", "Logout", "Paint", "Sand twice"]


def test_a_file_is_split_into_its_projects(todo):
    items = record("API-4", project="API"), record("7", project="Mobile app", depends_on=("API-4",))
    assert load(todo, *items, split=True).projects == ("API", "MA")
    assert todo.task.get(id="MA-1").depends_on == ("API-4",)
    assert load(todo, *items, split=True).unchanged == 2


def test_a_dry_run_writes_nothing_and_an_import_can_be_undone_and_made_again(acme, todo):
    items = (
        *version(3, "Title", sprint="S1"),
        record("A-3", parent="A-1", status_name="QA", assignee=Person("Eve")),
    )
    position, steps = acme.connect(scope=None).change.list().cursor, []
    assert load(todo, *items, dry_run=True, progress=lambda *step: steps.append(step)).created == 3
    assert (acme.connect(scope=None).change.list().cursor, steps[-1]) == (position, (3, 3))
    todo.change.undo(of_correlation=load(todo, *items).correlation_id)
    assert (todo.work_item.list().total, todo.sprint.list().total, todo.project.get().stages) == (0, 0, ())
    assert load(todo, *items).created == 3
    first = todo.task.get(id="A-1")
    assert (first.id, first.comment_count, first.sprint, first.child_count, first.link_count) == (
        "WEB-1",
        3,
        "S1",
        1,
        1,
    )


def test_a_sync_keeps_its_own_state_with_a_project(todo):
    todo.project.create(key="API")
    todo.transfer.remember(space="s", values={"a": {"n": 1}, "b": 2})
    todo.transfer.remember(space="s", values={"b": None, "c": 3})
    assert todo.transfer.recall(space="s") == {"a": {"n": 1}, "c": 3}
    assert (todo.transfer.recall(space="s", keys=["c"]), todo.transfer.recall(space="s", project="API")) == (
        {"c": 3},
        {},
    )
