"""Bookkeeping that no call may wait for. While the file is busy, one thread keeps it and waits instead."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from todo_engine.domain.errors import TodoEngineError
from todo_engine.store.interface import Transaction
from todo_engine.store.sql.store import Mode

# Lets this process's writers have a turn at a file that another process holds.
RETRY_SECONDS = 0.01
MOST_AT_ONCE = 500

logger = logging.getLogger("todo_engine")


class Aside(NamedTuple):
    enterprise: int
    action: Callable[[Transaction], None]
    done: Future[None]


class Asides:
    """`write` makes them in one transaction, or gives False if the file is busy."""

    def __init__(self, write: Callable[[Sequence[Aside], Mode], bool]) -> None:
        self._write = write
        self._overdue: list[Aside] = []
        self._guard = threading.Lock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def add(self, enterprise: int, action: Callable[[Transaction], None]) -> Future[None]:
        aside = Aside(enterprise, action, Future())
        with self._guard:
            # They are made in order.
            if not self._overdue and self._write([aside], "aside"):
                aside.done.set_result(None)
                return aside.done
            self._overdue.append(aside)
            if len(self._overdue) == 1:
                self._thread = threading.Thread(target=self._catch_up, name="todo-engine-asides", daemon=True)
                self._thread.start()
        return aside.done

    def _catch_up(self) -> None:
        most = MOST_AT_ONCE
        while True:
            is_last_try, some, failure = self._closed.is_set(), self._overdue[:most], None
            try:
                if not self._write(some, "aside" if is_last_try else "overdue"):
                    if is_last_try:
                        with self._guard:
                            self._overdue.clear()
                        return
                    self._closed.wait(RETRY_SECONDS)
                    continue
            except Exception as error:
                if len(some) > 1:
                    # One of them must not take the others with it.
                    most = 1
                    continue
                cause = error.message if isinstance(error, TodoEngineError) else repr(error)
                logger.warning("Could not note a session's activity: %s", cause)
                most, failure = MOST_AT_ONCE, error
            for each in some:
                if failure:
                    each.done.set_exception(failure)
                else:
                    each.done.set_result(None)
            with self._guard:
                del self._overdue[: len(some)]
                if not self._overdue:
                    return

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join()
