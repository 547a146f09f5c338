"""Reads our own export: as a whole enterprise, or as projects to bring into one."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Any, cast

from attrs import fields_dict

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import InvalidError
from todo_engine.domain.items import CommentRecord, Item, ItemContent, LinkRecord
from todo_engine.domain.members import MemberRecord
from todo_engine.domain.planning import PlainRecord
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.records import Entity, Record, evolve
from todo_engine.domain.values import LinkType
from todo_engine.loading.exports import BATCH, FORMAT, Header
from todo_engine.loading.sources import ImportReport, Person, Source, SourceComment, SourceItem, SourceProject
from todo_engine.runtime.keys import new_key
from todo_engine.runtime.presenter import as_json
from todo_engine.runtime.roster import new_token
from todo_engine.store.interface import ProjectStore

# The fields that an item brings as they are.
CARRIED = (
    *("title", "type", "status", "priority", "order"),
    *(
        name
        for name in fields_dict(ItemContent)
        if name not in ("stage", "version", "source", "started_at", "finished_at")
    ),
)


class _DryRunError(Exception):
    pass


def restore_enterprise(store: ProjectStore, records: Iterator[Record], *, dry_run: bool) -> ImportReport:
    """Every record as it was, with its ids, rights and history."""
    enterprise, items, keys = next(records, None), 0, list[str]()
    if not isinstance(enterprise, EnterpriseRecord):
        raise InvalidError(
            "Line 2 of the export is not its enterprise.", "Nothing was written. Export it again."
        )
    with (
        suppress(_DryRunError),
        store.found(evolve(enterprise, roster_token=new_token(), signing_secret=new_key(""))) as (
            transaction,
            _,
        ),
    ):
        for kind, run in groupby(records, type):
            while batch := list(islice(run, BATCH)):
                transaction.insert(batch)
                if issubclass(kind, Entity) and kind.SEARCHED:
                    entities = cast(list[Entity], batch)
                    transaction.index(
                        {each.pk: each.searchable().indexed() for each in entities}, are_new=True
                    )
                items += len(batch) * (kind is Item)
                keys += [each.key for each in batch if isinstance(each, ProjectRecord)]
        if dry_run:
            raise _DryRunError
    return ImportReport(
        format=FORMAT,
        read=items,
        created=items,
        updated=0,
        unchanged=0,
        skipped=(),
        warnings=(),
        projects=tuple(f"{enterprise.slug}/{key}" for key in keys),
        correlation_id=None,
        dry_run=dry_run,
    )


def as_source(header: Header, records: Iterator[Record]) -> Source:
    """The projects and their work, without members' rights and without the journal."""
    try:
        return _Projects(header).read(records)
    except KeyError as error:
        raise InvalidError(
            f"The export refers to a record {error}, which it lacks.", "Export it again."
        ) from None


class _Projects:
    def __init__(self, header: Header) -> None:
        self._source = Source(format=FORMAT, saved_at=header.exported_at)
        self._people: dict[int | None, Person | None] = {None: None}
        self._names: dict[int | None, str | None] = {None: None}
        self._items: dict[int, SourceItem] = {}
        self._parents: dict[int, int] = {}
        self._shared: list[PlainRecord] = []

    def read(self, records: Iterator[Record]) -> Source:
        comments: dict[int, list[SourceComment]] = defaultdict(list)
        links: dict[int, list[tuple[LinkType, str]]] = defaultdict(list)
        for record in records:
            if isinstance(record, MemberRecord):
                self._people[record.pk] = Person(record.name, record.email)
            elif isinstance(record, ProjectRecord):
                self._project(record)
            elif isinstance(record, PlainRecord):
                self._plain(record)
            elif isinstance(record, Item):
                self._item(record)
            elif isinstance(record, CommentRecord) and not record.withdrawn:
                comments[record.item].append(
                    SourceComment(record.body, self._people[record.author], record.created_at)
                )
            elif isinstance(record, LinkRecord) and {record.source, record.target} <= self._items.keys():
                own, other = (
                    (record.target, record.source)
                    if record.type == "blocks"
                    else (record.source, record.target)
                )
                links[own].append((record.type, str(self._items[other].id)))
        for pk, item in self._items.items():
            item.parent = self._items[self._parents[pk]].id if pk in self._parents else None
            item.comments = tuple(comments[pk])
            item.depends_on = tuple(other for kind, other in links[pk] if kind == "blocks")
            item.links = tuple(link for link in links[pk] if link[0] != "blocks")
        for record in self._shared:
            self._source.warnings.append(
                f"{record.label}: The enterprise's documents come only with the whole enterprise."
            )
        self._source.items = list(self._items.values())
        return self._source

    def _project(self, record: ProjectRecord) -> None:
        self._names[record.pk] = record.key
        values = {
            name: getattr(record, name) for name in ("name", "description", "status", "tech_stack", "stages")
        }
        self._source.projects[record.key] = SourceProject(fields=values, uuid=record.uuid)

    def _plain(self, record: PlainRecord) -> None:
        if record.deleted_at is None and record.project is None:
            self._shared.append(record)
        elif record.deleted_at is None:
            self._names[record.pk] = record.label
            values = {
                name: value for name, value in vars(record).items() if name not in fields_dict(PlainRecord)
            }
            self._source.projects[str(self._names[record.project])].parts.setdefault(record.KIND, []).append(
                values
            )

    def _item(self, record: Item) -> None:
        if not record.live:
            self._source.skipped.append(f"{record.key}: It is deleted.")
            return
        fields: dict[str, Any] = {name: as_json(getattr(record, name)) for name in CARRIED}
        fields |= {
            name: self._names.get(getattr(record, name)) for name in ("sprint", "milestone", "release")
        }
        fields["documents"] = [self._names[pk] for pk in record.documents if pk in self._names]
        if record.parent is not None:
            self._parents[record.pk] = record.parent
        self._items[record.pk] = SourceItem(
            id=record.key,
            uuid=record.uuid,
            fields=fields,
            status_name=record.stage,
            project=self._names[record.project],
            assignee=self._people[record.assignee],
            creator=self._people[record.creator],
            **{
                name: getattr(record, name)
                for name in ("created_at", "updated_at", "started_at", "finished_at")
            },
        )
