"""Tells a client when the content of a resource has changed."""

from collections.abc import AsyncGenerator, Callable
from hashlib import sha256

import msgspec
from attrs import evolve

from todo_engine.domain.errors import TodoEngineError, TooLargeError, UnauthorizedError, UnavailableError
from todo_engine.resources.reading import read_resource
from todo_engine.runtime.path import OperationPath
from todo_engine.runtime.watching import watch_async

MOST_SUBSCRIPTIONS = 200
PAUSE_SECONDS = 0.1
REREAD_SECONDS = 15


class Subscriptions:
    """After each write it reads the resources again, as their subscriber.

    So there is an update exactly when the answer differs, and none for what the subscriber may not see.
    """

    def __init__(self, path: OperationPath) -> None:
        self._path = evolve(path, in_background=True)
        self._digests: dict[str, bytes] = {}
        self._seen: object = None
        self._unchecked = False
        self._wakes: list[Callable[[], None]] = []

    def __len__(self) -> int:
        return len(self._digests)

    def add(self, uri: str) -> None:
        """Raises what reading the resource would."""
        if uri not in self._digests:
            if len(self._digests) >= MOST_SUBSCRIPTIONS:
                raise TooLargeError(
                    f"The limit is {MOST_SUBSCRIPTIONS} subscriptions.", "Unsubscribe from some first."
                )
            self._digests[uri] = _digest(read_resource(self._path, uri))
            # A write may have come between that read and now.
            self._unchecked = True
            for wake in self._wakes:
                wake()

    def remove(self, uri: str) -> None:
        self._digests.pop(uri, None)

    def updates(self) -> AsyncGenerator[str]:
        """The URI of each resource as it changes. Raises `UnauthorizedError` once the session has ended."""
        return watch_async(self._path, self._look, pause=PAUSE_SECONDS, share_wake=self._wakes.append)

    def _look(self) -> tuple[list[str], bool]:
        with self._path.session.working(self._path.services.store) as work:
            # Time alone changes a few answers, as when a lease lapses, so it counts a little.
            period = work.now.timestamp() // REREAD_SECONDS
            state = work.ledger.enterprise.last_change, work.session.project, work.session.item, period
        if state == self._seen and not self._unchecked:
            return [], False
        self._seen, self._unchecked = None, False
        current = {uri: self._read(uri) for uri in list(self._digests)}
        changed = [uri for uri, digest in current.items() if self._digests.get(uri, digest) != digest]
        self._digests.update((uri, current[uri]) for uri in changed if uri in self._digests)
        self._seen = state
        return changed, False

    def _read(self, uri: str) -> bytes:
        try:
            return _digest(read_resource(self._path, uri))
        except UnauthorizedError, UnavailableError:
            raise
        except TodoEngineError as error:
            # Being deleted, or hidden, is a change too.
            return _digest(error.code)


def _digest(content: object) -> bytes:
    return sha256(msgspec.json.encode(content)).digest()
