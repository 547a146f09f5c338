"""What the command line asks of the workers."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Plan:
    workers: int
    allowed_hosts: list[str]
    tools: list[str]
    # No other server gets a share of its clients' requests.
    alone: bool
