"""How long a writer waits for a lock."""

from collections.abc import Callable
from time import monotonic

BRIEF_SECONDS = 0.05
JAM_SECONDS = 1.0


class Patience:
    """The whole timeout, but only a moment while writers keep being refused and none gets the lock.

    A host's calls queue for a few threads. If each waited in full, the last would wait for all before it.
    """

    def __init__(self, seconds: float) -> None:
        self._full = seconds
        self._jammed_until = 0.0

    def wait(self, attempt: Callable[[float], bool]) -> bool:
        """`attempt` waits for up to so many seconds, and says whether it got through."""
        is_jammed = monotonic() < self._jammed_until and self._full > BRIEF_SECONDS
        if is_jammed and attempt(BRIEF_SECONDS):
            return True
        # If another writer got the lock meanwhile, this one is only waiting its turn.
        if not (is_jammed and self._jammed_until) and attempt(self._full):
            return True
        self._jammed_until = monotonic() + JAM_SECONDS
        return False

    def got_the_lock(self) -> None:
        self._jammed_until = 0.0
