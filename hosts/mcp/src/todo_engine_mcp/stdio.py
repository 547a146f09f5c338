"""The server on this process's standard input and output."""

import asyncio
import gc
import logging
import signal
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any, cast

from mcp.server import Server
from mcp.server.stdio import stdio_server

from todo_engine import TodoEngine
from todo_engine_mcp.duplex import serve_duplex
from todo_engine_mcp.pipes import input_lines, private_output
from todo_engine_mcp.server import build_server
from todo_engine_mcp.sessions import ConnectionSessions


def serve_stdio(engine: TodoEngine, *, tools: Sequence[str] = (), require_context_key: bool = False) -> None:
    """Serve one client until it closes standard input. This takes over the process; the log goes to stderr.

    `tools` names the groups to list beside the default tools, or is `["all"]`.
    """
    with closing(ConnectionSessions(engine, requires_key=require_context_key)) as sessions:
        # A read of the embedded store waits for nothing, and takes less time than a trip to a thread.
        server = build_server(sessions, tools=tools, reads_inline=engine.embedded)
        logging.basicConfig(format="todo-engine: %(message)s")
        if threading.current_thread() is threading.main_thread():
            # Python's own handler would wait for the thread that is blocked on standard input.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        # The imports' objects never die, and a full collection over them would stall a call.
        gc.freeze()
        # A client that has closed its end has gone, as surely as one that closes standard input.
        with suppress(BrokenPipeError):
            asyncio.run(_serve(server))


async def _serve(server: Server[Any]) -> None:
    with private_output() as output:
        async with stdio_server(cast(Any, input_lines()), cast(Any, output)) as (incoming, outgoing):
            await serve_duplex(server, incoming, outgoing)
