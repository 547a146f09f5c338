"""Eight real processes on one store."""

import multiprocessing
import os
import signal
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.support.acme import Acme, open_engine
from todo_engine import ConflictError

PROCESSES = 8
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["todo_engine.container", "todo_engine.store.postgres.store", "pytest"])
barrier = None


def join(shared):
    global barrier
    barrier = shared


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(PROCESSES, CONTEXT, join, (CONTEXT.Barrier(PROCESSES),)) as executor:
        yield executor


def run_calls(url, slug, calls):
    """Makes each call at the same moment as the other processes make theirs."""
    outcomes = []
    with open_engine(url) as engine:
        todo = Acme(engine, slug).connect("cursor", acting_for="alice")
        for name, arguments in calls:
            barrier.wait(60)
            try:
                outcomes.append(todo.call(name, arguments))
            except ConflictError as error:
                outcomes.append(error)
    return outcomes


@pytest.fixture
def race(pool, acme, shared_url, clock):
    """Runs `calls_of(process)` in every process, and gives the outcomes of each round."""
    clock.now = datetime.now(UTC)

    def run(calls_of):
        futures = [pool.submit(run_calls, shared_url, acme.slug, calls_of(n)) for n in range(PROCESSES)]
        return list(zip(*(future.result() for future in futures), strict=True))

    return run


def test_200_creates_lose_nothing_and_repeat_no_id(race, acme, todo):
    rounds = race(lambda process: [("task_create", {"title": f"{process}/{n}"}) for n in range(25)])
    acknowledged = {(task.id, task.title) for outcomes in rounds for task in outcomes}
    stored = [row for offset in (0, 100, 200) for row in todo.task.list(limit=100, offset=offset).items]
    assert {(row.id, row.title) for row in stored} == acknowledged
    assert sorted(row.id for row in stored) == sorted(f"WEB-{n}" for n in range(1, 201))
    journal = acme.connect(scope=None).change.list()
    assert journal.total == acme.connect(scope=None).change.list(newest_first=True).cursor


def test_a_race_for_one_task_has_exactly_one_winner_every_time(race, todo):
    ids = [todo.task.create(title="Wanted").id for _ in range(20)]
    ways = [("task_claim", {}), ("task_update", {"status": "in_progress"})]
    rounds = race(lambda process: [(ways[process % 2][0], {"id": id, **ways[process % 2][1]}) for id in ids])
    for outcomes in rounds:
        losers = [each for each in outcomes if isinstance(each, ConflictError)]
        assert len(losers) == PROCESSES - 1
        assert all("claimed by cursor for alice" in each.message for each in losers)


def test_next_hands_each_task_to_one_process(race, todo):
    ids = [todo.task.create(title="Work").id for _ in range(30)]
    rounds = race(lambda _: [("task_next", {"claim": True})] * 5)
    assert Counter(each.task.id for outcomes in rounds for each in outcomes if each.task) == Counter(ids)


def test_eight_threads_of_one_session_have_one_winner_too(agent):
    def claim(id):
        try:
            return agent.task.claim(id=id).id
        except ConflictError:
            return None

    ids = [agent.task.create(title="Wanted").id for _ in range(10)]
    with ThreadPoolExecutor(8) as threads:
        winners = list(threads.map(claim, [id for id in ids for _ in range(8)]))
    assert [each for each in winners if each] == ids


def test_opposite_dependencies_added_at_once_make_no_cycle(race, todo):
    pairs = [[todo.task.create(title="End").id for _ in range(2)] for _ in range(15)]
    race(lambda process: [("link_add", {"id": p[process % 2], "target": p[1 - process % 2]}) for p in pairs])
    for pair in pairs:
        assert sorted(todo.task.get(id=id).blocked for id in pair) == [False, True]


def test_writers_keep_each_others_labels_and_metadata(race, todo):
    id = todo.task.create(title="Shared").id
    race(lambda n: [("task_update", {"id": id, "add_labels": [f"l{n}"], "metadata": {f"k{n}": n}})])
    task = todo.task.get(id=id)
    assert (len(task.labels), len(task.metadata), task.version) == (8, 8, 9)


def test_one_idempotency_key_sent_by_all_writes_once(race, todo):
    (outcomes,) = race(lambda _: [("task_create", {"title": "Once", "idempotency_key": "k"})])
    assert {task.id for task in outcomes} == {"WEB-1"}
    assert todo.task.list().total == 1


def claim_and_die(url, slug):
    todo = Acme(open_engine(url), slug).connect("cursor", acting_for="alice")
    todo.comment.add(id=todo.task.next(claim=True).task.id, body="Half way")
    with todo.transaction():
        todo.task.create(title="Never committed")
        os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_holders_task_comes_back_after_its_lease(acme, agent, shared_url, clock):
    clock.now = datetime.now(UTC)
    task = agent.task.create(title="Orphan")
    holder = CONTEXT.Process(target=claim_and_die, args=(shared_url, acme.slug))
    holder.start()
    holder.join()
    assert holder.exitcode == -signal.SIGKILL
    assert agent.task.next(claim=True).task is None
    clock.advance(minutes=65)
    again = agent.task.next(claim=True)
    assert (again.task.id, again.briefing.notes[0].body, agent.task.list().total) == (task.id, "Half way", 1)


def first_start(url, folder):
    barrier.wait(60)
    with open_engine(url, project_root=folder, actor=None) as engine:
        if url.startswith("sqlite"):
            return engine.handshake("claude-code").task.create(title="First").id
        return engine.connect().enterprise.create(slug=f"team-{os.getpid()}").id


def test_eight_first_starts_at_once_all_succeed(pool, empty_url, store_kind, tmp_path):
    folder = tmp_path / "app"
    folder.mkdir()
    ids = list(pool.map(first_start, [empty_url] * PROCESSES, [folder] * PROCESSES))
    assert len(set(ids)) == PROCESSES
    if store_kind == "sqlite":
        assert sorted(ids) == [f"APP-{n}" for n in range(1, 9)]
