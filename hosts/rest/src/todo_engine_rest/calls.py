"""The requests that call the engine. It blocks, so all of this runs on worker threads."""

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import msgspec

from todo_engine import (
    CATALOG,
    RESOURCES,
    Change,
    InvalidError,
    Operation,
    Todo,
    TodoEngine,
    TodoEngineError,
    UnauthorizedError,
    UnavailableError,
    as_json,
    find_operation,
)
from todo_engine_rest.arguments import only, put, put_project, read_arguments, read_object, read_query
from todo_engine_rest.cookies import CSRF_HEADER, check_csrf
from todo_engine_rest.etags import ITEMS, conditional, tag_of
from todo_engine_rest.exchange import CORRELATION_ID, Exchange, Reply
from todo_engine_rest.routes import Route, collection

CAPABILITIES = {"tools": {}, "resources": {}, "events": {"resumable": True}}
INSTRUCTIONS = (
    "Send context_key as the X-Context-Key header, with the same API key, to POST /tools/{name} and "
    "GET /resources?uri=. The session remembers the scope that scope_set gives it."
)


class Client(msgspec.Struct):
    name: str
    version: str | None = None


class Greeting(msgspec.Struct, forbid_unknown_fields=True):
    client: Client
    scope_slug: str | None = None


@dataclass(slots=True)
class Call:
    engine: TodoEngine
    exchange: Exchange
    api_key: str
    body: bytes
    # The values of the path's parameters.
    values: Sequence[str]
    # The API's own path, as the client sees it.
    base: str

    def operate(self, route: Route) -> Reply:
        operation, from_path = route.operation, dict(zip(route.parameters.values(), self.values, strict=True))
        with self.session(required=route.needs_session) as todo:
            arguments = read_arguments(self.exchange, operation, read_object(self.body), from_path)
            result = todo.call(operation.name, arguments)
        reply = self._reply(result, route.status)
        if route.locates:
            reply.headers["location"] = (
                f"{self.base}{collection(operation.group)}/{_address(operation, result)}"
            )
        return reply

    def tool(self) -> Reply:
        with self.session() as todo:
            given = read_object(self.body)
            sent = given.pop("context_key", None)
            if todo.context_key and sent is not None:
                put({"context_key": todo.context_key}, "context_key", sent, "X-Context-Key")
        with self.session(required=True, context_key=sent) as todo:
            operation = find_operation(self.values[0])
            self.exchange.operation = operation.name
            return self._reply(todo.call(operation.name, read_arguments(self.exchange, operation, given, {})))

    def resource(self) -> Reply:
        with self.session(required=True) as todo:
            query = only(read_query(self.exchange), ["uri"], "The query")
            if "uri" not in query:
                raise InvalidError("The query needs uri.", "Add one such as ?uri=project://current/tasks.")
            return self._reply(todo.read(query["uri"]))

    def initialize(self) -> Reply:
        # A client whose session has expired may still be sending its key.
        self.exchange.headers.pop("x-context-key", None)
        with self.session():
            only(read_query(self.exchange), [], "The query")
            try:
                greeting = msgspec.convert(read_object(self.body), Greeting)
            except msgspec.ValidationError as error:
                raise InvalidError(
                    f"The handshake is not valid: {str(error)[:200]}.",
                    'Send {"client": {"name": "cursor", "version": "1.0"}}, and scope_slug if you like.',
                ) from None
        todo = self.engine.handshake(
            greeting.client.name, scope=greeting.scope_slug, api_key=self.exchange.bearer
        )
        offer = {
            "context_key": todo.context_key,
            "scope": todo.scope.get(),
            "capabilities": CAPABILITIES,
            "tools": [name for name, operation in CATALOG.items() if not operation.direct_only],
            "resources": [resource.uri for resource in RESOURCES],
            "instructions": INSTRUCTIONS,
        }
        return self._reply(offer)

    def follow(self) -> tuple[AsyncGenerator[Change], int | None]:
        """The changes, and the cursor that they start after where the client named no start."""
        with self.session() as todo:
            query = only(read_query(self.exchange), ["since", "scope"], "The query")
            for key in self.values:
                put_project(query, key)
            if "scope" in query:
                if todo.context_key:
                    raise InvalidError(
                        "A stream with X-Context-Key follows its session's scope.",
                        "Leave out the header, or the scope in the URL.",
                    )
                todo.scope.set(scope_slug=query["scope"])
            # A browser that reconnects sends the header to the URL that it began with.
            since = self.exchange.headers.get("last-event-id") or query.get("since")
            now = None if since else todo.change.list(limit=1, newest_first=True).cursor
            return todo.change.follow_async(since=since or now), now

    @contextmanager
    def session(self, *, required: bool = False, context_key: str | None = None) -> Iterator[Todo]:
        headers = self.exchange.headers
        if token := self.exchange.sign_in_token:
            todo = self.engine.browser.signed_in(token)
            if self.exchange.method not in ("GET", "HEAD"):
                check_csrf(self.engine, token, headers.get(CSRF_HEADER))
        else:
            todo = self.engine.authenticate(self.api_key, context_key or headers.get("x-context-key"))
        try:
            if required and todo.context_key is None:
                todo.verify()
                raise UnauthorizedError(
                    "The request has no context key.", "POST /initialize gives one. Send it as X-Context-Key."
                )
            if (given := headers.get("x-correlation-id")) and not CORRELATION_ID.fullmatch(given):
                raise InvalidError(
                    "X-Correlation-Id is not valid.", "Send up to 200 printable ASCII characters."
                )
            yield todo
        except UnauthorizedError, UnavailableError:
            raise
        except TodoEngineError:
            # The engine reads arguments before it checks keys, but a caller with a bad key is told only that.
            todo.verify()
            raise

    def _reply(self, result: Any, status: int = 200) -> Reply:
        reply = Reply(msgspec.json.encode(as_json(result)), status)
        is_read = self.exchange.method in ("GET", "HEAD")
        if is_read or isinstance(result, ITEMS):
            reply.headers["etag"] = tag_of(result, reply.body)
        if is_read:
            return conditional(reply, self.exchange.headers)
        # It may hold a new key.
        reply.headers["cache-control"] = "no-store"
        return reply


def _address(operation: Operation, created: Any) -> str:
    """An item's id, a project's key, or a UUID: none needs encoding."""
    return str(created.key if operation.group == "project" else created.id)
