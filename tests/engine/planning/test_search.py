import re
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.acme import Acme
from todo_engine import InvalidError


def found(todo, query, **arguments):
    return [hit.id for hit in todo.scope.search(query=query, **arguments).items]


def test_search_finds_words_however_they_are_typed(todo):
    queries = {
        "Refund the Café order": ["web-1", "refund", "REF", "cafe", "CAFÉ ord", '"refund" -order*'],
        "ログイン画面を修正する": ["画面", "ログイン", "修正", "面"],
        "修复用户登录问题": ["登录", "用户登录"],
    }
    for title, ways in queries.items():
        task = todo.task.create(title=title)
        assert {query: found(todo, query) for query in ways} == {query: [task.id] for query in ways}
    assert found(todo, "fund") == found(todo, "refund nothing") == []


def test_search_covers_every_kind_and_follows_edits(todo):
    task = todo.task.create(title="Plain")
    todo.comment.add(id=task.id, body="A walrus")
    todo.document.create(title="Doc", body="A walrus", project="none")
    todo.milestone.create(name="Beta", description="A walrus")
    todo.release.create(name="Spring", version="walrus")
    assert [(hit.kind, hit.title) for hit in todo.scope.search(query="walrus").items] == [
        *(("release", "Spring"), ("milestone", "Beta"), ("document", "Doc"), ("comment", "Plain"))
    ]
    assert found(todo, "walrus", kind="comment") == [task.id]
    todo.release.update(id="Spring", version="2")
    todo.milestone.delete(id="Beta")
    todo.document.update(id="Doc", body="A seal")
    assert found(todo, "walrus") == [task.id]


def test_the_best_match_comes_first_on_pages_that_miss_nothing(todo):
    texts = [("Login", ""), ("Fix login", ""), ("Logins fail", ""), ("New", "login"), ("Old", "login")]
    ids = [todo.task.create(title=title, description=body).id for title, body in texts]
    ranked = [*ids[:3], ids[4], ids[3]]
    assert found(todo, "login") == ranked
    assert found(todo, "login", offset=1, limit=3) == ranked[1:4]
    seen, cursor = [], None
    for _ in range(3):
        page = todo.scope.search(query="login", limit=2, cursor=cursor)
        seen, cursor = [*seen, *(hit.id for hit in page.items)], page.next_cursor
    assert (seen, cursor, page.total) == (ranked, None, 5)
    with pytest.raises(InvalidError):
        todo.scope.search(query="login", cursor="nonsense")


def test_an_id_finds_what_mentions_it_and_not_a_longer_id(todo):
    first = todo.task.create(title="First").id
    mentions = todo.task.create(title="Second", description=f"After {first}").id
    todo.task.create(title="Third", description=f"After {first}0")
    assert found(todo, first) == [first, mentions]
    assert [each.id for each in todo.task.list(text=first).items] == [first, mentions]


def test_a_snippet_shows_the_match_as_it_was_written(todo):
    fillers = ["word " * 200, "Straße ﬁn " * 200, "cafe\u0301 " * 200, "éwalrus " * 50 + "Øwalrus " * 50]
    # The last one folds to its own length, with the match in another place.
    for text in (*(f"{each}Wálrus {each}" for each in fillers), "ß " * 200 + "Wálrus " + "e\u0301 " * 200):
        task = todo.task.create(title="x", description=text)
        hit = todo.scope.search(query="walrus").items[0]
        assert hit.id == task.id
        assert re.fullmatch("….{1,45}Wálrus.+…", hit.snippet)


def test_search_keeps_to_the_scope(acme, todo):
    todo.project.create(key="API")
    story = todo.work_item.create(title="Story", type="story")
    below, beside, away = (
        todo.task.create(title="Walrus", **place).id
        for place in ({"parent": story.id}, {}, {"project": "API"})
    )
    todo.comment.add(id=story.id, body="walrus")
    assert found(todo, "walrus", scope=story.id) == [below, story.id]
    assert found(todo, "walrus") == [beside, below, story.id]
    assert found(todo, "walrus", scope=acme.slug) == [away, beside, below, story.id]
    assert found(todo, away) == [away]


def test_comments_are_deleted_restored_and_moved_with_their_item(acme, todo):
    todo.project.create(key="API")
    todo.member.update(id="bob", projects=["WEB"])
    bob, task = acme.connect("bob", scope=None), todo.task.create(title="Walrus")
    todo.comment.add(id=task.id, body="walrus")
    todo.task.delete(id=task.id)
    assert found(bob, "walrus") == found(bob, task.id) == []
    todo.work_item.restore(id=task.id)
    assert found(bob, "walrus") == [task.id] * 2
    todo.work_item.move(id=task.id, project="API")
    assert found(todo, "walrus", scope="API") == ["API-1"] * 2
    assert found(todo, task.id) == ["API-1"]
    assert [bob.scope.search(query=query).total for query in ("walrus", task.id, "API-1")] == [0, 0, 0]


@settings(max_examples=60)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\n"), max_size=20))
@example("\"a' -b* %c: _d \\ (e) & | ! <-> NEAR OR")
@example("* % : -")
@example("WEB-99999999999999999999")
def test_any_text_can_be_searched_for_and_finds_itself(todo, text):
    task = todo.task.create(title=f"walrus {text} x")
    assert task.id in found(todo, f"walrus {text} x")
    assert found(todo, f"{text}*") == found(todo, f'"{text}"')


WORDS = st.sampled_from(
    [
        "log",
        "Login",
        "LOGS",
        "café",
        "cafe",
        "Über",
        "uber-log",
        "a1",
        "a_1",
        "don't",
        "画面",
        "登录画面",
        "и́мя",
        "Имя",
    ]
)
TEXTS = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)


def naive_words(text):
    bare = "".join(c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare)


def naive_match(query, text):
    return all(
        wanted in text if wanted >= "\u3400" else any(word.startswith(wanted) for word in naive_words(text))
        for wanted in naive_words(query)
    )


@settings(max_examples=10)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=4, max_size=8), st.lists(TEXTS, min_size=6, max_size=9))
def test_each_store_finds_just_what_a_naive_matcher_does(engine, texts, queries):
    todo = Acme.create(engine).connect()
    items = {todo.task.create(title=title, description=body).id: f"{title} {body}" for title, body in texts}
    for query in (*queries, *(each[:2] for each in queries)):
        expected = sorted(key for key, text in items.items() if naive_match(query, text))
        assert sorted(found(todo, query)) == expected
        assert sorted(row.id for row in todo.task.list(text=query).items) == expected
