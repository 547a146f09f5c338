"""Operations on releases."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Unpack

from todo_engine.domain.errors import ConflictError, quoted
from todo_engine.domain.item_views import Deletion
from todo_engine.domain.items import LIVE
from todo_engine.domain.planning import Release, ReleaseRecord, ReleaseRow, ReleaseStatus
from todo_engine.domain.query import Compare, equal
from todo_engine.domain.values import Markdown, Name
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall
from todo_engine.runtime.work import Work
from todo_engine.workflow.inputs import InProject
from todo_engine.workflow.plain import Plain, Revised
from todo_engine.workflow.release_notes import release_notes

ReleaseId = Annotated[Name, "A release's name or version."]


def _check_version(work: Work, release: ReleaseRecord) -> None:
    """A version finds its release, as a name does."""
    same = equal("project", release.project), equal("version", release.version), LIVE
    if release.version and (
        other := work.ledger.first(ReleaseRecord, *same, Compare("pk", "!=", release.pk))
    ):
        raise ConflictError(
            f"The release {quoted(other.name)} already has the version {quoted(release.version)}.",
            "Choose another version.",
        )


RELEASES = Plain(
    ReleaseRecord,
    ReleaseRow,
    Release,
    lambda work, release: {"notes": release_notes(work, release)},
    _check_version,
)


class ReleaseEdit(WriteCall, total=False):
    version: Name | None
    status: ReleaseStatus
    due_date: Annotated[date | str | None, "YYYY-MM-DD."]
    description: Markdown


class ReleaseUpdate(ReleaseEdit, Revised, total=False):
    name: Name


class Releases(Group):
    """Versions to ship, with notes made from their finished items."""

    NAME = "release"

    @writes()
    def create(self, *, name: Name, project: InProject = None, **fields: Unpack[ReleaseEdit]) -> Release:
        """Create a release. Items join it by their `release` field."""
        return RELEASES.create(self._work, {"name": name, "project": project, **fields})

    @reads()
    def get(self, *, id: ReleaseId, **_: Unpack[ReadCall]) -> Release:
        """Get a release, with its progress, and notes made from its finished items."""
        return RELEASES.get(self._work, id)

    @writes()
    def update(self, *, id: ReleaseId, **fields: Unpack[ReleaseUpdate]) -> Release:
        """Change only the named fields of a release."""
        return RELEASES.update(self._work, id, fields)

    @reads()
    def list(
        self,
        *,
        status: ReleaseStatus | Sequence[ReleaseStatus] | None = None,
        project: InProject = None,
        **call: Unpack[PageCall],
    ) -> Page[ReleaseRow]:
        """List the releases in the scope, with their progress, unfinished first."""
        return RELEASES.list(self._work, project, call, status=status)

    @writes()
    def delete(self, *, id: ReleaseId, **call: Unpack[Revised]) -> Deletion:
        """Delete a release. Its items stay."""
        return RELEASES.delete(self._work, id, call.get("expected_revision"))
