"""One request and its response, over ASGI."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from uuid import uuid4

import msgspec

from todo_engine import LARGEST_REQUEST, InvalidError, TodoEngineError, TooLargeError, UnauthorizedError
from todo_engine_rest.cookies import token_in

Message = MutableMapping[str, Any]
# Starlette and Litestar each have their own types for an app's three arguments.
ASGIApp = Callable[[Any, Any, Any], Awaitable[None]]

JSON, PROBLEM_JSON = "application/json", "application/problem+json"
CORRELATION_ID = re.compile(r"[!-~]([ -~]{0,198}[!-~])?")
_KEY = re.compile(r"(te[kc]_)[\w-]{20,}")
_ADVICE = {401: {"www-authenticate": 'Bearer realm="todo-engine"'}, 503: {"retry-after": "1"}}


def without_keys(text: str) -> str:
    """A key that was sent in the wrong place would otherwise be quoted."""
    return _KEY.sub(r"\1...", text)


@dataclass(slots=True)
class Reply:
    body: bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    media_type: str = JSON


def problem(error: TodoEngineError, status: int | None = None, headers: Mapping[str, str] = {}) -> Reply:
    """An RFC 9457 problem, which also has the fields that an error has on every interface."""
    status = status or error.http_status
    fields = {name: without_keys(text) for name, text in error.as_json().items()}
    standard = {"title": HTTPStatus(status).phrase, "status": status, "detail": fields["message"]}
    body = msgspec.json.encode({"type": "about:blank", **standard, **fields})
    return Reply(body, status, {**_ADVICE.get(status, {}), **headers}, PROBLEM_JSON)


class RefusalError(Exception):
    """An error that needs a status or headers of its own."""

    def __init__(self, error: TodoEngineError, status: int | None = None, **headers: str) -> None:
        self.reply = problem(error, status, {name.replace("_", "-"): text for name, text in headers.items()})


class Exchange:
    __slots__ = ("_send", "correlation_id", "headers", "method", "operation", "receive", "scope", "status")

    def __init__(
        self,
        scope: Message,
        receive: Callable[[], Awaitable[Message]],
        send: Callable[[Message], Awaitable[None]],
    ) -> None:
        self.scope, self.receive, self._send = scope, receive, send
        self.method: str = scope["method"]
        self.headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
            self.headers[name] = f"{self.headers[name]}, {value}" if name in self.headers else value
        self.correlation_id = ""
        self.correlate(self.headers.get("x-correlation-id"))
        self.correlation_id = self.correlation_id or str(uuid4())
        # What the log and the metrics call it. It is never text that the client chose.
        self.operation = "other"
        self.status: int | None = None

    def correlate(self, given: object) -> None:
        """Take this as the correlation id, if a header can carry it."""
        if isinstance(given, str) and CORRELATION_ID.fullmatch(given):
            self.correlation_id = given

    @property
    def sign_in_token(self) -> str | None:
        """A browser's cookie, which counts only where there is no API key."""
        return None if "authorization" in self.headers else token_in(self.headers)

    @property
    def bearer(self) -> str:
        scheme, _, key = self.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not key.strip():
            raise UnauthorizedError(
                "The request has no API key.",
                "Send `Authorization: Bearer KEY`. An admin makes a key with `todo-engine api-key create`.",
            )
        return key.strip()

    async def body(self, limit: int = LARGEST_REQUEST) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(limit)])

    async def chunks(self, limit: int) -> AsyncIterator[bytes]:
        declared, size = self.headers.get("content-length", ""), 0
        too_large = declared.isdecimal() and float(declared) > limit
        while not too_large:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise InvalidError("The request ended before its body did.", "Send it again.")
            size += len(chunk := message.get("body", b""))
            if not (too_large := size > limit):
                yield chunk
                if not message.get("more_body"):
                    return
        raise TooLargeError(
            f"The request is over the limit of {limit:,} bytes.", "Split it into several calls."
        )

    async def client_leaves(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            message["headers"] = [
                *(each for each in message.get("headers", ()) if each[0] != b"x-correlation-id"),
                (b"x-correlation-id", self.correlation_id.encode()),
            ]
        await self._send(message)

    async def start(self, status: int, headers: Mapping[str, str]) -> None:
        # An answer depends on the caller's keys, so no shared cache may keep it.
        fields = {"cache-control": "private, no-cache", "x-content-type-options": "nosniff", **headers}
        encoded = [(name.encode(), value.encode()) for name, value in fields.items()]
        await self.send({"type": "http.response.start", "status": status, "headers": encoded})

    async def write(self, data: bytes, *, more: bool = True) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": more})

    async def reply(self, reply: Reply) -> None:
        content = {"content-type": reply.media_type, "content-length": str(len(reply.body))}
        await self.start(reply.status, reply.headers | content if reply.body else reply.headers)
        await self.write(b"" if self.method == "HEAD" else reply.body, more=False)
