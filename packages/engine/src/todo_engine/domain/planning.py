"""The plain entities: sprints, milestones, releases and documents."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import ClassVar, Literal, get_args

from attrs import fields_dict, frozen

from todo_engine.domain.records import Entity, digest
from todo_engine.domain.words import Searchable

SprintStatus = Literal["in_progress", "planned", "completed"]
MilestoneStatus = Literal["in_progress", "planned", "completed", "cancelled"]
ReleaseStatus = Literal["in_progress", "planned", "released", "cancelled"]
DocumentKind = Literal["requirement", "standard", "decision", "note"]
# The order in which stores sort them: what is under way, what is to come, then what is over.
PLAN_STATUS_ORDER = (*get_args(SprintStatus), "released", "cancelled")
CURRENT = "current"


@frozen(slots=False, kw_only=True)
class PlainRecord(Entity):
    """An entity that has a name in its project, and that items point to through `ITEM_FIELD`."""

    REFERS: ClassVar[Mapping[str, str]] = {"project": "project"}
    UNJOURNALLED = Entity.UNJOURNALLED | {"name_key"}
    ITEM_FIELD: ClassVar[str]
    NAME_FIELD: ClassVar[str] = "name"
    # Lists run in this order.
    ORDER: ClassVar[tuple[str, ...]] = ("status", "pk")

    # Only a document can belong to the enterprise and to no project.
    project: int | None
    name_key: str = ""
    deleted_at: datetime | None = None

    @property
    def label(self) -> str:
        name: str = getattr(self, self.NAME_FIELD)
        return name

    @property
    def revision(self) -> str:
        """A digest of its words and days, so that an import or an undo changes it as any edit does."""
        own = sorted(fields_dict(type(self)).keys() - fields_dict(PlainRecord).keys())
        return digest({name: value for name in own if type(value := getattr(self, name)) in (str, date)})


@frozen(slots=False, kw_only=True)
class Progress:
    """Of the items in a sprint, milestone or release. Cancelled ones do not count towards `percent`."""

    total: int
    done: int
    in_progress: int
    in_review: int
    cancelled: int
    blocked: int
    points: float
    points_done: float
    percent: int


@frozen(slots=False, kw_only=True)
class Remaining:
    """What was unfinished at the end of a day."""

    day: date
    items: int
    points: float


@frozen(slots=False, kw_only=True)
class _Shown:
    id: str
    project: str | None


@frozen(slots=False, kw_only=True)
class _Whole:
    # For `expected_revision`. It is not called a version, as a release has one of its own.
    revision: str


@frozen(slots=False, kw_only=True)
class SprintFields:
    name: str
    goal: str = ""
    status: SprintStatus = "planned"
    start_date: date | None = None
    end_date: date | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    # The unfinished items that closing it moved on. Of its progress, only `percent` counts them.
    carried_over: int = 0
    carried_points: float = 0


@frozen(slots=False, kw_only=True)
class SprintRecord(SprintFields, PlainRecord):
    KIND = ITEM_FIELD = "sprint"


@frozen(slots=False, kw_only=True)
class SprintRow(SprintFields, _Shown):
    progress: Progress


@frozen(slots=False, kw_only=True)
class Sprint(_Whole, SprintRow):
    days_left: int | None
    burndown: tuple[Remaining, ...]


@frozen(slots=False, kw_only=True)
class MilestoneFields:
    name: str
    status: MilestoneStatus = "planned"
    due_date: date | None = None


@frozen(slots=False, kw_only=True)
class MilestoneRecord(MilestoneFields, PlainRecord):
    KIND = ITEM_FIELD = "milestone"
    SEARCHED = frozenset({"name", "description", "deleted_at"})

    description: str = ""

    def searchable(self) -> Searchable:
        return Searchable(self.KIND, self.project, self.deleted_at is None, self.name, self.description)


@frozen(slots=False, kw_only=True)
class MilestoneRow(MilestoneFields, _Shown):
    progress: Progress


@frozen(slots=False, kw_only=True)
class Milestone(_Whole, MilestoneRow):
    description: str


@frozen(slots=False, kw_only=True)
class ReleaseFields:
    name: str
    version: str | None = None
    status: ReleaseStatus = "planned"
    due_date: date | None = None


@frozen(slots=False, kw_only=True)
class ReleaseRecord(ReleaseFields, PlainRecord):
    KIND = ITEM_FIELD = "release"
    SEARCHED = frozenset({"name", "version", "description", "deleted_at"})

    description: str = ""

    def searchable(self) -> Searchable:
        body = f"{self.version or ''} {self.description}".strip()
        return Searchable(self.KIND, self.project, self.deleted_at is None, self.name, body)


@frozen(slots=False, kw_only=True)
class ReleaseRow(ReleaseFields, _Shown):
    progress: Progress


@frozen(slots=False, kw_only=True)
class Release(_Whole, ReleaseRow):
    description: str
    # Markdown, made from its finished items.
    notes: str


@frozen(slots=False, kw_only=True)
class DocumentFields:
    title: str
    kind: DocumentKind = "note"


@frozen(slots=False, kw_only=True)
class DocumentRecord(DocumentFields, PlainRecord):
    KIND, ITEM_FIELD, NAME_FIELD = "document", "documents", "title"
    ORDER = ("pk",)
    SEARCHED = frozenset({"title", "body", "deleted_at"})

    body: str = ""

    def searchable(self) -> Searchable:
        return Searchable(self.KIND, self.project, self.deleted_at is None, self.title, self.body)


@frozen(slots=False, kw_only=True)
class DocumentRow(DocumentFields, _Shown):
    updated_at: datetime


@frozen(slots=False, kw_only=True)
class Document(_Whole, DocumentRow):
    body: str


@frozen(slots=False, kw_only=True)
class Excerpt:
    """A document within a larger answer. Where `body` is None it did not fit, and document_get has it."""

    id: str
    title: str
    body: str | None


PLAIN_KINDS: Mapping[str, type[PlainRecord]] = {
    kind.KIND: kind for kind in (SprintRecord, MilestoneRecord, ReleaseRecord, DocumentRecord)
}
