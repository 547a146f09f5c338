"""A real PostgreSQL server for tests and benchmarks: the configured one, or a throwaway cluster."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
from sqlalchemy import make_url

URL_VARIABLE = "TODO_ENGINE_TEST_DATABASE_URL"
START_SECONDS = 60
# Under these, a crash loses the last commits of any client that does not ask for better.
FRAGILE = ("synchronous_commit=off", "wal_writer_delay=10s")
HOW_TO_INSTALL = (
    "Install PostgreSQL 15 or newer (`apt-get install postgresql`, `brew install postgresql`), "
    f"or set {URL_VARIABLE} to a server on which the tests may create databases."
)


def find_binaries():
    """The folder that holds initdb: on the PATH, or else where Debian keeps it."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    return newest and newest.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def children_of(pid):
    with suppress(FileNotFoundError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return list(map(int, subprocess.run(["pgrep", "-P", str(pid)], capture_output=True).stdout.split()))


def unprivileged(folder):
    """What `subprocess` needs for a server that refuses to run as root. Root gives the folder to nobody."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Cluster:
    """A cluster in a temporary folder. Its postmaster is our child, so that a killed one is reaped."""

    def __init__(self, binaries, settings=()):
        self.binaries = binaries
        self.settings = settings
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="todo-engine-pg-"))
        self.data = self.folder / "data"
        password = uuid.uuid4().hex
        self.url = f"postgresql://postgres:{password}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(password)
        self.account = unprivileged(self.folder)
        options = ["--auth=password", "--pwfile=password", "--encoding=UTF8", "--locale=C", "--no-sync"]
        command = [self.binaries / "initdb", "-D", self.data, "--username=postgres", *options]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self.account)
        if done.returncode:
            raise RuntimeError(f"initdb failed:\n{done.stdout}{done.stderr}")

    def start(self):
        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        options = [f"--{each}" for each in (*settings, "max_connections=300", *self.settings)]
        log, deadline = self.folder / "log", time.monotonic() + START_SECONDS
        self.postmaster = None
        while time.monotonic() < deadline:
            # It refuses to start until the last process of a killed cluster has gone.
            if self.postmaster is None or self.postmaster.poll() is not None:
                with log.open("w") as output:
                    self.postmaster = subprocess.Popen(
                        [self.binaries / "postgres", "-D", self.data, *options],
                        cwd=self.folder,
                        stdout=output,
                        stderr=output,
                        start_new_session=True,
                        **self.account,
                    )
            time.sleep(0.05)
            with suppress(psycopg.OperationalError), connect(self.url):
                return
        self.postmaster.kill()
        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")

    def stop(self):
        """Stops at once, as a crash would."""
        self.postmaster.send_signal(signal.SIGQUIT)
        self.postmaster.wait()

    def _signal(self, number):
        # Paused first, so that it starts no child that we would miss. Each child has its own process group.
        self.postmaster.send_signal(signal.SIGSTOP)
        for pid in (*children_of(self.postmaster.pid), self.postmaster.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self):
        self._signal(signal.SIGKILL)
        self.postmaster.wait()

    @contextmanager
    def paused(self):
        """Connections are still accepted, by the kernel, and nothing answers."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


def is_available():
    return bool(os.environ.get(URL_VARIABLE) or find_binaries())


@contextmanager
def server(settings=()):
    """The URL of a server on which databases can be created."""
    if url := os.environ.get(URL_VARIABLE):
        yield url
        return
    with Cluster(find_binaries(), settings) as cluster:
        yield cluster.url


def connect(url):
    plain = make_url(url).set(drivername="postgresql")
    return psycopg.connect(plain.render_as_string(hide_password=False), autocommit=True)


@contextmanager
def database(server_url, template="template0"):
    """The URL of a new database, which is dropped afterwards."""
    name = f"todo_engine_test_{uuid.uuid4().hex[:12]}"
    with connect(server_url) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} ENCODING 'UTF8'")
    try:
        yield make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        with connect(server_url) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
