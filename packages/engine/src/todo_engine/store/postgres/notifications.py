"""LISTEN and NOTIFY. A notification holds only the enterprise's number; the journal says what changed."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing

import psycopg
from sqlalchemy import Engine

CHANNEL = "todo_engine"
STOP_CHECK_SECONDS = 0.25
# A connection that the network has dropped says nothing until it is written to.
PING_SECONDS = 10


def notify(enterprise: int) -> str:
    return f"NOTIFY {CHANNEL}, '{enterprise:d}'"


def listen(engine: Engine, stop: threading.Event) -> Iterator[int | None]:
    pooled = engine.raw_connection()
    connection = pooled.driver_connection
    # Taken out of the pool for good, so that it costs nobody else a connection.
    pooled.detach()
    with closing(pooled):
        if not isinstance(connection, psycopg.Connection):
            # An app's engine may use another driver. Its listeners are woken by the clock.
            while not stop.wait(STOP_CHECK_SECONDS):
                yield None
            return
        connection.rollback()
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
