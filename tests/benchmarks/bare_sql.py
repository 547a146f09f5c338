"""The floor for the database: the least SQL that could do each job, on the same tables, with no guards."""

import random
import sqlite3

from sqlalchemy import make_url

from tests.support import postgres


def connect(url):
    """The driver's own connection, in autocommit mode, with the tables in reach."""
    if url.startswith("sqlite"):
        connection = sqlite3.connect(make_url(url).database, isolation_level=None)
        connection.execute("PRAGMA synchronous = FULL")
    else:
        connection = postgres.connect(url)
        connection.execute("SET search_path = todo_engine")
    return connection


class BareSql:
    def __init__(self, url, size):
        self.size = size
        self.connection = connect(url)
        self.mark = "?" if url.startswith("sqlite") else "%s"
        (project,) = self.connection.execute("SELECT pk FROM project WHERE key = 'BEN'").fetchone()
        self.items = f"enterprise = 1 AND project = {project}"

    def get(self):
        query = f"SELECT * FROM work_item WHERE {self.items} AND number = {self.mark}"
        self.connection.execute(query, [random.randint(1, self.size)]).fetchall()

    def list(self):
        self.connection.execute(
            f"SELECT key, title, status FROM work_item WHERE {self.items} AND deleted_at IS NULL "
            'ORDER BY status, priority, "order", pk LIMIT 25'
        ).fetchall()

    def write(self):
        """One row changed, and committed durably."""
        query = f"UPDATE work_item SET version = version + 1 WHERE {self.items} AND number = {self.mark}"
        self.connection.execute(query, [random.randint(1, self.size)])

    def close(self):
        self.connection.close()
