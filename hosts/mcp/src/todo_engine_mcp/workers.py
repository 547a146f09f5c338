"""The threads on which requests call the engine, which blocks."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from mcp.server import Server, ServerRequestContext

from todo_engine import LARGEST_REQUEST, TooLargeError

T = TypeVar("T")
# Together fewer than the store's pool has connections, so that waiting writes cannot use them up.
READ_THREADS, WRITE_THREADS = 8, 4


@dataclass(frozen=True)
class Workers:
    """Writes wait for their enterprise's lock, so they have threads of their own."""

    reads: ThreadPoolExecutor
    writes: ThreadPoolExecutor


@asynccontextmanager
async def start_workers(_: Server[Workers]) -> AsyncIterator[Workers]:
    with (
        ThreadPoolExecutor(READ_THREADS, "todo-engine-read") as reads,
        ThreadPoolExecutor(WRITE_THREADS, "todo-engine-write") as writes,
    ):
        yield Workers(reads, writes)


def check_size(ctx: ServerRequestContext[Workers, Any]) -> None:
    if (size := len(msgspec.json.encode(ctx.params))) > LARGEST_REQUEST:
        raise TooLargeError(
            f"The request has {size:,} bytes; the limit is {LARGEST_REQUEST:,}.",
            "Split it into several calls.",
        )


def on_worker(
    ctx: ServerRequestContext[Workers, Any], work: Callable[[], T], *, writes: bool = False
) -> asyncio.Future[T]:
    check_size(ctx)
    workers = ctx.lifespan_context
    return asyncio.get_running_loop().run_in_executor(workers.writes if writes else workers.reads, work)
