"""Items and issues that meet by way of an export or an import, neither of which holds pairs."""

import json

from tests.github.sides import MARK, assert_at_rest, comments, items, notes
from tests.support.acme import Acme
from todo_engine_importers import import_path


def exported(todo):
    parts = []
    todo.transfer.export(write=parts.append, project="WEB")
    return b"".join(parts).splitlines(keepends=True)


def elsewhere(engine, lines):
    todo = Acme.create(engine).connect()
    todo.transfer.load_export(lines=lines)
    return todo


def test_a_project_that_moves_to_another_enterprise_doubles_nothing(github, repo, engine, todo):
    repo.comment(repo.open("Theirs").number, "Hello")
    todo.comment.add(id=todo.task.create(title="Ours", labels=[MARK]).id, body="Hello")
    github.sync(todo, push=True)
    todo.task.update(id="WEB-1", description="Edited since it was published")
    github.sync(todo, push=True)
    moved = elsewhere(engine, exported(todo))
    assert [each.change for each in github.sync(moved, push=True).pulled] == ["paired", "paired"]
    assert [comments(each) for each in repo.issues.values()] == [["Hello"]] * 2
    assert [notes(moved, each.id) for each in items(moved)] == [["Hello"]] * 2
    assert_at_rest(github, moved)


def test_an_edit_that_had_not_been_pushed_before_the_move_is_kept_in_a_comment(github, repo, engine, todo):
    repo.open("Theirs")
    github.sync(todo)
    todo.task.update(id="WEB-1", title="Ours")
    moved = elsewhere(engine, exported(todo))
    github.sync(moved)
    assert [each.title for each in items(moved)] == ["Theirs"]
    assert notes(moved, "WEB-1")[0].endswith("\n\nOurs")


def test_a_copy_from_before_an_item_was_published_does_not_publish_it_again(github, repo, engine, todo):
    todo.task.create(title="Ours", labels=[MARK])
    backup = exported(todo)
    github.sync(todo, push=True)
    repo.open("Copy", body=repo.issues[1].body)
    restored = elsewhere(engine, backup)
    github.sync(restored, push=True)
    assert [each.title for each in repo.issues.values()] == ["Ours", "Copy"]
    assert [(each.title, each.references[0].value[-1]) for each in items(restored)] == [
        ("Ours", "1"),
        ("Copy", "2"),
    ]


def test_an_item_that_only_refers_to_an_issue_is_not_taken_for_it(github, repo, todo):
    repo.open("Theirs")
    todo.task.create(title="Follow-up", references=["https://github.com/acme/shop/issues/1"])
    github.sync(todo)
    assert [each.title for each in items(todo)] == ["Follow-up", "Theirs"]


def test_an_import_after_a_sync_brings_only_what_the_sync_lacks(github, repo, todo, tmp_path):
    repo.open("Theirs")
    todo.task.create(title="Ours", labels=[MARK])
    github.sync(todo, push=True)
    repo.open("Later")
    (path := tmp_path / "issues.json").write_text(json.dumps([*map(repo.shown_issue, repo.issues.values())]))
    report = import_path(todo, path)
    assert (report.read, report.created, report.unchanged) == (3, 1, 2)
    github.sync(todo, push=True)
    assert [each.title for each in items(todo)] == ["Ours", "Theirs", "Later"]
    assert len(repo.issues) == 3
