"""Work items as they are stored, with their links, comments and counts."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any, ClassVar

from attrs import field, fields_dict, frozen

from todo_engine.domain.projects import KEY_PATTERN
from todo_engine.domain.query import AllOf, Compare, Condition, equal
from todo_engine.domain.records import Entity, Record
from todo_engine.domain.similarity import likeness_tags
from todo_engine.domain.values import FINISHED, ItemType, Level, LinkType, Priority, ReferenceKind, Status
from todo_engine.domain.words import Searchable, citation_tag, field_tag, label_tag, metadata_tag, title_tag

FORMER_ID_SPACE = "work_item.former_id"
SOURCE_ID_SPACE = "work_item.source_id"
LIVE = equal("deleted_at", None)
UNFINISHED = Compare("status", "<", "done")

_ITEM_ID = re.compile(rf"#?({KEY_PATTERN})-0*([0-9]{{1,15}})")


@frozen
class Criterion:
    text: str
    checked: bool = False


@frozen
class Reference:
    kind: ReferenceKind
    value: str


@frozen(slots=False, kw_only=True)
class ItemContent:
    """The fields that are shown just as they are stored."""

    level: Level = "task"
    stage: str | None = None
    description: str = ""
    labels: tuple[str, ...] = ()
    acceptance_criteria: tuple[Criterion, ...] = ()
    points: float | None = None
    estimate_hours: float | None = None
    start_date: date | None = None
    due_date: date | None = None
    defer_until: date | None = None
    references: tuple[Reference, ...] = ()
    metadata: dict[str, Any] = field(factory=dict)
    # For an imported item, the format and its id there, such as jira:TES-25.
    source: str | None = None
    version: int = 1
    started_at: datetime | None = None
    finished_at: datetime | None = None


@frozen(slots=False, kw_only=True)
class DerivedState:
    """What follows from an item's place in the graph. Only `workflow.propagation` writes it."""

    # The pks from the root down to the item itself, each followed by a slash.
    path: str = ""
    child_count: int = 0
    open_children: int = 0
    done_children: int = 0
    links_in: int = 0
    links_out: int = 0
    open_prerequisites: int = 0
    # Unfinished items that wait directly on this one.
    waiters: int = 0
    # An ancestor is in the backlog or cancelled.
    parked: bool = False
    # The latest `defer_until` of the item and its ancestors.
    wakes_on: date | None = None
    # The urgency of what waits on the item itself; then of what waits on it or an ancestor;
    # then that or its own priority, whichever is more urgent.
    demand: Priority = "low"
    pull: Priority = "low"
    urgency: Priority = "medium"
    workable: bool = False


@frozen(slots=False, kw_only=True)
class ItemBrief(Record):
    """The columns that name an item and fill a row of a list."""

    KIND = "work_item"
    REFERS: ClassVar[Mapping[str, str]] = {
        "project": "project",
        "parent": "work_item",
        "assignee": "member",
        "creator": "member",
        "holder": "member",
        "holder_for": "member",
        "sprint": "sprint",
        "milestone": "milestone",
        "release": "release",
        "documents": "document",
    }

    pk: int
    project: int
    key: str
    title: str
    type: ItemType = "task"
    status: Status = "todo"
    priority: Priority = "medium"
    assignee: int | None = None
    order: float
    blocked: bool = False
    deleted_at: datetime | None = None

    @property
    def label(self) -> str:
        return self.key


