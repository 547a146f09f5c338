"""What the loader takes and gives."""

from datetime import datetime
from typing import Any, NamedTuple

from attrs import Factory, define

from todo_engine.domain.projects import ProjectRecord


class PastComment(NamedTuple):
    author: str | None
    body: str
    at: datetime | None


@define(kw_only=True)
class History:
    """What another tracker knows of an item's past."""

    number: int | None = None
    source: str | None = None
    uuid: str | None = None
    creator: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    # Stands in for `updated_at` where the source has none: when the source was saved.
    saved_at: datetime | None = None


@define(kw_only=True)
class Entry:
    """`fields` are those of an item, already validated. `parent` and `depends_on` name refs or ids.

    With a history there may also be `links`, each a type and a ref, and `comments`.
    """

    ref: str
    project: ProjectRecord
    fields: dict[str, Any]
    history: History | None = None


@define
class Outcome:
    # By ref, the pk and id of each item.
    items: dict[str, tuple[int, str]] = Factory(dict)
    created: list[str] = Factory(list)
    updated: list[str] = Factory(list)
    unchanged: list[str] = Factory(list)
    # Each is a ref and a sentence. A problem is something that could not be done as the source has it;
    # a notice is something that was left as it is here on purpose.
    problems: list[tuple[str, str]] = Factory(list)
    notices: list[tuple[str, str]] = Factory(list)
