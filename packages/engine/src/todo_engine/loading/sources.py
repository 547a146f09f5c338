"""The neutral records that a reader of any other tracker gives to the loader."""

from datetime import datetime
from typing import Any, NamedTuple

from attrs import Factory, define, frozen

from todo_engine.domain.values import LinkType


class Person(NamedTuple):
    name: str
    email: str | None = None


class SourceComment(NamedTuple):
    body: str
    author: Person | None = None
    at: datetime | None = None


@define(kw_only=True)
class SourceItem:
    """One record. Leave out whatever the source does not have."""

    # The id in the source. Without one, the title stands for it.
    id: str | None = None
    # By the names that `work_item_create` takes, but for `parent`, `depends_on`, `assignee` and `stage`.
    # Sprints, milestones and releases are made as they are named.
    fields: dict[str, Any]
    # The source's own name for the status, which becomes a stage.
    status_name: str | None = None
    # The key of its project in the source.
    project: str | None = None
    # These three hold ids in the source. A link reads: this item, the type, the other.
    parent: str | None = None
    depends_on: tuple[str, ...] = ()
    links: tuple[tuple[LinkType, str], ...] = ()
    assignee: Person | None = None
    creator: Person | None = None
    comments: tuple[SourceComment, ...] = ()
    # Times without a zone are in UTC.
    created_at: datetime | None = None
    updated_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    # Kept as its own, where the source is another todo-engine.
    uuid: str | None = None


@define(kw_only=True)
class SourceProject:
    """What the source says of a project, for when the import has to make it or its parts."""

    # By the names that `project_create` takes.
    fields: dict[str, Any] = Factory(dict)
    uuid: str | None = None
    # By kind (sprint, milestone, release, document), the fields of each.
    parts: dict[str, list[dict[str, Any]]] = Factory(dict)


@define(kw_only=True)
class Source:
    format: str
    items: list[SourceItem] = Factory(list)
    projects: dict[str, SourceProject] = Factory(dict)
    # A sentence for each record that was read and is not among the items: a deleted one, or a pull request.
    skipped: list[str] = Factory(list)
    warnings: list[str] = Factory(list)
    # When the file was saved. It tells an older file from a newer one where the records have no times.
    saved_at: datetime | None = None
    # The caller pairs records with items itself, by their UUIDs. Each is then new, and none is remembered.
    is_paired: bool = False


@frozen(kw_only=True)
class ImportReport:
    """`read` is the sum of `created`, `updated`, `unchanged` and the length of `skipped`."""

    format: str
    read: int
    created: int
    updated: int
    unchanged: int
    skipped: tuple[str, ...]
    warnings: tuple[str, ...]
    # The keys of the projects that the items are in.
    projects: tuple[str, ...]
    # Give it to change_undo to take the import back. None for a whole enterprise that was restored.
    correlation_id: str | None
    dry_run: bool
