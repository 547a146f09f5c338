"""Waiting for changes from any process, in a thread or in a task."""

import threading
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from contextlib import suppress
from time import monotonic
lazy import asyncio

from todo_engine.domain.errors import UnavailableError
from todo_engine.runtime.path import OperationPath

# Without a signal, it looks anyway after this long: a pooler may not pass signals on, and leases lapse.
QUIET_SECONDS = 2.0
RETRY_SECONDS = 0.2

# Gives what is new since it last ran, and whether there is more to be had at once.
type Look[T] = Callable[[], tuple[Sequence[T], bool]]


def _attempt[T](look: Look[T]) -> tuple[Sequence[T], float]:
    """What is new, and how long to wait for a signal before looking again."""
    try:
        found, more = look()
    except UnavailableError:
        return (), RETRY_SECONDS
    return found, 0 if more else QUIET_SECONDS


def _goes_on(path: OperationPath, forget_signals: Callable[[], None]) -> bool:
    # In the other order, the signal of an engine that closes in between would be lost.
    forget_signals()
    return not path.services.closed


def watch[T](path: OperationPath, look: Look[T], timeout: float | None = None) -> Generator[T]:
    """Ends when the engine is closed, or when `timeout` seconds pass with nothing new."""
    woken, last = threading.Event(), monotonic()
    with path.services.store.listening(path.session.open(), woken.set):
        while _goes_on(path, woken.clear):
            found, patience = _attempt(look)
            if found:
                yield from found
                last = monotonic()
            elif timeout is not None and monotonic() - last >= timeout:
                return
            woken.wait(patience if timeout is None else min(patience, max(0, last + timeout - monotonic())))


async def watch_async[T](
    path: OperationPath,
    look: Look[T],
    *,
    pause: float = 0,
    share_wake: Callable[[Callable[[], None]], None] = lambda wake: None,
) -> AsyncGenerator[T]:
    """`pause` is the least time between two looks, so that a burst of writes costs a few.

    `share_wake` is given a function that makes it look again.
    """
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(woken.set)

    share_wake(wake)
    with path.services.store.listening(await asyncio.to_thread(path.session.open), wake):
        while _goes_on(path, woken.clear):
            found, patience = await asyncio.to_thread(_attempt, look)
            for each in found:
                yield each
            await asyncio.sleep(pause)
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await woken.wait()
