"""Create, get, update, list and delete, once for every plain entity."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, cast

from attrs import evolve, fields_dict, frozen

from todo_engine.domain.errors import ConflictError, ForbiddenError, InvalidError, quoted
from todo_engine.domain.item_views import Deletion
from todo_engine.domain.items import LIVE, Item
from todo_engine.domain.members import name_key
from todo_engine.domain.planning import CURRENT, DocumentRecord, PlainRecord
from todo_engine.domain.query import Condition, Matches, equal, one_of
from todo_engine.domain.records import pk_of
from todo_engine.domain.values import Name
from todo_engine.domain.words import Term, citation_tag
from todo_engine.runtime.arguments import LARGEST_NUMBER
from todo_engine.runtime.definition import WriteCall
from todo_engine.runtime.paging import Page, PageCall, read_page
from todo_engine.runtime.work import Work
from todo_engine.workflow import plain_names
from todo_engine.workflow.item_fields import is_none
from todo_engine.workflow.progress import progress_of
from todo_engine.workflow.propagation import Propagation


class Revised(WriteCall, total=False):
    expected_revision: Annotated[Name | None, "Refuse if its revision is no longer this."]


@frozen
class Plain[P: PlainRecord, Row, View]:
    kind: type[P]
    row: type[Row]
    view: type[View]
    # The view's fields that neither the record nor its progress has.
    details: Callable[[Work, P], Mapping[str, Any]] = lambda work, record: {}
    check: Callable[[Work, P], None] = lambda work, record: None

    def find(self, work: Work, name: str, expected_revision: str | None = None) -> P:
        """For a write. Projects share names, so only a UUID reaches out of the scope."""
        found = plain_names.find(work, self.kind, name, or_elsewhere=False)
        if expected_revision is not None and expected_revision != found.revision:
            raise ConflictError(
                f"The {found.KIND} {quoted(found.label)} has changed since you read it.",
                f"Read it again, then repeat the change with expected_revision {found.revision!r}.",
            )
        return found

    def create(self, work: Work, fields: Mapping[str, Any]) -> View:
        values = dict(fields)
        key = values.pop("project", None)
        at_enterprise = self.kind is DocumentRecord and (is_none(key) if key else work.focus.project is None)
        project = None if at_enterprise else work.project(key).pk
        return self.show(
            work, self.save(work, None, self.kind(**work.ledger.identity(), project=project, **values))
        )

    def get(self, work: Work, name: str) -> View:
        return self.show(work, plain_names.find(work, self.kind, name, or_elsewhere=True))

    def update(self, work: Work, name: str, fields: Mapping[str, Any]) -> View:
        values = dict(fields)
        old = self.find(work, name, values.pop("expected_revision", None))
        return self.show(work, self.save(work, old, evolve(old, **values)))

    def list(self, work: Work, project: str | None, call: PageCall, **filters: Any) -> Page[Row]:
        place = pk_of(work.focus.project if project is None else work.project(project))
        where = plain_names.within(work, self.kind, place)
        where += [one_of(name, values) for name, values in filters.items() if values]
        return read_page(
            work.ledger, self.kind, where, self.kind.ORDER, call, lambda found: self.rows(work, found)
        )

    def delete(self, work: Work, name: str, expected_revision: str | None) -> Deletion:
        """The items that point to it stay, and point to it no longer."""
        old = self.find(work, name, expected_revision)
        self.save(work, old, evolve(old, deleted_at=work.now), "deleted")
        field, propagation, cause = old.ITEM_FIELD, Propagation(work.ledger), work.ledger.last_change
        is_cited = isinstance(old, DocumentRecord)
        for item in work.ledger.find(Item, pointing_to(work, old)):
            value: Any = tuple(pk for pk in item.documents if pk != old.pk) if is_cited else None
            propagation.write(item, evolve(item, **{field: value}), "updated", cause=cause)
        return Deletion(id=old.label, deleted=1)

    def save(self, work: Work, old: P | None, new: P, action: str | None = None) -> P:
        self.check(work, new)
        return save_plain(work, old, new, action)

    def show(self, work: Work, record: P) -> View:
        details = {"revision": record.revision, **self.details(work, record)}
        return self._all(work, self.view, [record], details)[0]

    def rows(self, work: Work, records: Sequence[P]) -> Sequence[Row]:
        return self._all(work, self.row, records)

    def _all[T](
        self, work: Work, view: type[T], records: Sequence[P], details: Mapping[str, Any] | None = None
    ) -> Sequence[T]:
        extras: Sequence[Mapping[str, Any]] = [details or {}] * len(records)
        if "progress" in fields_dict(cast(Any, view)):
            extras = [
                {"progress": each, **(details or {})}
                for each in progress_of(work, records, [each.project for each in records])
            ]
        return work.show.all(view, records, extras)


def save_plain[P: PlainRecord](work: Work, old: P | None, new: P, action: str | None) -> P:
    kind, new = new.KIND, evolve(new, name_key=name_key(new.label))
    if new.project is None and work.identity.projects is not None:
        raise ForbiddenError(
            f"Only a member who sees every project can write the enterprise's {kind}s.", "Pass `project`."
        )
    if old is None or old.name_key != new.name_key or (old.deleted_at and not new.deleted_at):
        if new.name_key in ("none", CURRENT):
            raise InvalidError(
                f"{quoted(new.label)} cannot name a {kind}: filters use that word.",
                "Choose another name.",
            )
        if work.ledger.first(type(new), LIVE, equal("project", new.project), equal("name_key", new.name_key)):
            raise ConflictError(
                f"There is already a {kind} {quoted(new.label)}.",
                f"Choose another name, or use {kind}_update.",
            )
    return work.roster.save(old, new, action)


def pointing_to(work: Work, record: PlainRecord) -> Condition:
    if isinstance(record, DocumentRecord):
        citing = Matches(((Term(citation_tag(record.pk)),),))
        return one_of("pk", work.ledger.store.some_matches(citing, LARGEST_NUMBER))
    return equal(record.ITEM_FIELD, record.pk)
