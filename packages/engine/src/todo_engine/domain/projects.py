"""Projects and their keys."""

import re
from collections.abc import Container, Mapping
from datetime import datetime
from itertools import chain, count
from typing import ClassVar

from attrs import frozen

from todo_engine.domain.errors import InvalidError, quoted
from todo_engine.domain.planning import Excerpt
from todo_engine.domain.records import Entity
from todo_engine.domain.values import ProjectStatus, Status
from todo_engine.domain.words import fold

FOLDER_SPACE = "project.folder"
KEY_PATTERN = r"[A-Z][A-Z0-9_]{0,19}"


@frozen
class Stage:
    """A project's own name for a step of its work."""

    name: str
    status: Status


@frozen(slots=False, kw_only=True)
class ProjectRow:
    id: str
    key: str
    name: str
    status: ProjectStatus
    owner: str | None
    item_count: int
    open_count: int
    member_count: int
    owner_id: str | None
    created_at: datetime


@frozen(slots=False, kw_only=True)
class Project(ProjectRow):
    description: str
    tech_stack: tuple[str, ...]
    stages: tuple[Stage, ...]
    counts: dict[Status, int]
    updated_at: datetime


@frozen(slots=False, kw_only=True)
class ProjectSpec(Project):
    """With the project's and the enterprise's documents: the first 100 of each kind."""

    standards: tuple[Excerpt, ...]
    standard_count: int
    requirements: tuple[Excerpt, ...]
    requirement_count: int


@frozen(slots=False, kw_only=True)
class ProjectRecord(Entity):
    KIND = "project"
    REFERS: ClassVar[Mapping[str, str]] = {"owner": "member"}
    UNJOURNALLED = Entity.UNJOURNALLED | {"retired_number"}

    key: str
    name: str
    description: str = ""
    status: ProjectStatus = "active"
    owner: int | None = None
    tech_stack: tuple[str, ...] = ()
    stages: tuple[Stage, ...] = ()
    # The highest number of an item that moved to another project, so that it is not given out again.
    retired_number: int = 0

    @property
    def label(self) -> str:
        return self.key


def project_key(text: str) -> str:
    key = text.strip().upper()
    if not re.fullmatch(KEY_PATTERN, key):
        raise InvalidError(
            f"{quoted(text)} is not a valid project key.",
            "Use up to 20 letters, digits and underscores, starting with a letter, such as 'WEB'.",
        )
    return key


def key_for_name(name: str, taken: Container[str]) -> str:
    """A free key that recalls `name`: the initials of several words, or the start of one."""
    parts = re.findall(r"[A-Z][A-Z0-9]*", fold(name).upper()) or ["TODO"]
    if len(parts) > 1:
        stem = "".join(part[0] for part in parts)[:5]
    else:
        stem = parts[0] if len(parts[0]) <= 5 else parts[0][:3]
    candidates = chain([stem], (f"{stem}{number}" for number in count(2)))
    return next(key for key in candidates if key not in taken)
