"""One line of progress on standard error, where that is a terminal."""

import os
import sys
from collections.abc import Callable
from typing import Self

from todo_engine_cli.terminal import help_width

CELLS = 30


class ProgressBar:
    def __init__(self) -> None:
        self._is_shown = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.say("")

    def say(self, text: str) -> None:
        if self._is_shown:
            print(f"\r{text[: help_width()]}\x1b[K", end="", file=sys.stderr, flush=True)

    def counting(self, label: str, *, then: str) -> Callable[[int, int], None]:
        """A function that takes how much is done, and of how much. `then` names what follows the count."""
        drawn = -1

        def advance(done: int, total: int) -> None:
            nonlocal drawn
            if (percent := 100 * done // max(total, 1)) != drawn:
                drawn, bar = percent, "#" * (CELLS * percent // 100)
                self.say(f"{label if done < total else then:10}[{bar:{CELLS}}] {percent}%")

        return advance
