"""Importing and exporting. These take Python objects and files, so they are not in the catalog."""

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, Unpack

from todo_engine.domain.errors import ForbiddenError
from todo_engine.domain.item_views import WorkItem
from todo_engine.domain.origins import Bookmark
from todo_engine.domain.query import AnyOf, equal, one_of
from todo_engine.domain.values import Name
from todo_engine.runtime.arguments import AsGiven, read_text
from todo_engine.runtime.definition import Group, ReadCall, reads, writes
from todo_engine.workflow.showing import whole_item
lazy from todo_engine.loading.exports import read_export, write_export
lazy from todo_engine.loading.history import amend_item
lazy from todo_engine.loading.imports import Progress, import_source
lazy from todo_engine.loading.restoring import as_source, restore_enterprise
lazy from todo_engine.loading.sources import ImportReport, Source, SourceComment


@contextmanager
def _without_collecting() -> Iterator[None]:
    """An import holds millions of objects and makes no cycles, so looking for those only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Transfers(Group):
    """Work on its way in or out."""

    NAME = "transfer"

    @writes()
    def load(
        self,
        *,
        source: Annotated[Source, AsGiven],
        project: Name | None = None,
        split: bool = False,
        dry_run: bool = False,
        progress: Annotated[Progress, AsGiven] | None = None,
        **_: Unpack[ReadCall],
    ) -> ImportReport:
        """Import a reader's records into a project, all or nothing. The same records again change nothing.

        With `split`, or with no project in scope, they go into the projects that the source names.
        """
        self._work.is_dry_run = dry_run
        with _without_collecting():
            return import_source(self._work, source, project, split=split, progress=progress)

    @writes()
    def amend(
        self,
        *,
        id: Name,
        fields: Annotated[Mapping[str, Any], AsGiven] | None = None,
        comments: Annotated[Sequence[SourceComment], AsGiven] = (),
        **_: Unpack[ReadCall],
    ) -> WorkItem:
        """Bring another tracker's edits and comments to one item. `fields` are `work_item_update`'s.

        As in an import, its status stands, and the people and the milestone are made as they are named.
        """
        work = self._work
        return whole_item(work, amend_item(work, work.item(id), fields or {}, comments))

    @reads()
    def export(
        self,
        *,
        write: Annotated[Callable[[bytes], object], AsGiven],
        project: Name | None = None,
        **_: Unpack[ReadCall],
    ) -> int:
        """Write the enterprise, or one project, as it stands at one moment. Gives the number of items."""
        work = self._work
        if project is None and not work.identity.is_full_admin:
            raise ForbiddenError(
                "Only an admin of every project can export the enterprise.", "Name a project."
            )
        return write_export(work, None if project is None else work.project(project), write)

    @reads("member")
    def recall(
        self,
        *,
        space: Name,
        keys: Annotated[Sequence[str], AsGiven] | None = None,
        project: Name | None = None,
        **_: Unpack[ReadCall],
    ) -> dict[str, Any]:
        """What `remember` has kept for a project in `space`: all of it, or under these keys."""
        where = [equal("project", self._work.project(project).pk), equal("space", space)]
        return dict(
            self._work.ledger.store.values(
                Bookmark, ("key", "value"), *where, *([] if keys is None else [one_of("key", keys)])
            )
        )

    @writes()
    def remember(
        self,
        *,
        space: Name,
        values: Annotated[Mapping[str, Any], AsGiven],
        project: Name | None = None,
        **_: Unpack[ReadCall],
    ) -> None:
        """Keep a sync's own JSON with a project, outside the journal. None forgets a key."""
        ledger, pk = self._work.ledger, self._work.project(project).pk
        ledger.store.delete(Bookmark, equal("project", pk), equal("space", space), one_of("key", values))
        for key, value in values.items():
            if value is not None:
                ledger.add(Bookmark(project=pk, space=space, key=read_text(key, "key"), value=value))

    def load_export(
        self,
        *,
        lines: Iterable[bytes],
        project: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
        **call: Unpack[ReadCall],
    ) -> ImportReport:
        """Import what `export` wrote.

        With direct access to a store that lacks it, a whole enterprise is restored exactly. Otherwise
        the file's projects come into the session's enterprise, without rights and journal.
        """
        header, records = read_export(lines)
        is_whole = header.project is None and project is None
        if is_whole and not self._path.session.greeting.is_remote:
            with self._path.store.directory() as directory:
                taken = directory.enterprises(
                    AnyOf((equal("slug", header.enterprise), equal("uuid", header.enterprise_id)))
                )
            if not taken:
                self._path.check_direct_access("Restoring an enterprise")
                return restore_enterprise(self._path.store, records, dry_run=dry_run)
        source = as_source(header, records)
        if is_whole:
            source.warnings.append(
                f"Only the projects of {header.enterprise!r} come in. Restoring its members' rights and "
                "its history takes direct access to a store that has no enterprise of that name."
            )
        return self.load(
            source=source, project=project, split=True, dry_run=dry_run, progress=progress, **call
        )
