"""How long a writer waits for a lock."""

from time import monotonic

BRIEF_SECONDS = 0.01
JAM_SECONDS = 1.0


class Patience:
    """The whole timeout, but only a moment while writers keep being refused.

    A host's calls queue for a few threads. If each waited in full, the last would wait for all before it.
    """

    def __init__(self, seconds: float) -> None:
        self._full = seconds
        self._jammed_until = 0.0

    @property
    def seconds(self) -> float:
        return min(BRIEF_SECONDS, self._full) if monotonic() < self._jammed_until else self._full

    def ran_out(self) -> None:
        self._jammed_until = monotonic() + JAM_SECONDS

    def was_rewarded(self) -> None:
        self._jammed_until = 0.0
