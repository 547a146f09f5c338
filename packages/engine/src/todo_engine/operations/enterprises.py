"""Operations on enterprises."""

from typing import Annotated, Unpack

from attrs import evolve

from todo_engine.domain.enterprises import Enterprise, EnterpriseRecord
from todo_engine.domain.errors import ForbiddenError, InvalidError, NotFoundError, quoted
from todo_engine.domain.records import as_uuid, new_uuid
from todo_engine.domain.values import Name
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.enrolment import found_enterprise
from todo_engine.runtime.handshake import local_person, start_embedded_store
from todo_engine.runtime.ledger import Stamp, edit_enterprise
from todo_engine.runtime.paging import Page, PageCall, page_size

EnterpriseId = Annotated[Name | None, "Its slug; by default the session's enterprise."]


def _shown(record: EnterpriseRecord) -> Enterprise:
    return Enterprise(id=record.uuid, slug=record.slug, name=record.name, created_at=record.created_at)


class Enterprises(Group):
    """Tenants. Nothing crosses from one to another."""

    NAME = "enterprise"

    @writes("admin", direct_only=True)
    def create(
        self,
        *,
        slug: Annotated[Name, "A short name that never changes, such as acme."],
        name: Name | None = None,
        admin: Annotated[Name | None, "The name of its first member; by default yours."] = None,
        **call: Unpack[ReadCall],
    ) -> Enterprise:
        """Create an enterprise, with one admin. Needs direct access to the database."""
        path = self._path
        record = found_enterprise(
            path.store,
            slug=slug,
            name=name,
            admin=admin or local_person(path.services, path.session.greeting),
            now=path.services.now(),
            stamp=lambda founder: Stamp(founder, None, new_uuid(), call.get("correlation_id") or new_uuid()),
        )
        return _shown(record)

    @reads("admin", direct_only=True)
    def list(self, **call: Unpack[PageCall]) -> Page[Enterprise]:
        """List every enterprise in the store. Needs direct access to the database."""
        size = page_size(call)
        with self._path.store.directory() as directory:
            records = directory.enterprises()
        if not records and start_embedded_store(self._path.services):
            with self._path.store.directory() as directory:
                records = directory.enterprises()
        start = call.get("offset") or 0
        if (cursor := call.get("cursor")) is not None:
            slugs = [record.slug for record in records]
            if cursor not in slugs:
                raise InvalidError("The cursor does not belong to this list.", "Pass next_cursor unchanged.")
            start = slugs.index(str(cursor)) + 1
        page = records[start : start + size]
        next_cursor = page[-1].slug if start + size < len(records) else None
        return Page(items=tuple(map(_shown, page)), total=len(records), next_cursor=next_cursor)

    @reads()
    def get(self, *, id: EnterpriseId = None, **_: Unpack[ReadCall]) -> Enterprise:
        """Get the session's enterprise."""
        return _shown(self._own(id))

    @writes("admin")
    def update(self, *, id: EnterpriseId = None, name: Name, **_: Unpack[WriteCall]) -> Enterprise:
        """Rename the session's enterprise. Its slug stays."""
        renamed = evolve(self._own(id), name=name)
        if not self._work.identity.is_full_admin:
            raise ForbiddenError(
                "Only an admin who sees every project can rename the enterprise.", "Ask one."
            )
        edit_enterprise(self._work.ledger, renamed)
        return _shown(self._work.ledger.enterprise)

    def _own(self, name: str | None) -> EnterpriseRecord:
        own = self._work.ledger.enterprise
        if name is not None and name.strip().lower() != own.slug and as_uuid(name) != own.uuid:
            raise NotFoundError(
                f"There is no enterprise {quoted(name)}.", f"This session is in {own.slug!r}."
            )
        return own
