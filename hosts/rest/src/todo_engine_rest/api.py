"""The API under its prefix: finds a request's route, and runs it on the right threads."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from typing import Any

import msgspec

from todo_engine import CATALOG, TodoEngine
from todo_engine_rest import docs_page, openapi
from todo_engine_rest.arguments import decoded
from todo_engine_rest.calls import Call
from todo_engine_rest.events import Streams
from todo_engine_rest.exchange import Exchange, Reply
from todo_engine_rest.guards import Guards
from todo_engine_rest.routes import IN_PROJECT, Router, all_routes
from todo_engine_rest.transfers import Transfers

Endpoint = Callable[[Exchange, list[bytes]], Awaitable[None]]
# More threads for reads serve fewer a second, as they take turns at the interpreter.
READ_THREADS = 3


class Api:
    def __init__(self, engine: TodoEngine, guards: Guards, prefix: str) -> None:
        self._engine, self._guards, self._prefix = engine, guards, prefix
        self._reads = ThreadPoolExecutor(READ_THREADS, "todo-engine-rest-read")
        self._writes = engine.write_threads()
        self.streams = Streams()
        self._router: Router[tuple[str, Endpoint]] = Router()
        for route in all_routes():
            operate = partial(self._respond, partial(Call.operate, route=route), route.operation.writes)
            self._add(route.method, route.path, route.operation.name, operate)
        self._add("POST", "/initialize", "initialize", partial(self._respond, Call.initialize, False))
        self._add("POST", "/tools/{name}", "tool_call", self._tool)
        self._add("GET", "/resources", "resource_read", partial(self._respond, Call.resource, False))
        self._add("GET", "/openapi.json", "openapi", self._openapi)
        self._add("GET", "/docs", "docs", self._docs)
        transfers = Transfers(self._admit)
        self._router.add("POST", "/imports", ("import", transfers.upload))
        self._router.add("GET", "/export", ("export", transfers.download))
        for path in ("/events", f"{IN_PROJECT}/events"):
            self._router.add("GET", path, ("events", self._events))

    def _add(self, method: str, path: str, name: str, endpoint: Endpoint) -> None:
        for each in ("GET", "HEAD") if method == "GET" else (method,):
            self._router.add(each, path, (name, endpoint))

    @property
    def roots(self) -> list[str]:
        """The paths under which all routes lie."""
        return [f"{self._prefix}/{segment}" for segment in self._router.children]

    async def handle(self, exchange: Exchange) -> None:
        # Not yet decoded, so that an encoded slash stays within its name.
        raw: bytes = exchange.scope.get("raw_path") or exchange.scope["path"].encode()
        path = raw.partition(b"?")[0].partition(f"{self._prefix}/".encode())[2].removesuffix(b"/")
        (exchange.operation, endpoint), values = self._router.find(
            exchange.method, path.decode("latin-1").split("/")
        )
        await endpoint(exchange, [each.encode("latin-1") for each in values])

    async def ping(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._reads, self._engine.ping)

    def _admit(self, exchange: Exchange) -> Call:
        """The request's call, with its body still unread."""
        base = exchange.scope.get("root_path", "") + self._prefix
        return Call(self._engine, exchange, self._guards.admit(exchange, or_cookie=True), b"", (), base)

    async def _run[T](
        self, work: Callable[[Call], T], writes: bool, exchange: Exchange, values: list[bytes]
    ) -> T:
        call = self._admit(exchange)
        call.body, call.values = await exchange.body(), [*map(decoded, values)]
        if writes:
            return await self._writes.run(call.api_key, partial(work, call))
        return await asyncio.get_running_loop().run_in_executor(self._reads, work, call)

    async def _respond(
        self, work: Callable[[Call], Reply], writes: bool, exchange: Exchange, values: list[bytes]
    ) -> None:
        await exchange.reply(await self._run(work, writes, exchange, values))

    async def _tool(self, exchange: Exchange, values: list[bytes]) -> None:
        operation = CATALOG.get(decoded(values[0]))
        await self._respond(Call.tool, bool(operation and operation.writes), exchange, values)

    async def _events(self, exchange: Exchange, values: list[bytes]) -> None:
        await self.streams.serve(exchange, *await self._run(Call.follow, False, exchange, values))

    @cached_property
    def _document(self) -> dict[str, Any]:
        return openapi.document(self._prefix)

    @cached_property
    def _document_json(self) -> bytes:
        return msgspec.json.encode(self._document)

    @cached_property
    def _page(self) -> Reply:
        return docs_page.render(self._document, self._prefix)

    async def _openapi(self, exchange: Exchange, _: list[bytes]) -> None:
        await exchange.reply(Reply(self._document_json))

    async def _docs(self, exchange: Exchange, _: list[bytes]) -> None:
        await exchange.reply(self._page)
