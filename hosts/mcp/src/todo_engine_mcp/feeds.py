"""The resources that one subscriber watches under one session, in either era of the protocol."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing

from todo_engine import Todo
from todo_engine_mcp.resources import ResourceRead

Send = Callable[[str], Awaitable[None]]


class Feed:
    def __init__(self, todo: Todo) -> None:
        self.context_key = todo.context_key
        self._subscriptions = todo.subscriptions()
        # From each URI as the client wrote it, which is how an update must name it, to the engine's.
        self._uris: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._uris)

    def add(self, read: ResourceRead) -> None:
        """Blocks, and raises what reading would."""
        self._subscriptions.add(read.uri)
        self._uris[read.requested] = read.uri

    def remove(self, requested: str) -> None:
        uri = self._uris.pop(requested, None)
        if uri is not None and uri not in self._uris.values():
            self._subscriptions.remove(uri)

    async def run(self, send: Send) -> None:
        """Send updates until cancelled. Raises `UnauthorizedError` once the session has ended."""
        async with aclosing(self._subscriptions.updates()) as updates:
            async for changed in updates:
                for requested, uri in self._uris.copy().items():
                    if uri == changed and requested in self._uris:
                        await send(requested)
