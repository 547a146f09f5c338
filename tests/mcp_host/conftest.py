"""The SDK's client, on an in-process connection that is served as stdio is."""

import asyncio
from contextlib import asynccontextmanager, closing

import pytest
from mcp import Client
from mcp.shared.memory import create_client_server_memory_streams
from mcp.types import Implementation

from tests.support.acme import open_engine
from tests.support.stdio_client import STATELESS_VERSION
from todo_engine_mcp.duplex import serve_duplex
from todo_engine_mcp.server import build_server
from todo_engine_mcp.sessions import ConnectionSessions

MODES = {"handshake": "legacy", "discovery": "auto", "stateless": STATELESS_VERSION}


class Agent(Client):
    async def call(self, tool, /, meta=None, **arguments):
        result = await self.call_tool(tool, arguments, meta=meta)
        assert not result.is_error, result.structured_content
        return result.structured_content

    async def refusal(self, tool, /, meta=None, **arguments):
        result = await self.call_tool(tool, arguments, meta=meta)
        assert result.is_error, result.structured_content
        return result.structured_content

    @property
    def greeting(self):
        return (self.session.initialize_result or self.session.discover_result).meta


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["handshake", "discovery"])
def era(request):
    return request.param


@pytest.fixture
def env(shared_url, acme):
    return {"TODO_ENGINE_DATABASE_URL": shared_url, "TODO_ENGINE_SCOPE": f"{acme.slug}/WEB"}


@pytest.fixture
def connect(shared_url, acme, clock):
    """Connects a client to a new server, whose default scope is acme's project WEB."""

    @asynccontextmanager
    async def transport(server):
        async with create_client_server_memory_streams() as (client_streams, server_streams):
            serving = asyncio.create_task(serve_duplex(server, *server_streams))
            try:
                yield client_streams
            finally:
                await client_streams[1].aclose()
                await serving

    @asynccontextmanager
    async def connected(
        era="handshake", *, name="cursor", tools=(), requires_key=False, heard=None, **config
    ):
        config = {"url": shared_url, "clock": clock, "scope": f"{acme.slug}/WEB"} | config
        with (
            open_engine(**config) as engine,
            closing(ConnectionSessions(engine, requires_key=requires_key)) as sessions,
        ):
            async with Agent(
                transport(build_server(sessions, tools=tools)),
                mode=MODES[era],
                client_info=Implementation(name=name, version="1"),
                cache=None,
                message_handler=heard,
                validate_tool_results=False,
                read_timeout_seconds=60,
            ) as client:
                yield client

    return connected
