"""Work items as callers get them."""

from datetime import datetime
from typing import Any, ClassVar

from attrs import frozen

from todo_engine.domain.items import ItemContent, Reference
from todo_engine.domain.values import ItemType, LinkType, Priority, Status


@frozen(slots=False, kw_only=True)
class ItemRow:
    """An item in a list."""

    # Left out of the JSON when empty, as every row costs an agent context.
    SPARSE: ClassVar[tuple[str, ...]] = ("assignee", "blocked")

    id: str
    title: str
    type: ItemType
    status: Status
    priority: Priority
    assignee: str | None = None
    blocked: bool = False


@frozen(slots=False, kw_only=True)
class Claim:
    holder: str
    acting_for: str | None
    since: datetime
    # None where the claim does not lapse.
    expires_at: datetime | None
    lapsed: bool


@frozen(slots=False, kw_only=True)
class WorkItem(ItemContent, ItemRow):
    SPARSE: ClassVar[tuple[str, ...]] = ()

    uuid: str
    project: str
    parent: str | None
    order: float
    depends_on: tuple[str, ...]
    sprint: str | None
    milestone: str | None
    release: str | None
    documents: tuple[str, ...]
    claim: Claim | None
    creator: str | None
    created_at: datetime
    updated_at: datetime


@frozen(slots=False, kw_only=True)
class Blocker:
    """An unfinished prerequisite. One that the caller may not see has no id and no status."""

    SPARSE: ClassVar[tuple[str, ...]] = ("through", "hidden")

    id: str | None
    title: str
    status: Status | None
    # The ancestor that has this prerequisite, where it is not the item's own.
    through: str | None = None
    hidden: bool = False


@frozen(slots=False, kw_only=True)
class Link:
    """Reads as a sentence: `id` blocks `target`."""

    id: str
    type: LinkType
    target: str


@frozen(slots=False, kw_only=True)
class Comment:
    id: str
    item: str
    author: str
    acting_for: str | None
    body: str
    created_at: datetime


@frozen(kw_only=True)
class ChainLink:
    """An item that another waits on, as a prerequisite or as an unfinished child of one."""

    id: str
    title: str
    status: Status
    holds_up: str
    ready: bool


@frozen(slots=False, kw_only=True)
class ItemDetail(WorkItem):
    """An item with what surrounds it. Where a list is only a part, its count says so."""

    SPARSE = ("blocker_chain", "blocker_chain_is_cut", "start_with")

    ready: bool
    blocked_by: tuple[Blocker, ...]
    blocked_by_count: int
    # For a blocked item: its nearest 20 blockers at any remove, and the ids at the bottom.
    blocker_chain: tuple[ChainLink, ...] = ()
    blocker_chain_is_cut: bool = False
    start_with: tuple[str, ...] = ()
    children: tuple[ItemRow, ...]
    child_count: int
    links: tuple[Link, ...]
    link_count: int
    comments: tuple[Comment, ...]
    comment_count: int


@frozen(slots=False, kw_only=True)
class CreatedItem(WorkItem):
    SPARSE = ("similar",)

    # Open items in the project whose titles nearly match this one's.
    similar: tuple[ItemRow, ...] = ()


@frozen(kw_only=True)
class Goal:
    """An ancestor, with its description."""

    id: str
    title: str
    goal: str


@frozen(kw_only=True)
class Prerequisite:
    id: str
    title: str
    status: Status
    # The note that it was finished with, or else its latest.
    note: str
    references: tuple[Reference, ...]


@frozen(kw_only=True)
class Note:
    author: str
    at: datetime
    body: str


@frozen(kw_only=True)
class Attempt:
    """An earlier claim. It lapsed, was released or taken_over, or ended in the status that it names."""

    by: str
    at: datetime
    outcome: str


@frozen(kw_only=True)
class Guidance:
    """A standard, or a document that the task or an ancestor cites."""

    id: str
    title: str
    kind: str
    body: str


@frozen(kw_only=True)
class Omission:
    what: str
    call: str
    arguments: dict[str, Any]


@frozen(kw_only=True)
class Briefing:
    """A text that was cut to fit the budget ends in […], and is named in `omitted`."""

    ancestors: tuple[Goal, ...]
    prerequisites: tuple[Prerequisite, ...]
    notes: tuple[Note, ...]
    attempts: tuple[Attempt, ...]
    documents: tuple[Guidance, ...]
    omitted: tuple[Omission, ...]


@frozen(kw_only=True)
class NextTask:
    SPARSE: ClassVar[tuple[str, ...]] = ("still_in_progress",)

    task: WorkItem | None
    briefing: Briefing | None
    # Why this task, or why there is none.
    reason: str
    # Up to five other tasks that are claimed under the caller's name.
    still_in_progress: tuple[ItemRow, ...] = ()


@frozen(kw_only=True)
class Completion:
    SPARSE: ClassVar[tuple[str, ...]] = ("next",)

    task: WorkItem
    unblocked: tuple[ItemRow, ...]
    unblocked_count: int
    next: NextTask | None = None


@frozen(kw_only=True)
class Updated:
    items: tuple[ItemRow, ...]
    total: int
    # Give it to change_undo to take them all back.
    correlation_id: str


@frozen(slots=False, kw_only=True)
class Deletion:
    id: str
    # The item and its descendants.
    deleted: int
