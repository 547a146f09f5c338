"""The resources that one subscriber watches under one session, in either era of the protocol."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from todo_engine import Todo
from todo_engine_mcp.resources import ResourceRead

CURRENT_SCOPE = "project://current/"

Send = Callable[[str], Awaitable[None]]


class Feed:
    def __init__(self, todo: Todo) -> None:
        self.context_key = todo.context_key
        self._subscriptions = todo.subscriptions()
        # From each URI as the client wrote it, which is how an update must name it, to the engine's.
        self._uris: dict[str, str] = {}
        self._moved = asyncio.Event()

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

    def moved(self) -> None:
        """The session has another scope. That is no write, so the engine would only notice it later."""
        self._moved.set()

    async def run(self, send: Send) -> None:
        """Send updates until cancelled. Raises `UnauthorizedError` once the session has ended."""
        moves = asyncio.create_task(self._send_moves(send))
        try:
            async with aclosing(self._subscriptions.updates()) as updates:
                async for changed in updates:
                    await self._send_each(send, changed.__eq__)
        finally:
            moves.cancel()

    async def _send_moves(self, send: Send) -> None:
        while await self._moved.wait():
            self._moved.clear()
            await self._send_each(send, lambda uri: uri.lower().startswith(CURRENT_SCOPE))

    async def _send_each(self, send: Send, is_changed: Callable[[str], bool]) -> None:
        for requested, uri in self._uris.copy().items():
            if requested in self._uris and is_changed(uri):
                await send(requested)
