"""Tells a server that hangs from one that is busy, so that a long statement needs no time limit."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from time import monotonic
from typing import Any, Self

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import timeout_from_conninfo
from psycopg.errors import ConnectionTimeout
from sqlalchemy import exc

from todo_engine.store.postgres.notifications import is_behind_pooler

# A balancer may send the question to a replica, which knows nothing of the primary's processes.
IS_WORKING = """
    SELECT pg_is_in_recovery() OR EXISTS (
        SELECT FROM pg_stat_activity WHERE pid = %s
            AND (state LIKE 'idle%%' AND state_change < now() - interval '1 second') IS NOT TRUE
    )
"""


def is_silence(error: BaseException) -> bool:
    return isinstance(getattr(error, "orig", None), ConnectionTimeout)


class _TimedConnection(psycopg.Connection[Any]):
    """Gives up when the server has said nothing for `connect_timeout` seconds."""

    _options: dict[str, Any]
    _quiet_seconds: int

    @classmethod
    def open(cls, options: dict[str, Any]) -> Self:
        connection = cls.connect(**options)
        connection._options, connection._quiet_seconds = options, timeout_from_conninfo(options)
        return connection

    def wait[T](self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        return super().wait(self._timed(gen), *args, **kwargs)

    def _timed[T](self, steps: PQGen[T]) -> PQGen[T]:
        try:
            wanted = next(steps)
            while True:
                since = None
                # psycopg comes back several times a second, also when the socket is not ready.
                while not (ready := (yield wanted)):
                    since = since or monotonic()
                    if monotonic() - since > self._quiet_seconds:
                        since, failure = None, self._failure()
                        # The answer may have come meanwhile.
                        if failure and not (yield wanted):
                            self.close()
                            raise failure
                wanted = steps.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result

    def _failure(self) -> psycopg.Error | None:
        return ConnectionTimeout("the server has stopped answering")


class WatchedConnection(_TimedConnection):
    """Before it gives up, it asks on a new connection whether the server is still at work for it."""

    def _failure(self) -> psycopg.Error | None:
        same_server = {"host": self.info.host, "port": self.info.port, "hostaddr": self.info.hostaddr or None}
        try:
            with closing(_TimedConnection.open(self._options | same_server | {"autocommit": True})) as probe:
                if not is_behind_pooler(probe):
                    answer = probe.execute(IS_WORKING, [self.info.backend_pid]).fetchone()
                    if answer == (False,):
                        return psycopg.OperationalError("the connection has stopped answering")
        except ConnectionTimeout:
            return super()._failure()
        except psycopg.Error:
            pass  # A refusal, such as for too many connections, is a sign of life.
        return None


class Gate:
    """While the server is silent, one call at a time waits for it and the others fail at once."""

    def __init__(self) -> None:
        self._is_silent = False
        self._trial = threading.Lock()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        is_trial = self._is_silent
        if is_trial and not self._trial.acquire(blocking=False):
            raise exc.OperationalError(None, None, ConnectionTimeout("the server is still silent"))
        try:
            yield
        except exc.DBAPIError as error:
            self._is_silent = is_silence(error)
            # A dropped connection is tried again, which would only add another wait.
            error.connection_invalidated &= not self._is_silent
            raise
        else:
            self._is_silent = False
        finally:
            if is_trial:
                self._trial.release()
