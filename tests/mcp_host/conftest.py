"""The SDK's client, on an in-process connection that is served as stdio is, or over HTTP."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, closing

import httpx2
import pytest
from attrs import define
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.memory import create_client_server_memory_streams
from mcp.types import Implementation

from tests.mcp_host.serving import in_turn, listening
from tests.support.acme import open_engine
from tests.support.stdio_client import STATELESS_VERSION
from todo_engine import ApiKey
from todo_engine_mcp import HttpApp
from todo_engine_mcp.duplex import serve_duplex
from todo_engine_mcp.server import build_server
from todo_engine_mcp.sessions import ConnectionSessions

MODES = {"handshake": "legacy", "discovery": "auto", "stateless": STATELESS_VERSION}


class Agent(Client):
    meta = None

    async def call(self, tool, /, meta=None, **arguments):
        result = await self.call_tool(tool, arguments, meta=meta or self.meta)
        assert not result.is_error, result.structured_content
        return result.structured_content

    async def refusal(self, tool, /, meta=None, **arguments):
        result = await self.call_tool(tool, arguments, meta=meta or self.meta)
        assert result.is_error, result.structured_content
        return result.structured_content

    @property
    def greeting(self):
        return (self.session.initialize_result or self.session.discover_result).meta


def agent_on(transport, era, name, heard):
    return Agent(
        transport,
        mode=MODES[era],
        client_info=Implementation(name=name, version="1"),
        cache=None,
        message_handler=heard,
        validate_tool_results=False,
        read_timeout_seconds=60,
    )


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
            async with agent_on(transport(build_server(sessions, tools=tools)), era, name, heard) as client:
                yield client

    return connected


@define
class Site:
    """Servers on one database, which take requests in turn, and alice's key to them."""

    url: str
    apps: list
    key: ApiKey

    def http(self, key=None, **headers):
        return httpx2.AsyncClient(
            headers={"authorization": f"Bearer {key or self.key.key}"} | headers,
            timeout=60,
            trust_env=False,
            verify=False,  # There is no TLS here, and loading the certificates is slow.
        )

    @asynccontextmanager
    async def connect(self, era, *, name="cursor", key=None, scope="WEB", heard=None, **headers):
        url = f"{self.url}?scope={scope}" if scope else self.url
        async with (
            self.http(key, **headers) as http,
            agent_on(streamable_http_client(url, http_client=http), era, name, heard) as client,
        ):
            # Only the handshake era's connection carries the key.
            client.meta = {"context_key": client.greeting["context_key"]} if era == "discovery" else None
            yield client


@pytest.fixture
def serve(shared_url, acme, clock):
    @asynccontextmanager
    async def served(servers=1, **options):
        async with AsyncExitStack() as stack:
            engines = [stack.enter_context(open_engine(shared_url, clock)) for _ in range(servers)]
            apps = [HttpApp(engine, **options) for engine in engines]
            for app in apps:
                await stack.enter_async_context(app.lifespan())
            url = await stack.enter_async_context(listening(in_turn(*apps)))
            for app in apps:
                stack.callback(app.end_streams)
            yield Site(url, apps, acme.connect().api_key.create(member="alice"))

    return served
