"""The floor for HTTP: a Litestar handler that does nothing, under the same HTTP server."""

import socket

import uvicorn
from litestar import Litestar, get


@get("/")
async def nothing() -> dict[str, str]:
    return {}


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(Litestar([nothing], logging_config=None), log_config=None, access_log=False)
    uvicorn.Server(config).run([listener])
