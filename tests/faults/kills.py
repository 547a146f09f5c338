"""Kills hosts and the database in mid-write, and checks what is left: `nox -s faults -- --help`."""

import argparse
import http.client
import itertools
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.faults import next_release
from tests.faults.databases import STORES, cluster_for, empty_database
from tests.faults.writers import RefusedError, Writer, succeeded
from tests.server.clients import Http, Mcp, Tools
from tests.server.processes import PATIENCE_SECONDS, PROGRAM, Server, eventually
from tests.support.acme import Acme, open_engine
from tests.support.stdio_client import ServerEndedError, StdioClient
from todo_engine.store import migrations

SCENES = ("setup", "stdio", "serve", "import", "migration")
IMPORTED_ITEMS = 1000
WRITING_SECONDS = 0.5
HOST_DIED = (OSError, http.client.HTTPException, ServerEndedError)


@dataclass
class Kill:
    scene: str
    victim: str
    # A write transaction was open, as seen from outside.
    mid_write: bool
    # The writes that had no answer, and how many of those were there afterwards.
    unanswered: tuple = ()
    found_whole: int = 0
    acknowledged: int = 0


class Life:
    """One database, from empty to migrated. Each scene gives a kill, or None if the work ended first."""

    def __init__(self, database, folder, chance, windows):
        self.database, self.folder, self.chance, self.windows = database, folder, chance, windows
        self.writers = []
        self.env = {"TODO_ENGINE_DATABASE_URL": database.url}
        self.as_alice = self.env | {"TODO_ENGINE_SCOPE": "acme/WEB", "TODO_ENGINE_ACTOR": "alice"}

    def play(self, scene, victim):
        self.scene, self.victim = scene, victim
        kill = getattr(self, f"_{scene}")()
        fresh = [each for each in self.writers if each.pending]
        unanswered = tuple(each.pending[0] for each in fresh)
        found_whole = self.check()
        if kill:
            kill.unanswered += unanswered
            kill.found_whole += found_whole
        return kill

    def check(self):
        with open_engine(self.database.url) as engine:
            todo = Acme(engine, "acme").connect()
            found_whole = sum(each.check(todo) for each in self.writers)
            diagnosis = engine.doctor()
        assert not diagnosis.findings, diagnosis.findings
        assert diagnosis.items >= sum(len(each.acknowledged) for each in self.writers)
        return found_whole

    def _strike(self, process, is_writing):
        if self.victim == "database":
            mid_write = is_writing()
            self.database.cluster.kill()
            self.database.cluster.start()
        else:
            # Paused for the look, so that what is seen is what the kill finds.
            process.send_signal(signal.SIGSTOP)
            mid_write = is_writing()
            process.kill()
            if process.wait() != -signal.SIGKILL:
                return None
            # The server may still be carrying out its last statement.
            eventually(lambda: not is_writing())
        return Kill(self.scene, self.victim, mid_write)

    def _interrupt(self, *command, env):
        """Strikes at a random time after the command starts to write. Gives the kill, and if it succeeded."""
        options = {
            "env": os.environ | env,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        with self.database.watching() as is_writing, subprocess.Popen(command, **options) as process:
            try:
                while process.poll() is None and not is_writing():
                    time.sleep(0.002)
                time.sleep(self.chance.uniform(0, self.windows[self.scene]))
                kill = None if process.poll() is not None else self._strike(process, is_writing)
                output, errors = process.communicate(timeout=PATIENCE_SECONDS)
            finally:
                process.kill()
        assert process.returncode in (0, -signal.SIGKILL) or "PostgreSQL at" in errors, errors
        # The window settles where it just outlasts the write, so that kills also fall around the commit.
        self.windows[self.scene] *= 1.25 if kill and kill.mid_write else 0.6
        if kill:
            kill.acknowledged = int(bool(output))
        return kill, bool(output)

    def _settle(self, kill, acknowledged, is_there):
        assert is_there or not acknowledged, f"An acknowledged {self.scene} was lost."
        if kill and not acknowledged:
            kill.unanswered, kill.found_whole = (self.scene,), int(is_there)
        return kill

    def _setup(self):
        kill, acknowledged = self._interrupt(*PROGRAM, "db", "upgrade", env=self.env)
        left = self.database.tables()
        with open_engine(self.database.url) as engine:
            self.key = Acme.create(engine, "acme").connect().api_key.create().key
        assert left in (set(), self.database.tables()), f"Half a schema: {left}"
        return self._settle(kill, acknowledged, bool(left))

    def _import(self):
        self.writers.append(writer := Writer())
        file = writer.import_file(self.folder, IMPORTED_ITEMS)
        kill, acknowledged = self._interrupt(*PROGRAM, "import", file, env=self.as_alice)
        if acknowledged:
            writer.acknowledge()
        return kill

    def _migration(self):
        upgrade = (sys.executable, next_release.__file__, self.folder, "db", "upgrade")
        kill, acknowledged = self._interrupt(*upgrade, env=self.env)
        database, version = self.database, f"{self.database.schema}.{migrations.VERSION_TABLE}"
        added = {
            table: database.run(f"SELECT count(*) FROM {database.schema}.{table}")[0][0]
            for table in database.tables().intersection(next_release.TABLES)
        }
        state = database.run(f"SELECT version_num FROM {version}"), added
        whole = [(next_release.REVISION,)], dict.fromkeys(next_release.TABLES, next_release.ROWS)
        assert state in (whole, ([(migrations.HEAD,)], {})), f"Half a migration: {state}"
        if state != whole:
            subprocess.run(upgrade, env=os.environ | self.env, check=True, stdout=subprocess.DEVNULL)
        # Back to today's version, so that today's doctor can look.
        database.run(f"UPDATE {version} SET version_num = '{migrations.HEAD}'")
        return self._settle(kill, acknowledged, state == whole)

    def _stdio(self):
        with StdioClient(self.as_alice) as client:
            client.handshake()
            return self._write_through(client.process, [lambda name, given: client.call(name, **given)])

    def _serve(self):
        with Server(self.database.url) as server:
            http = Http([server], self.key)
            clients = [Mcp(http, "cursor", "WEB", stateless=each) for each in (False, True)]
            clients.append(Tools(http, "cursor", "WEB"))
            return self._write_through(server.process, [each.call for each in clients])

    def _write_through(self, process, calls):
        writers, is_over = [Writer() for _ in calls], False
        self.writers += writers

        def write(writer, call, seed):
            try:
                for _ in writer.steps(call, random.Random(seed)):
                    if is_over:
                        return
            except RefusedError as error:
                if (self.victim, error.code) != ("database", "unavailable"):
                    raise
            except HOST_DIED:
                if self.victim != "host":
                    raise

        with self.database.watching() as is_writing, ThreadPoolExecutor(len(calls)) as pool:
            seeds = [self.chance.random() for _ in calls]
            running = [pool.submit(write, *each) for each in zip(writers, calls, seeds, strict=True)]
            try:
                eventually(
                    lambda: all(each.writes for each in writers) or any(each.done() for each in running)
                )
                time.sleep(self.chance.uniform(0, WRITING_SECONDS))
                kill = self._strike(process, is_writing)
            finally:
                is_over = True
            for each in running:
                each.result()
        assert kill, "The host ended by itself."
        if self.victim == "database":
            for call in calls:
                succeeded("task_list after the restart", call("task_list", {}))
        kill.acknowledged = sum(each.writes for each in writers)
        return kill


def one_life(cluster, chance, windows, victims):
    """`windows` has, for each scene, the longest time from the start of its write to the kill."""
    with empty_database(cluster) as (database, folder):
        life = Life(database, folder, chance, windows)
        return [kill for scene in SCENES if (kill := life.play(scene, next(victims)))]


def kills(cluster, seed):
    """Without end. On PostgreSQL, the victim is the host and the database by turns."""
    chance, windows = random.Random(seed), dict.fromkeys(SCENES, 0.2)
    victims = itertools.cycle(("host", "database") if cluster else ("host",))
    while True:
        yield from one_life(cluster, chance, windows, victims)


def report(done):
    print("| Work | Killed | Kills | In a write | Acknowledged | Unanswered | Of those, whole |")
    for scene, victim in sorted({(each.scene, each.victim) for each in done}):
        some = [each for each in done if (each.scene, each.victim) == (scene, victim)]
        rows = [
            (1, each.mid_write, each.acknowledged, len(each.unanswered), each.found_whole) for each in some
        ]
        print("|", " | ".join(map(str, (scene, victim, *map(sum, zip(*rows, strict=True))))), "|")
    print("Unanswered:", dict(Counter(name for each in done for name in each.unanswered)))
    print(f"{len(done)} kills, {sum(each.mid_write for each in done)} in a write. Every check passed.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", choices=STORES, action="append", help="By default, both.")
    parser.add_argument("--kills", type=int, default=200, help="For each store.")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for store in options.store or STORES:
        done = []
        with cluster_for(store) as cluster:
            for kill in itertools.islice(kills(cluster, options.seed), options.kills):
                done.append(kill)
                if len(done) % 20 == 0:
                    print(f"{store}: {len(done)} of {options.kills}", flush=True)
        report(done)


if __name__ == "__main__":
    main()
