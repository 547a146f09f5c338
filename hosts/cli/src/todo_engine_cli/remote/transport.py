"""HTTP to the server, with every failure as a `TodoEngineError`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from io import IOBase
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from todo_engine import LARGEST_REQUEST, InvalidError, TodoEngineError, UnavailableError, __version__
from todo_engine_cli.remote.address import URL, Address

API = "/api/v1"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Longer than the server waits for a lock, or stays silent on an event stream.
PATIENCE_SECONDS = 120
# The answer to an upload comes only when all of it has been imported.
UPLOAD_PATIENCE_SECONDS = 1_800


class Transport:
    def __init__(self, address: Address) -> None:
        self.url, self._key = address.url, address.key
        parts = urlsplit(self.url)
        # It has no handler for redirects, so the key goes nowhere else.
        self._opener = OpenerDirector()
        self._opener.add_handler(HTTPHandler())
        if parts.scheme == "https":
            self._opener.add_handler(HTTPSHandler())
        if parts.hostname not in LOOPBACK:
            self._opener.add_handler(ProxyHandler())

    def json(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> dict[str, Any]:
        with self.open(method, path, body, headers) as response:
            content = response.read()
        with suppress(ValueError):
            if isinstance(result := json.loads(content), dict):
                return result
        raise self.foreign(response)

    @contextmanager
    def open(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Iterator[HTTPResponse]:
        request = Request(f"{self.url}{API}{path}", method=method, headers=dict(headers or {}))
        request.add_header("Authorization", f"Bearer {self._key}")
        request.add_header("User-Agent", f"todo-engine/{__version__}")
        patience = PATIENCE_SECONDS
        if isinstance(body, IOBase):
            request.data, patience = body, UPLOAD_PATIENCE_SECONDS
            request.add_header("Content-Type", "application/octet-stream")
        elif body is not None:
            request.data = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
            request.add_header("Content-Type", "application/json")
        try:
            with self._opener.open(request, timeout=patience) as response:
                if response.status >= 300:
                    raise self._refusal(response)
                yield response
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise UnavailableError(
                self._without_key(f"The server at {self.url} did not answer: {cause}."),
                f"Check {URL}, and that the server runs. A write may still have taken effect.",
            ) from None

    def _refusal(self, response: HTTPResponse) -> TodoEngineError:
        if response.status < 400:
            target = response.getheader("Location", "another address")
            return InvalidError(
                self._without_key(f"The server at {self.url} redirects to {target}, which was not followed."),
                f"If you trust that server, set {URL} to it.",
            )
        with suppress(ValueError, KeyError, TypeError):
            problem = json.loads(response.read(LARGEST_REQUEST))
            fields = {name: self._without_key(str(problem[name])) for name in ("code", "message", "hint")}
            return TodoEngineError.from_json(fields)
        return self.foreign(response)

    def foreign(self, response: HTTPResponse) -> TodoEngineError:
        kind = UnavailableError if response.status >= 500 else InvalidError
        return kind(
            f"The answer from {self.url}, with status {response.status}, is not todo-engine's.",
            f"Check {URL}, and any proxy in front of the server.",
        )

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "(the key)")
