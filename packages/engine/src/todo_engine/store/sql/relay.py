"""Bulk writes on another thread, so that the database stores one batch while the next is made."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from threading import Thread

# Enough for every table of one batch. More would only fill memory.
MOST_WAITING = 7


class Relay:
    """Does its jobs in order, and none after one that fails. Leaving the block waits for them."""

    def __init__(self) -> None:
        self._jobs: deque[Future[None]] = deque()
        self._queue: SimpleQueue[tuple[Callable[[], object], Future[None]] | None] = SimpleQueue()

    def add(self, job: Callable[[], object]) -> None:
        self._wait_until(MOST_WAITING)
        self._jobs.append(outcome := Future[None]())
        self._queue.put((job, outcome))

    def _work(self) -> None:
        failure = None
        while turn := self._queue.get():
            job, outcome = turn
            if outcome.set_running_or_notify_cancel():
                try:
                    if failure:
                        raise failure
                    job()
                except BaseException as error:
                    outcome.set_exception(failure := error)
                else:
                    outcome.set_result(None)

    def _wait_until(self, left: int) -> None:
        while len(self._jobs) > left:
            self._jobs[0].result()
            self._jobs.popleft()

    def __enter__(self) -> Relay:
        # One thread for all jobs, as the C allocator keeps freed memory for each thread. Not an executor,
        # which takes no more work once the main thread has ended.
        Thread(target=self._work, name="todo-engine-bulk", daemon=True).start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._wait_until(0)
        finally:
            self._stop()

    def _stop(self) -> None:
        """No signal's handler may cut this short: a job that ran after the rollback would commit alone."""
        interruption = None
        while self._jobs:
            try:
                wait([each for each in reversed(self._jobs) if not each.cancel()])
                self._jobs.clear()
            except BaseException as error:
                interruption = error
        self._queue.put(None)
        if interruption:
            raise interruption
