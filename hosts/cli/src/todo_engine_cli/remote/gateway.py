"""`Gateway` to a team's server."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from todo_engine import (
    Folder,
    InvalidError,
    NotFoundError,
    Settings,
    TodoEngineError,
    UnavailableError,
    find_operation,
)
from todo_engine_cli.remote.address import API_KEY, URL, Address
from todo_engine_cli.remote.routes import Routes, with_query
from todo_engine_cli.remote.transport import API, Transport

RECONNECT_SECONDS = 1


class RemoteGateway:
    def __init__(self, address: Address, settings: Settings) -> None:
        if settings.actor is not None:
            raise InvalidError(
                "--actor and TODO_ENGINE_ACTOR do not apply to a server, where the key says who you are.",
                f"Leave them out. To act as another member, set {API_KEY} to that member's key.",
            )
        self._transport, self._settings = Transport(address), settings

    def __call__(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, scope: str | None = None
    ) -> dict[str, Any]:
        operation, given = find_operation(name), dict(arguments or {})
        # A URL cannot carry every mistake, such as a missing id, so the engine reads them here as well.
        operation.fields.read(given, name)
        if name == "scope_set":
            # No session would remember it, so it only checks the scope, as it does locally.
            return self("scope_get", scope=given["scope_slug"])
        if "scope" in operation.fields.shapes and not given.get("scope"):
            given["scope"] = scope or self._default_scope
        return self._transport.json(*self._routes.request(operation, given))

    def follow(self, since: str | None, *, scope: str | None) -> Iterator[dict[str, Any]]:
        # This refuses a bad start at once. From here on, a server that is away is waited for.
        first = self("change_list", {"since": since, "limit": 1, "newest_first": since is None}, scope=scope)
        cursor = first["items"][0]["cursor"] - 1 if since is not None and first["items"] else first["cursor"]
        while True:
            path = with_query("/events", {"since": cursor, "scope": scope or self._default_scope})
            try:
                with self._transport.open("GET", path) as stream:
                    for change in _changes(stream):
                        cursor = change["cursor"]
                        yield change
            except UnavailableError:
                pass
            time.sleep(RECONNECT_SECONDS)

    @cached_property
    def _routes(self) -> Routes:
        return Routes(self._transport.json("GET", "/openapi.json"), API)

    @cached_property
    def _default_scope(self) -> str | None:
        """The variable's, or the pin's. With neither, the server takes the member's only project."""
        if self._settings.scope:
            return self._settings.scope
        pin = Folder.at(self._settings.project_root).pin()
        if pin is None or pin.project_id is None:
            return pin.scope if pin else None
        try:
            project = self("scope_get", scope=pin.project_id)
        except NotFoundError:
            raise NotFoundError(
                f"{pin.path} names the project {pin.scope!r}, which your key does not reach on this server.",
                f"Check {URL} and {API_KEY}. To use another project, run `todo-engine init --project KEY`, "
                "or name one in TODO_ENGINE_SCOPE.",
            ) from None
        # The id outlasts a new slug, so the enterprise's name in the file is not read.
        name = pin.scope.strip().rstrip("/").rpartition("/")[2]
        named = project if name == project["project"] else self("scope_get", scope=name)
        if named["project_id"] != pin.project_id:
            raise InvalidError(
                f"The scope and the project_id in {pin.path} name different projects.",
                "Run `todo-engine init --project KEY` to write both again.",
            )
        return str(named["slug"])


def _changes(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    is_problem = False
    # A last line with no end was cut off, and comes again after reconnecting.
    for line in (each for each in lines if each.endswith(b"\n")):
        field, _, value = line.partition(b":")
        if field == b"event":
            is_problem = value.strip() == b"problem"
        elif field == b"data":
            if is_problem:
                raise TodoEngineError.from_json(json.loads(value))
            yield json.loads(value)
