"""How a module says that a function answers a URL.

The function takes a `Visit` and the path's parameters, runs on a worker thread, and returns a `Reply`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from todo_engine_web.visit import Reply

Answer = Callable[..., Reply]


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    # In Litestar's form, such as /items/{id:str}.
    paths: tuple[str, ...]
    answer: Answer
    # It needs no sign-in.
    public: bool


def page(*paths: str, public: bool = False) -> Callable[[Answer], Route]:
    """A GET, which changes nothing."""
    return lambda answer: Route("GET", paths, answer, public)


def action(*paths: str, public: bool = False) -> Callable[[Answer], Route]:
    """A form's POST. The form holds `{{ ui.csrf() }}`, which is checked before the function runs."""
    return lambda answer: Route("POST", paths, answer, public)
