"""Standard input and output for the SDK's transport, whose own go to a thread and back three times a call."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO


async def input_lines() -> AsyncIterator[str]:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        # On a copy, as Python cannot exit while a thread holds the lock of `sys.stdin`.
        with (
            suppress(OSError, RuntimeError),
            os.fdopen(os.dup(sys.stdin.fileno()), encoding="utf-8", errors="replace") as stream,
        ):
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(lines.put_nowait, "")

    threading.Thread(target=read, name="todo-engine-input", daemon=True).start()
    while line := await lines.get():
        yield line


class Output:
    """It blocks the loop while the client does not read, and the loop has nobody else to serve."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    async def write(self, text: str) -> None:
        self._stream.write(text)

    async def flush(self) -> None:
        self._stream.flush()


@contextmanager
def private_output() -> Iterator[Output]:
    """Whatever else is printed meanwhile goes to standard error, where it cannot break the protocol."""
    standard = sys.stdout.fileno()
    with os.fdopen(os.dup(standard), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(sys.stderr.fileno(), standard)
        try:
            yield Output(wire)
        finally:
            sys.stdout.flush()
            os.dup2(wire.fileno(), standard)
