"""LISTEN and NOTIFY. A notification holds only the enterprise's number; the journal says what changed."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing

import psycopg
from sqlalchemy import Engine, PoolProxiedConnection, text

from todo_engine.store.postgres.text_search import SCHEMA

CHANNEL = "todo_engine"
STOP_CHECK_SECONDS = 0.25
# A connection that the network has dropped says nothing until it is written to.
PING_SECONDS = 10
POLL_SECONDS = 0.2


# It is sent on commit, and dropped on rollback.
NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', :enterprise)")


def is_behind_pooler(connection: psycopg.Connection) -> bool:
    """A pooler such as PgBouncer greets its clients with a process id of its own making."""
    served_by = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    connection.commit()
    return served_by != (connection.info.backend_pid,)


def _poll(connection: PoolProxiedConnection, stop: threading.Event) -> Iterator[int | None]:
    seen: set[tuple[int, int]] = set()
    while not stop.is_set():
        with closing(connection.cursor()) as cursor:
            cursor.execute(f"SELECT pk, last_change FROM {SCHEMA}.enterprise")
            current = {(enterprise, position) for enterprise, position in cursor.fetchall()}
        connection.commit()
        yield from (enterprise for enterprise, _ in current - seen)
        seen = current
        stop.wait(POLL_SECONDS)


def listen(engine: Engine, stop: threading.Event) -> Iterator[int | None]:
    pooled = engine.raw_connection()
    connection = pooled.driver_connection
    # Taken out of the pool for good, so that it costs nobody else a connection.
    pooled.detach()
    assert pooled.dbapi_connection is not None
    with closing(pooled.dbapi_connection):
        if not isinstance(connection, psycopg.Connection) or is_behind_pooler(connection):
            # A pooler does not pass notifications on, and an app's engine may use another driver.
            yield from _poll(pooled, stop)
            return
        connection.autocommit = True
        connection.execute(f"LISTEN {CHANNEL}")
        yield None
        pinged = time.monotonic()
        while not stop.is_set():
            for notification in connection.notifies(timeout=STOP_CHECK_SECONDS):
                yield int(notification.payload)
            if time.monotonic() - pinged > PING_SECONDS:
                connection.execute("SELECT 1")
                pinged = time.monotonic()
