"""Eight agents, each with its own server process, work off one graph while some are killed."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.acme import Acme, open_engine
from tests.support.consistency import assert_consistent
from tests.support.stdio_client import PATIENCE_SECONDS, StdioClient

AGENTS, TASKS, KILLS = 8, 500, 4
LEASE_SECONDS = 2


def drain(env, doomed, chance):
    """One agent's work, until none is left or it gets a doomed task. Gives the completions it was told of."""
    acknowledged = []
    with StdioClient(env) as client:
        client.handshake()
        offer, idle_since = client.call("task_next", claim=True), time.monotonic()
        while offer["task"] or "none is waiting" not in offer["reason"]:
            if offer["task"] is None:
                assert time.monotonic() - idle_since < PATIENCE_SECONDS, offer["reason"]
                time.sleep(0.1)
                offer = client.call("task_next", claim=True)
                continue
            arguments = {"id": offer["task"]["id"], "claim_next": True}
            if arguments["id"] in doomed:
                doomed.remove(arguments["id"])
                # It dies holding the task, or at some point in completing it.
                if len(doomed) % 2:
                    client.send("tools/call", name="task_complete", arguments=arguments)
                    time.sleep(chance.uniform(0, 0.02))
                client.process.kill()
                break
            result, idle_since = client.call("task_complete", **arguments), time.monotonic()
            if "next" in result:
                acknowledged.append(arguments["id"])
                offer = result["next"]
            else:
                # On a busy machine a living agent's short lease can lapse too.
                assert result["code"] == "conflict", result
                offer = client.call("task_next", claim=True)
    return acknowledged


def journal(todo):
    since = 0
    while (page := todo.change.list(since=since, limit=100)).items:
        yield from page.items
        since = page.cursor


def test_each_task_is_completed_exactly_once_and_after_its_prerequisites(empty_url):
    chance = random.Random(5)
    graph = {
        f"t{n}": [f"t{m}" for m in chance.sample(range(n), min(n, chance.randint(0, 3)))]
        for n in range(TASKS)
    }
    with open_engine(empty_url) as engine:
        acme = Acme.create(engine)
        todo = acme.connect()
        ids = todo.plan.apply(items=[{"title": ref, "depends_on": refs} for ref, refs in graph.items()]).ids
        doomed = set(chance.sample(list(ids.values()), KILLS))
        env = {
            "TODO_ENGINE_DATABASE_URL": empty_url,
            "TODO_ENGINE_SCOPE": f"{acme.slug}/WEB",
            "TODO_ENGINE_LEASE_SECONDS": str(LEASE_SECONDS),
        }
        with ThreadPoolExecutor(AGENTS) as pool:
            runs = [pool.submit(drain, env, doomed, random.Random(n)) for n in range(AGENTS)]
            acknowledged = [id for run in runs for id in run.result()]
        changes = list(journal(todo))
        assert todo.task.list(status="done").total == TASKS
        assert_consistent(engine, acme.slug)

    completions = [change for change in changes if change.action == "completed"]
    assert Counter(change.id for change in completions) == Counter(ids.values())
    assert not doomed
    assert len(set(acknowledged)) == len(acknowledged) >= TASKS - KILLS
    claims = [change for change in changes if change.action == "claimed"]
    assert len(claims) > TASKS
    done_at = {change.id: change.cursor for change in completions}
    first_claimed_at = {change.id: change.cursor for change in reversed(claims)}
    for ref, prerequisites in graph.items():
        assert all(done_at[ids[each]] < first_claimed_at[ids[ref]] for each in prerequisites), ref
