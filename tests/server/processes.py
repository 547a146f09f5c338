"""Real servers and a real PgBouncer, on loopback."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from sqlalchemy import make_url

from tests.support import postgres

PATIENCE_SECONDS = 60
PROGRAM = (sys.executable, "-m", "todo_engine_cli")
PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def eventually(condition):
    """The first true result."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


class Server:
    """`todo-engine serve` on a free port. Several can start at once: only `with` waits for one."""

    def __init__(self, database, *options, env=None, command=(*PROGRAM, "serve", "--port", "0")):
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        variables = {name: value for name, value in os.environ.items() if not name.startswith("TODO_ENGINE_")}
        variables |= {"TODO_ENGINE_DATABASE_URL": database or "", **(env or {})}
        self.process = subprocess.Popen(
            [*command, *options],
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=variables,
            text=True,
            start_new_session=True,
        )

    def __enter__(self):
        first = self.process.stdout.readline()
        match = re.search(r"http://127.0.0.1:(\d+)", first)
        assert match, self.log
        self.url, self.port = match[0], int(match[1])
        return self

    def __exit__(self, *_):
        try:
            self.stop()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.stdout.close()
            self._log.close()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    @property
    def records(self):
        return [json.loads(line) for line in self.log.split("\n")[:-1]]

    @property
    def workers(self):
        """Process ids, from the log."""
        return [int(pid) for pid in re.findall(r"Worker (\d+) is serving", self.log)]


@contextmanager
def pgbouncer(database):
    """The database's URL through a pooler in transaction mode, with fewer connections than clients."""
    url, port = make_url(database), postgres.free_port()
    with tempfile.TemporaryDirectory(prefix="todo-engine-pgbouncer-") as name:
        folder, account = Path(name), postgres.unprivileged(name)
        (folder / "users").write_text(f'"{url.username}" "{url.password or ""}"\n')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={url.host} port={url.port or 5432}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
        )
        pooled = url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)

        def answers():
            assert process.poll() is None, "PgBouncer did not start."
            with suppress(psycopg.OperationalError), postgres.connect(pooled):
                return True

        with subprocess.Popen([PGBOUNCER, "--quiet", "pgbouncer.ini"], cwd=folder, **account) as process:
            try:
                eventually(answers)
                yield pooled
            finally:
                process.kill()
