"""The one way in which commands run an operation: a name and JSON in, JSON out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

import todo_engine
from todo_engine import TodoEngine, as_json


class Gateway(Protocol):
    def __call__(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, scope: str | None = None
    ) -> dict[str, Any]:
        """Run an operation in a new session. A refusal is a `TodoEngineError`."""


def open_engine(**settings: str | None) -> TodoEngine:
    """The engine, with `settings` in place of the environment's. This is what imports SQLAlchemy."""
    return todo_engine.EngineContainer(config=settings).engine()


@contextmanager
def open_gateway(actor: str | None, **settings: str | None) -> Iterator[Gateway]:
    with open_engine(**settings) as engine:

        def run(
            name: str, arguments: Mapping[str, Any] | None = None, *, scope: str | None = None
        ) -> dict[str, Any]:
            result: dict[str, Any] = as_json(engine.connect(scope=scope, actor=actor).call(name, arguments))
            return result

        yield run
