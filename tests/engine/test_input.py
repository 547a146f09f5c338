"""Bad input is refused with the way to fix it; any other is read as people write it, and kept as it is."""

import uuid
from datetime import date

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.borders import AFTER, CALLS, furnish
from todo_engine import CATALOG, InvalidError, TodoEngineError, TooLargeError, as_json

texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=60)
filled = texts.filter(str.strip)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("arguments", "error", "says"),
    [
        ({"title": "x", "prioriti": "high"}, InvalidError, "no field 'prioriti'.*Did you mean 'priority'"),
        ({"title": "x", "status": "doing"}, InvalidError, "'doing' is not a valid status.*in_progress"),
        ({}, InvalidError, "needs title"),
        ({"title": " \n"}, InvalidError, "title is empty"),
        ({"title": None}, InvalidError, "title cannot be null"),
        ({"title": 7}, InvalidError, "must be text"),
        ({"title": "a\0b"}, InvalidError, "NUL"),
        ({"title": "\ud800"}, InvalidError, "not valid Unicode"),
        ({"title": "x", "metadata": {"a": ["\0"]}}, InvalidError, "NUL"),
        ({"title": "x", "metadata": {"a": float("nan")}}, InvalidError, "not JSON"),
        ({"title": "x", "metadata": "[1]"}, InvalidError, "must be an object"),
        ({"title": "x", "points": -1}, InvalidError, "points cannot be -1"),
        ({"title": "x", "points": "nan"}, InvalidError, "points"),
        ({"title": "x", "due_date": "03/04/27"}, InvalidError, "such as 2027-03-31"),
        ({"title": "x", "due_date": "2027-03-04T10:30"}, InvalidError, "such as 2027-03-31"),
        ({"title": "x", "acceptance_criteria": [{"txt": "a"}]}, InvalidError, "no field 'txt'"),
        ({"title": "x", "assignee": "bobb"}, TodoEngineError, "Did you mean 'bob'"),
        ({"title": "x", "depends_on": ["WEB-99"]}, TodoEngineError, "no work item 'WEB-99'"),
        ({"title": "x" * 501}, TooLargeError, "501 characters; the limit is 500"),
        ({"title": "x", "description": "é" * 131_073}, TooLargeError, "the limit is 262,144"),
        ({"title": "x", "metadata": {"a": "x" * 65_536}}, TooLargeError, "the limit is 65,536"),
        ({"title": "x", "labels": ["a"] * 1_001}, TooLargeError, "the limit is 1,000"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(todo, arguments, error, says):
    before = todo.change.list().cursor
    with pytest.raises(error, match=f"(?s){says}") as refusal:
        todo.call("task_create", arguments)
    assert refusal.value.hint
    assert todo.change.list().cursor == before
    assert todo.task.create(title="The next one").id == "WEB-1"


def test_input_is_read_the_way_people_and_models_write_it(todo):
    first = todo.call(
        "task_create", {"title": "a", "status": "In Review", "labels": '["x", "y"]', "points": "3"}
    )
    assert (first.status, first.labels, first.points) == ("in_review", ("x", "y"), 3)
    second = todo.call(
        "task_create",
        {
            "title": "b",
            "labels": "[WIP]",
            "depends_on": " web-1",
            "metadata": '{"n": 1}',
            "due_date": "2027-03-04",
        },
    )
    assert (second.labels, second.depends_on, second.due_date) == (("[WIP]",), ("WEB-1",), date(2027, 3, 4))
    assert todo.call("task_list", {"status": "InReview,to-do", "limit": "5", "blocked": "false"}).total == 1
    assert todo.task.get(id=uuid.UUID(first.uuid)).id == first.id
    assert todo.task.update(id="WEB-2", due_date="", status="Canceled").due_date is None


@settings(max_examples=40)
@given(title=filled, description=texts, label=filled, value=json_values.filter(lambda v: v is not None))
def test_any_other_text_comes_back_unchanged(todo, title, description, label, value):
    fields = {"labels": [label], "acceptance_criteria": [label], "metadata": {description: value}}
    created = todo.task.create(title=title, description=description, **fields)
    todo.comment.add(id=created.id, body=title)
    task = todo.task.get(id=created.id)
    assert (task.title, task.description, task.labels) == (title, description, (label,))
    assert (task.acceptance_criteria[0].text, task.comments[0].body) == (label, title)
    assert repr(task.metadata) == repr({description: value})
    assert todo.task.list(id=task.id, labels=[label], metadata={description: value}).total == 1


def test_the_longest_description_of_distinct_words_is_kept_and_found(todo):
    description = "".join(
        chr(0x4E00 + number * 7919 % 20_011) + chr(0x4E00 + number % 19_997) for number in range(43_000)
    )
    task = todo.task.create(title="Long", description=description)
    assert todo.task.get(id=task.id).description == description
    assert todo.task.list(text=description[100:104]).total == 1


ANYTHING = json_values | st.sampled_from(
    ["\0", "WEB-1", "me", "none", "-1", "9" * 30, 2**63, 1e308, "0001-01-01"]
)


@settings(max_examples=400)
@given(data=st.data())
def test_no_value_in_any_argument_gives_a_crash_or_a_database_error(furnished, data):
    todo, names = furnished
    name = data.draw(st.sampled_from([name for name, each in CATALOG.items() if not each.direct_only]))
    argument = data.draw(st.sampled_from(list(CATALOG[name].fields.shapes)))
    code = None
    try:
        with todo.transaction():
            as_json(todo.call(name, CALLS[name](names)[-1] | {argument: data.draw(ANYTHING)}))
            raise InvalidError("Undo the call.")
    except TodoEngineError as error:
        code = error.code
    assert code != "unavailable"


@pytest.fixture
def furnished(acme):
    return acme.connect(), furnish(acme, "WEB")


def test_every_result_fits_its_output_schema(furnished):
    todo, names = furnished
    for name, operation in CATALOG.items():
        for call in () if name == "enterprise_create" else CALLS[name](names):
            with pytest.raises(RuntimeError), todo.transaction():  # noqa: PT012
                if name in AFTER:
                    todo.call(AFTER[name])
                jsonschema.validate(as_json(todo.call(name, call)), operation.output_schema)
                raise RuntimeError
