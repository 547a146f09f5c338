"""An ASGI app under uvicorn on loopback."""

import asyncio
import socket
from contextlib import asynccontextmanager
from itertools import cycle

import uvicorn


def in_turn(*apps):
    """A balancer with no memory."""
    turns = cycle(apps)

    async def balancer(scope, receive, send):
        await next(turns)(scope, receive, send)

    return balancer


@asynccontextmanager
async def listening(app):
    """Serves an ASGI app in this event loop, and gives its URL."""
    config = uvicorn.Config(
        app, interface="asgi3", lifespan="off", log_config=None, access_log=False, ws="none"
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        await server.startup([listener])
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            # Uvicorn's own shutdown sleeps, which would be most of a test's time.
            server.servers[0].close()
            for connection in list(server.server_state.connections):
                connection.shutdown()
            await asyncio.wait_for(asyncio.gather(*server.server_state.tasks), 30)
