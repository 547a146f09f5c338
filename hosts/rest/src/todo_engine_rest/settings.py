"""What the owner of a server can set."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from todo_engine import InvalidError


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    # Beside localhost and IP addresses. `*.example.com` stands for the subdomains, and `*` for any name.
    allowed_hosts: Sequence[str] = ()
    # For each API key, in each process. 0 is no limit.
    rate_limit_per_minute: int = 60_000
    # Without one, there is no /metrics.
    metrics_token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if isinstance(self.allowed_hosts, str) or any("/" in each for each in self.allowed_hosts):
            raise InvalidError(
                "The allowed hosts must be a list of names.", "Give names such as todo.example.com, not URLs."
            )
        if self.rate_limit_per_minute < 0:
            raise InvalidError("The rate limit is negative.", "Give requests a minute, or 0 for no limit.")

    @classmethod
    def from_environment(cls) -> Self:
        """Read TODO_ENGINE_ALLOWED_HOSTS, TODO_ENGINE_RATE_LIMIT and TODO_ENGINE_METRICS_TOKEN."""
        rate = os.environ.get("TODO_ENGINE_RATE_LIMIT", "").strip()
        if rate and not rate.isdecimal():
            raise InvalidError(
                f"TODO_ENGINE_RATE_LIMIT is {rate!r}.",
                "Give a number of requests a minute, or 0 for no limit.",
            )
        return cls(
            allowed_hosts=tuple(os.environ.get("TODO_ENGINE_ALLOWED_HOSTS", "").replace(",", " ").split()),
            rate_limit_per_minute=int(rate) if rate else cls.rate_limit_per_minute,
            metrics_token=os.environ.get("TODO_ENGINE_METRICS_TOKEN") or None,
        )