@frozen(slots=False, kw_only=True)
class Item(DerivedState, ItemContent, ItemBrief, Entity):
    UNJOURNALLED = (
        Entity.UNJOURNALLED
        | set(fields_dict(DerivedState))
        | {"number", "version", "due_rank", "comment_count", "deleted_with"}
        | {"claim_session", "claimed_at", "lease_until", "last_note"}
    )
    SEARCHED = frozenset(
        {
            "title",
            "description",
            "labels",
            "acceptance_criteria",
            "metadata",
            "documents",
            "project",
            "deleted_at",
            "level",
            "type",
        }
    )

    number: int
    parent: int | None = None
    creator: int | None = None
    sprint: int | None = None
    milestone: int | None = None
    release: int | None = None
    documents: tuple[int, ...] = ()
    # The due date, or the last of all days, so that items without one sort last.
    due_rank: date = date.max
    comment_count: int = 0
    # The comment that it was finished with, or else its latest.
    last_note: int | None = None
    holder: int | None = None
    holder_for: int | None = None
    claim_session: str | None = None
    claimed_at: datetime | None = None
    lease_until: datetime | None = None
    # The item whose deletion took this one along, and whose restoring brings it back.
    deleted_with: int | None = None

    @property
    def live(self) -> bool:
        return self.deleted_at is None

    @property
    def open(self) -> bool:
        return self.deleted_at is None and self.status not in FINISHED

    @property
    def ancestors(self) -> list[int]:
        """From the root down."""
        return [int(pk) for pk in self.path.split("/")[:-2]]

    @property
    def depth(self) -> int:
        return self.path.count("/")

    def searchable(self) -> Searchable:
        tags = [
            field_tag("level", self.level),
            field_tag("type", self.type),
            *map(label_tag, self.labels),
            *map(citation_tag, self.documents),
        ]
        tags += [metadata_tag(key, value) for key, value in self.metadata.items()]
        tags += likeness_tags(self.title, self.project)
        # Its id in another tracker finds it as surely as its whole title does.
        tags += [title_tag(source_id)] if (source_id := _source_id(self)) else []
        return Searchable(self.KIND, self.project, self.live, self.title, searched_body(self), tuple(tags))


@frozen(slots=False, kw_only=True)
class ItemText(ItemBrief):
    """The columns that a search shows."""

    description: str
    labels: tuple[str, ...]
    acceptance_criteria: tuple[Criterion, ...]
    source: str | None


def searched_body(item: Item | ItemText) -> str:
    criteria = (criterion.text for criterion in item.acceptance_criteria)
    return "\n".join(filter(None, (item.description, *criteria, *item.labels, _source_id(item))))


def _source_id(item: Item | ItemText) -> str:
    return (item.source or "").partition(":")[2]


@frozen(slots=False, kw_only=True)
class LinkRecord(Record):
    """With the type `blocks`, the source is the prerequisite and the target waits on it."""

    KIND = "link"
    REFERS: ClassVar[Mapping[str, str]] = {"source": "work_item", "target": "work_item"}

    source: int
    type: LinkType
    target: int


@frozen(slots=False, kw_only=True)
class CommentRecord(Entity):
    KIND = "comment"
    REFERS: ClassVar[Mapping[str, str]] = {"item": "work_item", "author": "member", "acting_for": "member"}
    SEARCHED = frozenset({"body", "project", "deleted_at", "withdrawn"})

    item: int
    author: int
    acting_for: int | None = None
    body: str
    # Taken back by an undo.
    withdrawn: bool = False
    # Copies of the item's, by which a search leaves out what is hidden or deleted.
    project: int
    deleted_at: datetime | None = None

    def searchable(self) -> Searchable:
        return Searchable(
            self.KIND, self.project, self.deleted_at is None and not self.withdrawn, "", self.body
        )


def default_level(item_type: ItemType) -> Level:
    return "work" if item_type in ("epic", "story") else "task"


def split_item_id(text: str) -> tuple[str, int] | None:
    """The project key and number in an id such as `web-42`."""
    match = _ITEM_ID.fullmatch(text.strip().upper())
    return (match[1], int(match[2])) if match else None


def subtree(item: Item) -> Condition:
    """The item and everything below it."""
    # "0" is the character after "/", so the range holds just the paths that start with this one.
    return AllOf((Compare("path", ">=", item.path), Compare("path", "<", item.path[:-1] + "0")))
