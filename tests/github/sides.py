"""What the tests read of the two sides."""

import re

import pytest

MARK, SPACE = "github:acme/shop", "github:127.0.0.1:42"
on_both_stores = pytest.mark.parametrize("store_kind", ["sqlite", "postgres"], indirect=True)


def items(todo):
    return todo.work_item.list(full=True, sort="created", limit=100).items


def notes(todo, id):
    return [each.body for each in todo.comment.list(id=id, limit=100).items]


def visible(body):
    return re.sub(r"\n\n<!--.*-->", "", body or "")


def comments(issue):
    return [visible(each["body"]) for each in issue.comments]


def stored(todo):
    """All that a sync could have written here."""
    return todo.change.list(limit=1, newest_first=True).cursor, todo.transfer.recall(space=SPACE)


def assert_at_rest(github, todo):
    before, github.requests = stored(todo), []
    assert before[1]
    assert github.sync(todo, push=True).is_empty
    assert stored(todo) == before
    assert not github.writes
    assert len(github.requests) <= 3, github.requests
