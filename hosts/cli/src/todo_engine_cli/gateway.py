"""The one way in which commands run an operation: a name and JSON in, JSON out."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import todo_engine
from todo_engine import InvalidError, Settings, TodoEngine, as_json
from todo_engine_cli.remote.address import URL, Address, configured_address
lazy from todo_engine_cli.remote.gateway import RemoteGateway


class Gateway(Protocol):
    def __call__(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, scope: str | None = None
    ) -> dict[str, Any]:
        """Run an operation. No scope lasts from one to the next. A refusal is a `TodoEngineError`."""

    def follow(self, since: str | None, *, scope: str | None) -> Iterator[dict[str, Any]]:
        """Each change in the scope, as it happens."""


@dataclass(frozen=True)
class LocalGateway:
    engine: TodoEngine
    actor: str | None

    def __call__(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, scope: str | None = None
    ) -> dict[str, Any]:
        result: dict[str, Any] = as_json(
            self.engine.connect(scope=scope, actor=self.actor).call(name, arguments)
        )
        return result

    def follow(self, since: str | None, *, scope: str | None) -> Iterator[dict[str, Any]]:
        return map(as_json, self.engine.connect(scope=scope, actor=self.actor).change.follow(since=since))


def open_engine(**settings: str | None) -> TodoEngine:
    """The engine, with `settings` in place of the environment's. This is what imports SQLAlchemy."""
    if os.environ.get(URL):
        raise InvalidError(
            f"This command opens a database itself, but {URL} says that your work is on a server.",
            f"To use a database, unset {URL}. `todo-engine init --ide NAME` connects an IDE to the server.",
        )
    return todo_engine.EngineContainer(config=settings).engine()


def open_gateway(actor: str | None) -> AbstractContextManager[Gateway]:
    """To the server that the environment names, or else to the database."""
    return gateway_to(configured_address(), actor)


@contextmanager
def gateway_to(address: Address | None, actor: str | None, **settings: str | None) -> Iterator[Gateway]:
    if address:
        yield RemoteGateway(address, Settings.load(settings | {"actor": actor}))
    else:
        with open_engine(**settings) as engine:
            yield LocalGateway(engine, actor)
