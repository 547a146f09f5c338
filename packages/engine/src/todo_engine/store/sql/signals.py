"""Wakes this process's listeners when an enterprise may have been written to, by any process."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

RECONNECT_SECONDS = 0.2

# Yields each enterprise that was written to, or None for all of them, until the event is set.
# It starts with None once it is connected, as it cannot know what it has missed.
Source = Callable[[threading.Event], Iterator[int | None]]

logger = logging.getLogger("todo_engine")


class Signals:
    """One thread and one connection, for as long as anyone listens."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._listeners: dict[object, tuple[int, Callable[[], None]]] = {}
        self._guard = threading.Lock()
        self._stop = threading.Event()

    def __bool__(self) -> bool:
        return bool(self._listeners)

    @contextmanager
    def listening(self, enterprise: int, wake: Callable[[], None]) -> Iterator[None]:
        ticket = object()
        with self._guard:
            if not self._listeners:
                self._stop = threading.Event()
                threading.Thread(
                    target=self._run, args=(self._stop,), name="todo-engine-changes", daemon=True
                ).start()
            self._listeners[ticket] = enterprise, wake
        try:
            yield
        finally:
            with self._guard:
                del self._listeners[ticket]
                if not self._listeners:
                    self._stop.set()

    def _run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                for written in self._source(stop):
                    self._wake(written)
            except Exception as error:
                # Listeners also look by themselves now and then, so the only loss is promptness.
                logger.debug("Listening for changes failed, and starts again: %s", error)
                stop.wait(RECONNECT_SECONDS)

    def _wake(self, written: int | None) -> None:
        with self._guard:
            wakes = [wake for enterprise, wake in self._listeners.values() if written in (None, enterprise)]
        for wake in wakes:
            wake()

    def close(self) -> None:
        self._stop.set()
        self._wake(None)
