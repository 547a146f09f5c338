import pytest

from todo_engine import ConflictError, InvalidError, TooLargeError, as_json


def test_an_update_changes_only_the_fields_that_it_names(new, update):
    fields = {"description": "Why", "labels": ["ui"], "points": 3, "assignee": "bob", "metadata": {"a": 1}}
    task = new(depends_on=[new()], parent=new("story"), due_date="2027-04-01", **fields)
    before = as_json(update(task))
    assert as_json(update(task, title="Renamed")) == before | {"title": "Renamed", "version": 2}


def test_an_update_that_changes_nothing_writes_nothing(todo, new, update):
    task = new(labels=["ui"])
    cursor = todo.change.list().cursor
    assert update(task, status="todo", add_labels=["UI"], depends_on=[]).version == 1
    assert todo.change.list().cursor == cursor


def test_labels_change_one_at_a_time_in_any_letter_case(new, update):
    task = new(labels=["UI", "old"])
    update(task, add_labels=["auth", "ui"])
    assert update(task, remove_labels=["OLD"]).labels == ("UI", "auth")


def test_criteria_change_one_at_a_time_by_text_or_number(new, update):
    task = new(acceptance_criteria=["Fast", "Safe"])

    def after(**edits):
        return [(each.text, each.checked) for each in update(task, **edits).acceptance_criteria]

    assert after(check_criteria=["Safe"]) == [("Fast", False), ("Safe", True)]
    assert after(add_criteria=["Small"], remove_criteria=[1]) == [("Safe", True), ("Small", False)]
    assert after(check_criteria=["all"], uncheck_criteria=["1"]) == [("Safe", False), ("Small", True)]
    assert after(acceptance_criteria=["Small", "New"]) == [("Small", True), ("New", False)]


def test_an_unknown_criterion_is_refused_with_the_choices(new, update):
    with pytest.raises(InvalidError, match=r"no criterion '3'\.\n.*1 \('Fast'\)"):
        update(new(acceptance_criteria=["Fast"]), check_criteria=[3])


def test_metadata_changes_one_key_at_a_time(new, update):
    task = new(metadata={"kept": 1, "gone": 2, "flag": 1})
    update(task, metadata={"gone": None, "added": {"x": None}})
    metadata = update(task, metadata={"flag": True}).metadata
    assert metadata == {"kept": 1, "flag": True, "added": {"x": None}}
    assert metadata["flag"] is True


def test_metadata_cannot_grow_past_its_limit_key_by_key(new, update):
    task = new(metadata={"a": "x" * 40_000})
    with pytest.raises(TooLargeError, match="65,536"):
        update(task, metadata={"b": "x" * 40_000})


def test_references_change_one_at_a_time_and_get_their_kind(new, update):
    task = new(references=["fix/login", "old"])
    pull_request, page = "https://example.com/a/b/pull/7", "https://example.com/spec"
    update(task, add_references=["abc1234", pull_request, page, "fix/login"])
    assert [(each.kind, each.value) for each in update(task, remove_references=["old"]).references] == [
        ("branch", "fix/login"),
        ("commit", "abc1234"),
        ("pull_request", pull_request),
        ("url", page),
    ]


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("task_update", {"title": "Mine"}),
        ("task_claim", {}),
        ("task_complete", {}),
        ("task_delete", {}),
        ("work_item_move", {"parent": "none"}),
    ],
)
def test_a_stale_version_is_refused(todo, new, update, operation, arguments):
    task = update(new(), priority="high").id
    with pytest.raises(ConflictError, match="WEB-1 is at version 2, not 1"):
        todo.call(operation, {"id": task, "expected_version": 1, **arguments})
    assert todo.call(operation, {"id": task, "expected_version": 2, **arguments})


def test_a_version_guards_the_prerequisites_however_they_were_changed(todo, new, update):
    task, theirs = new(), new()
    todo.link.add(id=theirs, target=task)
    with pytest.raises(ConflictError, match="version 2, not 1"):
        update(task, depends_on=[], expected_version=1)
    assert update(task, depends_on=[], expected_version=2).version == 3


def test_being_unblocked_or_commented_on_does_not_change_the_version(todo, new, get):
    first = new()
    task = new(depends_on=[first])
    todo.task.complete(id=first)
    todo.comment.add(id=task, body="Free now")
    assert get(task).version == 1
