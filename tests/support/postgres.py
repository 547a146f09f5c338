"""A real PostgreSQL server for tests and benchmarks: the configured one, or a throwaway cluster."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url

URL_VARIABLE = "TODO_ENGINE_TEST_DATABASE_URL"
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


class Cluster:
    """A cluster in a temporary folder. PostgreSQL refuses to run as root, so root runs it as nobody."""

    def __init__(self, binaries, settings=()):
        self.binaries = binaries
        self.settings = settings
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="todo-engine-pg-"))
        self.data = self.folder / "data"
        password = uuid.uuid4().hex
        self.url = f"postgresql://postgres:{password}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(password)
        self.account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        options = ["--auth=password", "--pwfile=password", "--encoding=UTF8", "--locale=C", "--no-sync"]
        self._run("initdb", "--username=postgres", *options)

    def _run(self, program, *arguments, check=True):
        command = [self.binaries / program, "-D", self.data, *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **self.account)
        if check and done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}")

    def start(self):
        settings = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=''"]
        options = " ".join(f"-c {each}" for each in (*settings, "max_connections=300", *self.settings))
        self._run("pg_ctl", "--wait", "--log=log", "-o", options, "start")

    def stop(self, check=True):
        """Stops at once, as a crash would."""
        self._run("pg_ctl", "--wait", "--mode=immediate", "stop", check=check)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(check=False)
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
