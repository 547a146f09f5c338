"""Work items as callers get them."""

from datetime import datetime
from typing import ClassVar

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
    SPARSE = ()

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


@frozen(slots=False, kw_only=True)
class ItemDetail(WorkItem):
    """An item with what surrounds it. Where a list is only a part, its count says so."""

    ready: bool
    blocked_by: tuple[Blocker, ...]
    blocked_by_count: int
    children: tuple[ItemRow, ...]
    child_count: int
    links: tuple[Link, ...]
    link_count: int
    comments: tuple[Comment, ...]
    comment_count: int


@frozen(slots=False, kw_only=True)
class Related:
    """An ancestor or prerequisite in a briefing."""

    id: str
    title: str
    status: Status
    references: tuple[Reference, ...]


@frozen(slots=False, kw_only=True)
class Briefing:
    ancestors: tuple[Related, ...]
    prerequisites: tuple[Related, ...]
    notes: tuple[Comment, ...]
    note_count: int


@frozen(slots=False, kw_only=True)
class NextTask:
    task: WorkItem | None
    briefing: Briefing | None
    # Why this task, or why there is none.
    reason: str


@frozen(slots=False, kw_only=True)
class Completion:
    task: WorkItem
    unblocked: tuple[ItemRow, ...]
    unblocked_count: int


@frozen(slots=False, kw_only=True)
class Deletion:
    id: str
    # The item and its descendants.
    deleted: int
