"""Changes as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

import msgspec

from todo_engine import Change, TodoEngineError, as_json
from todo_engine_rest.exchange import Exchange, problem

HEARTBEAT_SECONDS = 15.0
FAREWELL_SECONDS = 1.0
_HEADERS = {"content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no"}


class Streams:
    """The open streams. Each is a task that reads the journal only as fast as its client reads."""

    def __init__(self) -> None:
        self._ended = False
        self._open: dict[asyncio.Event, asyncio.AbstractEventLoop] = {}

    def end(self) -> None:
        self._ended = True
        for ending, loop in self._open.copy().items():
            loop.call_soon_threadsafe(ending.set)

    async def serve(self, exchange: Exchange, changes: AsyncGenerator[Change], cursor: int | None) -> None:
        ending = asyncio.Event()

        def position() -> bytes:
            # With no data it is no event, but a client that has had none yet learns where to resume.
            return b"" if cursor is None else b"id: %d\n\n" % cursor

        async def forward() -> None:
            nonlocal cursor
            try:
                async with aclosing(changes):
                    async for change in changes:
                        cursor, data = None, msgspec.json.encode(as_json(change))
                        await exchange.write(b"id: %d\ndata: %b\n\n" % (change.cursor, data))
            except TodoEngineError as error:
                cursor = None
                await exchange.write(b"event: problem\ndata: %b\n\n" % problem(error).body)

        async def beat() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                await exchange.write(b": heartbeat\n\n" + position())

        await exchange.start(200, _HEADERS)
        await exchange.write(b": connected\n\n")
        self._open[ending] = asyncio.get_running_loop()
        if self._ended:
            ending.set()
        jobs = (forward(), beat(), exchange.client_leaves(), ending.wait())
        tasks = [asyncio.create_task(each) for each in jobs]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._open[ending]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        # The client may have gone, or have stopped reading.
        with suppress(OSError):
            async with asyncio.timeout(FAREWELL_SECONDS):
                await exchange.write(position(), more=False)
            for task in done:
                task.result()
