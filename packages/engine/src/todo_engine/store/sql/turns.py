"""A queue of threads, served in the order in which they came."""

import threading
from collections import deque


class Turns:
    """With Python's own locks, a thread that lets go can take hold again first, and so starve another."""

    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._waiting: deque[threading.Lock] = deque()
        self._guard = threading.Lock()

    def take(self, seconds: float) -> bool:
        with self._guard:
            if self._free:
                self._free -= 1
                return True
            ticket = threading.Lock()
            ticket.acquire()
            self._waiting.append(ticket)
        try:
            return ticket.acquire(timeout=seconds) or self._was_served(ticket)
        except BaseException:
            if self._was_served(ticket):
                self.give_back()
            raise

    def _was_served(self, ticket: threading.Lock) -> bool:
        """Leave the queue, unless the turn has just come."""
        with self._guard:
            if ticket not in self._waiting:
                return True
            self._waiting.remove(ticket)
            return False

    def give_back(self) -> None:
        with self._guard:
            if self._waiting:
                self._waiting.popleft().release()
            else:
                self._free += 1
