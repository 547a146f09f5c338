"""Mixed load on a real server, while its memory is watched: `nox -s soak -- --help`. It needs Linux."""

import argparse
import random
import re
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, ThreadPoolExecutor, wait
from pathlib import Path

from tests.faults.crowd import Client
from tests.faults.databases import STORES, cluster_for, empty_database
from tests.server.clients import Http
from tests.server.processes import Server, eventually
from tests.support.acme import Acme, open_engine

CALLERS = {"rest": 17, "mcp": 10, "stateless_mcp": 10, "stdio": 3}
LISTENERS = {"events": 5, "subscription": 3, "stalled": 2}
PARTS = 5
# How far the last part of a run may lie above the second. The first fills caches and pools.
MOST_GROWTH = {"MB": 5, "threads": 3, "files": 10}


def usage(pid):
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return {"MB": int(status["VmRSS"]) / 1024, "threads": int(status["Threads"]), "files": files}


def soak(cluster, seconds, seed, crowd=CALLERS | LISTENERS, sample=usage):
    """Raises at any error. Gives what each kind of client did, the diagnosis, and a sample a second."""
    chance, over, samples = random.Random(seed), threading.Event(), []
    with empty_database(cluster) as (database, _), open_engine(database.url) as engine:
        todo = Acme.create(engine, "acme").connect()
        todo.task.create(title="For everyone to read")
        keys = [(kind, todo.api_key.create().key) for kind in Counter(crowd).elements()]
        env = {"TODO_ENGINE_DATABASE_URL": database.url, "TODO_ENGINE_SCOPE": "acme/WEB", "LOGNAME": "alice"}
        with ThreadPoolExecutor(len(keys)) as pool, Server(database.url) as server:
            clients = [
                Client(kind, Http([server], key), env, random.Random(chance.random()), over)
                for kind, key in keys
            ]
            running = {pool.submit(each.run): each.kind for each in clients}
            try:
                eventually(
                    lambda: all(each.count for each in clients) or any(each.done() for each in running)
                )
                end = time.monotonic() + seconds
                while time.monotonic() < end and not wait(running, 1, FIRST_EXCEPTION).done:
                    samples.append(sample(server.process.pid))
            finally:
                over.set()
            wait([future for future, kind in running.items() if kind in CALLERS])
            assert server.stop() == 0
            troubles = [
                each for each in server.records if each["level"] != "info" or each.get("status", 0) >= 400
            ]
            assert not troubles, troubles[:5]
            for each in running:
                each.result()
        done = Counter(slowest_ms=round(1000 * max(each.slowest for each in clients)))
        for client in clients:
            client.writer.check(todo)
            done.update({client.kind: client.count, "writes": client.writer.writes})
        diagnosis = engine.doctor()
        assert not diagnosis.findings, diagnosis.findings
    return done, diagnosis, samples


def medians(samples):
    """Of each measure, in each part of the run."""
    size = len(samples) // PARTS
    parts = [samples[start : start + size] for start in range(0, size * PARTS, size)]
    return {name: [statistics.median(each[name] for each in part) for part in parts] for name in MOST_GROWTH}


def grown(samples):
    return [name for name, parts in medians(samples).items() if parts[-1] - parts[1] > MOST_GROWTH[name]]


def run(store, seconds, seed):
    with cluster_for(store) as cluster:
        done, diagnosis, samples = soak(cluster, seconds, seed)
    calls = sum(done[kind] for kind in CALLERS)
    lines = [f"{store}: {calls:,} calls and no error. {dict(done)}"]
    lines.append(
        f"  The doctor found nothing in {diagnosis.items:,} items and {diagnosis.changes:,} changes."
    )
    for name, parts in medians(samples).items():
        most = max(each[name] for each in samples)
        lines.append(f"  {name}, by fifth: {', '.join(f'{each:.1f}' for each in parts)}; at most {most:.1f}")
    print(*lines, sep="\n", flush=True)
    assert not grown(samples), f"On {store}, these grew: {grown(samples)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, action="append", help="By default both, at once.")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.seconds < 2 * PARTS:
        parser.error(f"--seconds must be at least {2 * PARTS}")
    with ProcessPoolExecutor(len(STORES)) as pool:
        runs = [pool.submit(run, store, options.seconds, options.seed) for store in options.store or STORES]
    if failures := [each.exception() for each in runs if each.exception()]:
        raise ExceptionGroup("The soak failed.", failures)


if __name__ == "__main__":
    main()
