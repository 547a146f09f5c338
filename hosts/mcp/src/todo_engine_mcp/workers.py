"""The threads on which requests call the engine, which blocks."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from typing import Any

import msgspec
from mcp.server import ServerRequestContext

from todo_engine import LARGEST_REQUEST, TodoEngine, TooLargeError, WriteThreads

# With those that write, fewer than the store's pool has connections.
READ_THREADS = 8


@dataclass(frozen=True)
class Workers:
    reads: ThreadPoolExecutor
    writes: WriteThreads


@asynccontextmanager
async def start_workers(engine: TodoEngine) -> AsyncIterator[Workers]:
    with (
        ThreadPoolExecutor(READ_THREADS, "todo-engine-read") as reads,
        closing(engine.write_threads()) as writes,
    ):
        yield Workers(reads, writes)


def check_size(ctx: ServerRequestContext[Workers, Any]) -> None:
    if (size := len(msgspec.json.encode(ctx.params))) > LARGEST_REQUEST:
        raise TooLargeError(
            f"The request has {size:,} bytes; the limit is {LARGEST_REQUEST:,}.",
            "Split it into several calls.",
        )


def on_worker[T](ctx: ServerRequestContext[Workers, Any], work: Callable[[], T]) -> asyncio.Future[T]:
    check_size(ctx)
    return asyncio.get_running_loop().run_in_executor(ctx.lifespan_context.reads, work)
