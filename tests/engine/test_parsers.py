"""Whatever text a parser is given, the answer is a result or a refusal, and nothing is written."""

import base64
import io
import json
from contextlib import contextmanager, suppress
from itertools import permutations
from urllib.parse import quote

import pytest
from attrs import astuple, frozen
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.acme import Acme
from tests.support.borders import Names, furnish
from todo_engine import CATALOG, RESOURCES, InvalidError, Todo, TodoEngineError, as_json

# What the parsers look for, and what Python, a database or a full-text index reads in its own way.
PIECES = (
    *("WEB", "web", "WEB-1", "plain", "me", "none", "current", "alice", "todo", "true", "null"),
    *("AND", "OR", "NOT", "NEAR"),
    *"-/?&=,+%{}[]()*:.\"'\\^!|<>_#@ \t\n\0",
    *("%2C", "%00", "%ff", "%ED%A0%80", "\ud800", "\ud7ff", "\U0010ffff", "\u0301", "\u200b", "\x1c"),
    *("ß", "İ", "ſ", "K", "ﷺ", "漢字", "²", "٣", "①", "😀", "x" * 190, "é" * 1_500),
    *("0", "1", "24", "1e9", "nan", str(2**31), str(2**53), str(2**63), "9" * 12, "9" * 5_000),
    *("h", "d", "w", "m", "s", "T", "Z", "+23:59", "-23:59"),
    *("2027-03-01", "0001-01-01", "9999-12-31", "23:59:59"),
)
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=5).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
EDGES = (None, -1, 0, 2**15, 2**31, -(2**53), 2**63, 1e308, 0.5, True, "", "\0", "done", [])
TIMES = (
    *("0001-01-01", "0001-01-01T00:00:00+23:59", "0001-01-01T00:00:00Z", "0999-01-01T00:00:00Z"),
    *("9999-12-31", "9999-12-31T23:59:59-23:59", "9999-12-31T23:59:59.999999Z", "2027-03-01T09:00:00"),
)
# A share of the profile's examples, so that `--hypothesis-profile=explore` still searches for longer.
brief = settings(max_examples=settings().max_examples // 4)


@st.composite
def near(draw, valid):
    """One of the valid texts, with a part of it replaced."""
    text = draw(st.sampled_from(valid))
    start = draw(st.integers(0, len(text)))
    end = draw(st.integers(start, min(start + 3, len(text))) | st.just(len(text)))
    return text[:start] + draw(texts) + text[end:]


@frozen
class Store:
    acme: Acme
    todo: Todo
    names: Names

    def __repr__(self):
        return "store"

    @property
    def ids(self):
        # The slugs and UUIDs differ between runs, but not their lengths, so the draws are the same.
        return (*astuple(self.names), f"{self.acme.slug}/WEB", f"{self.acme.slug}/WEB-1")


def everything_in(todo):
    file = io.BytesIO()
    todo.transfer.export(write=file.write)
    return file.getvalue()


@pytest.fixture
def store(acme, todo):
    """At least two rows in each of its lists."""
    names = furnish(acme, "WEB")
    todo.project.create(key="API")
    todo.milestone.create(name="Beta", due_date="2027-04-01")
    todo.release.create(name="Spring", due_date="2027-04-01")
    todo.document.create(title="Style")
    todo.comment.add(id=names.item, body="漢字 and Straße")
    todo.task.update(id=names.item, due_date="2027-04-01")
    todo.api_key.create()
    before = everything_in(todo)
    yield Store(acme, todo, names)
    assert everything_in(todo) == before


@contextmanager
def answered():
    try:
        yield
    except TodoEngineError as error:
        if error.code in ("internal", "unavailable"):
            raise
        assert_can_be_sent(error.as_json())


def assert_can_be_sent(result):
    """A host writes it as JSON in UTF-8."""
    assert json.dumps(as_json(result), ensure_ascii=False, allow_nan=False).encode()


def call(store, name, **arguments):
    with answered():
        assert_can_be_sent(store.todo.call(name, arguments))


@st.composite
def uris(draw, ids):
    resource = draw(st.sampled_from(RESOURCES))
    plain = texts | st.sampled_from(ids + TIMES) | json_values.map(json.dumps)
    values = plain | plain.map(lambda text: quote(text, safe="", errors="surrogatepass"))
    pairs = draw(st.lists(st.tuples(st.sampled_from([*resource.query, "scope"]), values), max_size=3))
    query = "&".join(f"{name}={value}" for name, value in pairs)
    uri = resource.uri.replace("{id}", draw(values)) + (query and f"?{query}")
    return draw(st.just(uri) | near([uri, resource.template or uri]))


@brief
@given(data=st.data())
def test_any_uri_is_read_or_refused_and_subscribing_agrees(store, data):
    uri, subscriptions, readable = data.draw(uris(store.ids)), store.todo.subscriptions(), 0
    with answered():
        assert_can_be_sent(store.todo.read(uri))
        readable = 1
    with answered():
        subscriptions.add(uri)
    assert len(subscriptions) == readable


COMPLETED = [
    (each.template, argument)
    for each in RESOURCES
    for argument in (*each.query, *([] if each.is_concrete else ["id"]))
]


@brief
@given(data=st.data())
def test_any_start_of_any_argument_is_completed_or_refused(store, data):
    start = data.draw(texts | near(store.ids))
    strange = data.draw(st.tuples(uris(store.ids), st.just("id") | texts))
    for uri, argument in (*data.draw(st.lists(st.sampled_from(COMPLETED), min_size=5, max_size=5)), strange):
        with answered():
            assert_can_be_sent(store.todo.suggest(uri, argument, start))


def lists_in(names):
    """Each list, in each of its orders."""
    needed = {"comment_list": {"id": names.item}, "scope_search": {"query": "plain"}}
    for name, operation in CATALOG.items():
        if "cursor" in (fields := operation.input_schema["properties"]):
            orders = [{"sort": sort} for sort in fields.get("sort", {}).get("enum", ())]
            orders += [{"newest_first": True}] * ("newest_first" in fields)
            orders += [{"text": "plain"}] * ("text" in fields)
            yield from ((name, needed.get(name, {}) | order) for order in ({}, *orders))


@pytest.fixture
def cursors(store):
    """A list, its arguments and the cursor after its first row."""
    Acme.create(store.acme.engine)
    found = [
        (name, arguments, store.todo.call(name, arguments | {"limit": 1}).next_cursor)
        for name, arguments in lists_in(store.names)
    ]
    assert all(cursor for *_, cursor in found), found
    return found


def values_in(cursor):
    with suppress(ValueError):
        return json.loads(base64.urlsafe_b64decode(cursor + "=="))


def cursor_of(values):
    return base64.urlsafe_b64encode(json.dumps(values).encode()).decode()


@st.composite
def with_another_value(draw, cursor):
    """Most cursors are JSON in base64, which a change to their text would seldom leave readable."""
    if not isinstance(values := values_in(cursor), list):
        return draw(texts)
    values[draw(st.integers(1, len(values) - 1))] = draw(st.sampled_from(EDGES + TIMES) | json_values)
    return cursor_of(values)


@brief
@given(data=st.data())
def test_a_changed_cursor_or_another_lists_gives_a_page_or_is_refused(store, cursors, data):
    places = st.integers(0, len(cursors) - 1)
    name, arguments, own = cursors[data.draw(places)]
    swapped = cursors[data.draw(places)][2]
    for cursor in (swapped, data.draw(near([own])), *(data.draw(with_another_value(own)) for _ in range(3))):
        call(store, name, **arguments, cursor=cursor)


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"])
def test_a_cursor_with_a_time_beyond_the_calendar_is_refused(todo, at):
    for title in ("One", "Two"):
        todo.task.create(title=title)
    mark, _, pk = values_in(todo.task.list(sort="updated", limit=1).next_cursor)
    with pytest.raises(InvalidError, match="does not belong to this list"):
        todo.task.list(sort="updated", cursor=cursor_of([mark, at, pk]))


def test_the_cursor_of_another_kind_of_list_is_refused(store, cursors):
    # Tasks are work items, and the first of each list's orders stands for the rest.
    lists = {name: rest for name, *rest in reversed(cursors) if name != "task_list"}
    for (name, (arguments, _)), (_, (_, cursor)) in permutations(lists.items(), 2):
        with pytest.raises(InvalidError, match="cursor"):
            store.todo.call(name, arguments | {"cursor": cursor})


@brief
@given(query=texts | st.lists(texts, max_size=4).map(" ".join), scope=st.sampled_from(["WEB", "WEB-1"]))
def test_any_query_is_searched_for_or_refused(store, query, scope):
    call(store, "scope_search", query=query, scope=scope)
    call(store, "work_item_list", text=query, scope=scope)
    call(store, "task_list", labels=query, metadata={query: query})


@brief
@given(since=texts | near([*TIMES, "24h", "7d"]) | st.sampled_from(TIMES) | st.integers())
def test_any_time_or_age_is_read_or_refused(store, since):
    call(store, "change_list", since=since)
    call(store, "task_list", updated_since=since)
    call(store, "task_list", due_before=since)
    call(store, "plan_schedule", start_date=since)
    with answered():
        store.todo.change.follow(since=since, timeout=0).close()


NAMING = [
    (name, argument)
    for name, operation in CATALOG.items()
    for argument, schema in operation.input_schema["properties"].items()
    if not operation.writes
    and set(operation.input_schema.get("required", ())) <= {argument}
    and argument not in ("scope", "cursor", "correlation_id")
    and schema.get("items", schema).keys().isdisjoint({"enum"})
    and schema.get("items", schema)["type"] == "string"
]


@brief
@given(data=st.data())
def test_any_id_or_scope_is_found_or_refused(store, data):
    text = data.draw(texts | near(store.ids))
    for name, argument in data.draw(st.lists(st.sampled_from(NAMING), min_size=4, max_size=4)):
        call(store, name, **{argument: text})
    call(store, "work_item_get", id=text)
    call(store, "task_list", scope=text)
    with answered():
        store.acme.connect().scope.set(scope_slug=text)
    for greeting in ({"scope": text}, {"scope": store.acme.slug, "actor": text}):
        with answered():
            store.acme.engine.connect(**greeting).scope.get()
