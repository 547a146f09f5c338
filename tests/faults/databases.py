"""A database as the harness sees it, from outside the engine."""

import os
import sqlite3
import tempfile
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from tests.support import postgres

STORES = ("sqlite", "postgres")
# The byte of the -shm file that a writer holds: https://sqlite.org/walformat.html
WRITE_LOCK = 120


class SqliteFile:
    schema, cluster = "main", None

    def __init__(self, folder):
        self.path = folder / "todo.db"
        self.url = f"sqlite:///{self.path}"

    def run(self, statement):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def tables(self):
        return {name for (name,) in self.run("SELECT name FROM sqlite_master WHERE type = 'table'")}

    @contextmanager
    def watching(self):
        """Gives a function that says whether a write is open.

        It opens no connection: one that outlived a killed host would spare the next one its recovery.
        """

        def is_writing():
            try:
                with Path(f"{self.path}-shm").open("r+b") as shared:
                    shared.seek(WRITE_LOCK)
                    os.lockf(shared.fileno(), os.F_TEST, 1)
            except FileNotFoundError:
                pass
            except BlockingIOError, PermissionError:
                return True
            return False

        yield is_writing


class PostgresDatabase:
    schema = "todo_engine"

    def __init__(self, cluster, url):
        self.cluster, self.url = cluster, url

    def run(self, statement):
        with postgres.connect(self.url) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def tables(self):
        return {
            name for (name,) in self.run("SELECT tablename FROM pg_tables WHERE schemaname = 'todo_engine'")
        }

    @contextmanager
    def watching(self):
        writers = (
            "SELECT FROM pg_stat_activity WHERE datname = current_database() "
            "AND application_name = 'todo-engine' AND backend_xid IS NOT NULL"
        )
        with postgres.connect(self.url) as connection:
            yield lambda: connection.execute(writers).rowcount > 0


@contextmanager
def cluster_for(store):
    own = (
        postgres.Cluster(postgres.find_binaries(), postgres.FRAGILE) if store == "postgres" else nullcontext()
    )
    with own as cluster:
        yield cluster


@contextmanager
def empty_database(cluster=None):
    """On the cluster, or else an SQLite file; and a folder for other files."""
    with tempfile.TemporaryDirectory(prefix="todo-engine-faults-") as name:
        if cluster is None:
            yield SqliteFile(Path(name)), Path(name)
            return
        with postgres.database(cluster.url) as url:
            yield PostgresDatabase(cluster, url), Path(name)
