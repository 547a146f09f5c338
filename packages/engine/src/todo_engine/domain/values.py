"""The vocabulary and the limits."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, get_args

from attrs import frozen

from todo_engine.domain.errors import TooLargeError

Status = Literal["backlog", "todo", "in_progress", "in_review", "done", "cancelled"]
Priority = Literal["critical", "high", "medium", "low"]
ItemType = Literal["epic", "story", "task", "bug"]
Level = Literal["work", "task"]
LinkType = Literal["blocks", "relates", "duplicates", "discovered_from"]
ReferenceKind = Literal["branch", "commit", "pull_request", "url"]
Role = Literal["admin", "member", "viewer"]
MemberKind = Literal["person", "agent", "team"]
ProjectStatus = Literal["active", "on_hold", "archived"]

STATUSES: tuple[Status, ...] = get_args(Status)
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
ROLES: tuple[Role, ...] = get_args(Role)
# The order in which stores compare and sort statuses.
STATUS_ORDER: tuple[Status, ...] = ("in_progress", "in_review", "todo", "backlog", "done", "cancelled")
FINISHED: frozenset[Status] = frozenset({"done", "cancelled"})
NOT_STARTED: frozenset[Status] = frozenset({"backlog", "todo"})

DEFAULT_PAGE = 25
LARGEST_PAGE = 100
EXACT_TOTAL = 1_000
DEEPEST_HIERARCHY = 20
LARGEST_IMPORT = 1_000_000
LARGEST_REQUEST = 8 * 1024 * 1024


@frozen
class Limit:
    """The largest size of a text, list or JSON object."""

    most: int
    unit: Literal["characters", "bytes", "entries"]

    def check(self, name: str, size: int) -> None:
        if size > self.most:
            raise TooLargeError(
                f"{name} has {size:,} {self.unit}; the limit is {self.most:,}.",
                f"Shorten {name}, or spread it over several items or comments.",
            )


class Filled:
    """Marks a text that must hold more than white space."""


METADATA_LIMIT = Limit(64 * 1024, "bytes")
LIST_LIMIT = Limit(1_000, "entries")

Title = Annotated[str, Filled, Limit(500, "characters")]
Name = Annotated[str, Filled, Limit(200, "characters")]
Line = Annotated[str, Filled, Limit(2_000, "characters")]
Markdown = Annotated[str, Limit(256 * 1024, "bytes")]
Body = Annotated[Markdown, Filled]
Metadata = Annotated[dict[str, Any], METADATA_LIMIT]


def several[T](value: T | Sequence[T]) -> tuple[T, ...]:
    """An argument that takes one value or several, as the tuple that validation made of it."""
    assert isinstance(value, tuple)
    return value


def most_urgent(*priorities: Priority) -> Priority:
    return min(priorities, key=PRIORITIES.index)


def grants(held: Role, needed: Role) -> bool:
    return ROLES.index(held) <= ROLES.index(needed)
