"""One process that serves: the hosts composed, under uvicorn."""

import asyncio
import ctypes
import gc
import os
import platform
import signal
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from types import FrameType

import uvicorn

from todo_engine import TodoEngine
from todo_engine_cli.serving.listener import BACKLOG
from todo_engine_cli.serving.logs import log_as_json, logger
from todo_engine_cli.serving.plan import Plan
from todo_engine_mcp import HttpApp
from todo_engine_rest import ServerSettings, create_app
from todo_engine_web import WebPlugin, WebSettings

# Longer than a write waits for its lock by default.
GRACE_SECONDS = 35
# Longer than proxies keep a connection, or they would send a request into one that is closing.
KEEP_ALIVE_SECONDS = 75
# A launcher may pass on a Ctrl-C that the terminal has also sent to us.
ECHO_SECONDS = 1
M_ARENA_MAX, HEAPS = -8, 2


def _share_heaps() -> None:
    """glibc gives each thread a heap that keeps its peak size, so memory would creep up for a long time."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, HEAPS)


class Worker(uvicorn.Server):
    def __init__(self, engine: TodoEngine, plan: Plan, on_ready: Callable[[], None]) -> None:
        settings = ServerSettings.from_environment()
        settings = replace(settings, allowed_hosts=(*settings.allowed_hosts, *plan.allowed_hosts))
        is_only_process = plan.workers == 1 and (plan.alone or engine.embedded)
        mcp = HttpApp(engine, tools=plan.tools, single_process=is_only_process)
        web = WebPlugin(engine, WebSettings.from_environment())
        app = create_app(engine, settings, mounts={"/mcp": mcp}, lifespans=[mcp.lifespan], plugins=[web])
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="on",
            ws="none",
            workers=plan.workers,
            backlog=BACKLOG,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)
        self._hosts, self._on_ready = (app, mcp), on_ready
        self._signalled_at: float | None = None

    def serve_on(self, listener: socket.socket) -> None:
        """Until a signal comes, or `should_exit` is set."""
        log_as_json()
        _share_heaps()
        # What the imports made is never garbage, and walking it would hold requests up.
        gc.freeze()
        self.run([listener])

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        logger.info("Worker %s is serving.", os.getpid())
        # It may wait for the database, and health checks must not.
        await asyncio.to_thread(self._on_ready)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        logger.info("Worker %s is finishing its requests.", os.getpid())
        for host in self._hosts:
            host.end_streams()
        await super().shutdown(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, it does not raise the signal again afterwards: a clean stop has the status 0."""
        if self._signalled_at is None:
            self._signalled_at, self.should_exit = time.monotonic(), True
        elif sig == signal.SIGINT and time.monotonic() - self._signalled_at > ECHO_SECONDS:
            os._exit(128 + sig)
