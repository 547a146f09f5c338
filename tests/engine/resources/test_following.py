import asyncio
import threading
import time
from contextlib import aclosing, closing

import psycopg
import pytest

from tests.support.acme import Acme, open_engine
from todo_engine import NotFoundError, TooLargeError, UnauthorizedError
from todo_engine.runtime import watching

PATIENCE = 20
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture(autouse=True)
def only_signals_wake(monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 10 * PATIENCE)


@pytest.fixture
def other(acme, shared_url, clock):
    """The admin, on another engine."""
    with open_engine(shared_url, clock) as engine:
        yield Acme(engine, acme.slug).connect()


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


def listeners():
    return [each for each in threading.enumerate() if each.name == "todo-engine-changes"]


async def next_after(stream, write):
    """Writes once the stream has had time to go to sleep."""
    waiting = asyncio.ensure_future(anext(stream))
    await asyncio.sleep(0.15)
    await asyncio.to_thread(write)
    return await asyncio.wait_for(waiting, PATIENCE)


def test_a_follower_catches_up_from_a_cursor_over_several_pages(todo):
    since = todo.change.list().cursor
    with todo.transaction():
        ids = [todo.task.create(title="x").id for _ in range(105)]
    assert [change.id for change in todo.change.follow(since=since, timeout=0)] == ids
    assert list(todo.change.follow(timeout=0)) == []


def test_a_follower_gets_only_what_its_member_may_see_until_it_is_revoked(acme, other):
    other.project.create(key="API")
    other.member.update(id="bob", projects=["WEB"])
    with closing(acme.connect("bob", scope=None).change.follow(timeout=PATIENCE)) as changes:
        other.task.create(title="Hidden", project="API")
        other.task.create(title="Shown")
        assert next(changes).new["title"] == "Shown"
        other.member.revoke(name="bob")
        with pytest.raises(UnauthorizedError):
            next(changes)
    assert eventually(lambda: not listeners())


def test_another_engines_write_wakes_an_async_follower(todo, other):
    async def follow():
        async with aclosing(todo.change.follow_async()) as changes:
            return await next_after(changes, lambda: other.task.create(title="x"))

    assert asyncio.run(follow()).id == "WEB-1"
    assert eventually(lambda: not listeners())


def test_a_subscriber_hears_only_of_answers_that_changed(acme, other):
    other.project.create(key="API")
    other.member.update(id="bob", projects=["WEB"])
    other.task.create(title="x")
    watched = acme.connect("bob").subscriptions()
    bugs, item = "colaflow://issues.search?type=bug", "work-item://WEB-1"
    for uri in (bugs, item, "colaflow://sprints.current"):
        watched.add(uri)

    def hidden_then_deleted():
        other.task.create(title="Hidden", type="bug", project="API")
        other.task.delete(id="WEB-1")

    async def listen():
        async with aclosing(watched.updates()) as updates:
            assert await next_after(updates, hidden_then_deleted) == item
            watched.remove(item)
            other.work_item.restore(id="WEB-1")
            assert await next_after(updates, lambda: other.task.create(title="x", type="bug")) == bugs
            with pytest.raises(UnauthorizedError):
                await next_after(updates, lambda: other.member.revoke(name="bob"))

    asyncio.run(listen())


def test_subscriptions_are_readable_and_limited(todo):
    watched = todo.subscriptions()
    with pytest.raises(NotFoundError):
        watched.add("work-item://WEB-1")
    for offset in range(200):
        watched.add(f"project://current/tasks?offset={offset}")
    with pytest.raises(TooLargeError):
        watched.add("project://current/plan")


def test_closing_the_engine_ends_its_followers(engine, todo, other):
    seen, changes, later = [], todo.change.follow(), todo.change.follow_async()

    async def follow():
        seen.extend([change.id async for change in later])

    runs = (lambda: seen.extend(change.id for change in changes), lambda: asyncio.run(follow()))
    threads = [threading.Thread(target=run, daemon=True) for run in runs]
    for thread in threads:
        thread.start()
    other.task.create(title="x")
    assert eventually(lambda: seen)
    engine.close()
    assert eventually(lambda: not listeners() and not any(each.is_alive() for each in threads))


def test_following_outlives_lost_connections_and_leaves_none(empty_postgres_url):
    plain_url = empty_postgres_url.replace("+psycopg", "")
    with psycopg.connect(plain_url, autocommit=True) as admin:
        with open_engine(empty_postgres_url) as engine:
            acme = Acme.create(engine)

            def cut_then_write():
                admin.execute(f"SELECT pg_terminate_backend(pid, 5000) {OTHERS}")
                with open_engine(empty_postgres_url) as second:
                    Acme(second, acme.slug).connect().task.create(title="x")

            async def follow():
                async with aclosing(acme.connect().change.follow_async()) as changes:
                    return [(await next_after(changes, cut_then_write)).id for _ in range(2)]

            assert asyncio.run(follow()) == ["WEB-1", "WEB-2"]
        assert eventually(lambda: admin.execute(f"SELECT count(*) {OTHERS}").fetchone() == (0,))
