"""The tables. Each is named for a kind of record, and has a column for each of its fields."""

from functools import cache
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Double,
    ForeignKeyConstraint,
    Index,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
    true,
)
from sqlalchemy.schema import SchemaItem

from todo_engine.domain.items import Criterion, Reference
from todo_engine.domain.planning import PLAN_STATUS_ORDER
from todo_engine.domain.projects import Stage
from todo_engine.domain.values import PRIORITIES, STATUS_ORDER
from todo_engine.store.sql.columns import Bytewise, Day, Json, Moment, Number, Ranked

NAMING = {
    "pk": "%(table_name)s_key",
    "uq": "%(table_name)s_%(column_0_N_name)s_unique",
    "fk": "%(table_name)s_%(column_0_N_name)s_refers",
}
STATUS = Ranked(STATUS_ORDER)
PRIORITY = Ranked(PRIORITIES)
TEXTS = Json(tuple[str, ...])
PKS = Json(tuple[int, ...])
OBJECT = Json(dict[str, Any])


@cache
def declare_tables(schema: str | None) -> MetaData:
    metadata = MetaData(schema=schema, naming_convention=NAMING)
    _declare_tenancy(metadata)
    _declare_planning(metadata)
    _declare_work_items(metadata)
    _declare_item_parts(metadata)
    _declare_counters(metadata)
    _declare_bookkeeping(metadata)
    return metadata


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _refers(table: str, *names: str) -> list[ForeignKeyConstraint]:
    target = [f"{table}.enterprise", f"{table}.pk"]
    return [
        ForeignKeyConstraint(["enterprise", name], target, deferrable=True, initially="DEFERRED")
        for name in names
    ]


def _tenant_table(metadata: MetaData, name: str, key: tuple[str, ...], *parts: SchemaItem) -> Table:
    table = Table(
        name, metadata, *_required(Number, "enterprise"), *parts, PrimaryKeyConstraint("enterprise", *key)
    )
    # A row that must refer to another of its enterprise needs no second check that the enterprise exists.
    if all(any(column.nullable for column in each.columns) for each in table.foreign_key_constraints):
        table.append_constraint(ForeignKeyConstraint(["enterprise"], ["enterprise.pk"]))
    return table


def _entity_table(metadata: MetaData, name: str, *parts: SchemaItem) -> Table:
    return _tenant_table(
        metadata,
        name,
        ("pk",),
        *_required(Number, "pk"),
        *_required(Bytewise, "uuid"),
        *_required(Moment, "created_at", "updated_at"),
        *parts,
        UniqueConstraint("enterprise", "uuid"),
    )


def _index(table: Table, name: str, *fields: str, where: ColumnElement[bool] | None = None) -> None:
    columns = [table.c[field[1:]].desc() if field[0] == "-" else table.c[field] for field in fields]
    index = Index(f"{table.name}_by_{name}", table.c.enterprise, *columns)
    if where is not None:
        # Naming a dialect imports it, so only the one that these tables are for is named.
        index.dialect_kwargs["postgresql_where" if table.schema else "sqlite_where"] = where


def _declare_tenancy(metadata: MetaData) -> None:
    Table(
        "enterprise",
        metadata,
        Column("pk", Number, primary_key=True, autoincrement=False),
        *_required(Bytewise, "uuid", "slug"),
        *_required(Text, "name", "roster_token", "signing_secret"),
        *_required(Number, "last_pk", "last_change"),
        *_optional(Moment, "latest_at"),
        *_required(Moment, "created_at", "updated_at"),
        UniqueConstraint("slug"),
    )
    _entity_table(
        metadata,
        "member",
        *_required(Bytewise, "name"),
        *_required(Text, "kind", "role"),
        *_required(Boolean, "approved"),
        *_required(TEXTS, "aliases"),
        *_optional(Text, "email", "avatar_url", "external_id"),
        *_optional(Number, "github_id"),
        *_optional(PKS, "projects"),
        *_required(PKS, "members"),
    )
    project = _entity_table(
        metadata,
        "project",
        *_required(Bytewise, "key"),
        *_required(Text, "name", "status"),
        *_optional(Number, "owner"),
        *_required(Number, "retired_number"),
        *_required(TEXTS, "tech_stack"),
        *_required(Json(tuple[Stage, ...]), "stages"),
        *_required(Text, "description"),
        UniqueConstraint("enterprise", "key"),
        *_refers("member", "owner"),
    )
    alias = _tenant_table(
        metadata,
        "alias",
        ("space", "name"),
        *_required(Bytewise, "space", "name"),
        *_required(Number, "target"),
    )
    api_key = _entity_table(
        metadata,
        "api_key",
        *_required(Number, "member"),
        *_required(Text, "name"),
        *_required(Bytewise, "key_hash"),
        *_required(Boolean, "read_only"),
        *_optional(PKS, "projects"),
        *_optional(Moment, "expires_at", "revoked_at", "last_used_at"),
        *_refers("member", "member"),
    )
    _index(api_key, "member", "member", "pk")
    # The directory looks these up before it knows the enterprise.
    Index("project_directory", project.c.uuid)
    Index("alias_directory", alias.c.name)
    Index("api_key_directory", api_key.c.key_hash)


def _plain_table(metadata: MetaData, name: str, *columns: Column[Any]) -> None:
    shared = [
        *_optional(Number, "project"),
        *_required(Bytewise, "name_key"),
        *_optional(Moment, "deleted_at"),
    ]
    table = _entity_table(metadata, name, *shared, *columns, *_refers("project", "project"))
    _index(table, "name", "name_key", "project")
    _index(table, "project", "project", "pk")


def _declare_planning(metadata: MetaData) -> None:
    status = Ranked(PLAN_STATUS_ORDER)
    _plain_table(
        metadata,
        "sprint",
        *_required(status, "status"),
        *_required(Text, "name", "goal"),
        *_optional(Day, "start_date", "end_date"),
        *_optional(Moment, "started_at", "completed_at"),
        *_required(Number, "carried_over"),
        *_required(Double, "carried_points"),
    )
    for name, own in (("milestone", []), ("release", _optional(Text, "version"))):
        dated = [*_required(status, "status"), *_optional(Day, "due_date")]
        _plain_table(metadata, name, *dated, *own, *_required(Text, "name", "description"))
    _plain_table(metadata, "document", *_required(Text, "kind", "title", "body"))


def _declare_work_items(metadata: MetaData) -> None:
    item = _entity_table(
        metadata,
        "work_item",
        *_required(Number, "project", "number", "version"),
        *_required(Bytewise, "key", "title", "path"),
        *_required(Text, "type", "level"),
        *_required(STATUS, "status"),
        *_required(PRIORITY, "priority", "demand", "pull", "urgency"),
        *_required(Double, "order"),
        *_required(Boolean, "blocked", "parked", "workable"),
        *_optional(Number, "parent", "assignee", "creator", "holder", "holder_for", "deleted_with"),
        *_optional(Number, "sprint", "milestone", "release", "last_note"),
        *_optional(Bytewise, "stage", "source"),
        *_required(Number, "child_count", "open_children", "done_children", "comment_count"),
        *_required(Number, "links_in", "links_out", "open_prerequisites", "waiters"),
        *_optional(Double, "points", "estimate_hours"),
        *_optional(Day, "start_date", "due_date", "defer_until", "wakes_on"),
        *_required(Day, "due_rank"),
        *_optional(Bytewise, "claim_session"),
        *_optional(Moment, "claimed_at", "lease_until", "started_at", "finished_at", "deleted_at"),
        # Long values come last, so that SQLite reads the others without passing over them.
        *_required(PKS, "documents"),
        *_required(TEXTS, "labels"),
        *_required(Json(tuple[Reference, ...]), "references"),
        *_required(Json(tuple[Criterion, ...]), "acceptance_criteria"),
        *_required(OBJECT, "metadata"),
        *_required(Text, "description"),
        UniqueConstraint("enterprise", "project", "number"),
        *_refers("project", "project"),
        *_refers("work_item", "parent"),
        *_refers("member", "assignee", "creator", "holder", "holder_for"),
        *(each for name in ("sprint", "milestone", "release") for each in _refers(name, name)),
    )
    live, workable = item.c.deleted_at.is_(None), item.c.workable == true()
    listed = ("status", "priority", "order", "pk")
    worked = ("urgency", "due_rank", "-waiters", "order", "pk")
    filtered = ("level", "type", "blocked")
    _index(item, "project_list", "project", *listed, *filtered, where=live)
    _index(item, "list", *listed, "project", *filtered, where=live)
    _index(item, "project_ready", "project", *listed, where=workable & live)
    _index(item, "ready", *listed, where=workable & live)
    _index(item, "project_queue", "project", *worked, where=workable)
    _index(item, "queue", *worked, where=workable)
    for name in ("assignee", "sprint", "milestone", "release", "stage"):
        _index(item, name, name, *listed, "project", *filtered, "deleted_at", where=item.c[name].is_not(None))
    _index(item, "inbox", "assignee", "status", "blocked", *worked, where=item.c.assignee.is_not(None) & live)
    _index(item, "creation", "project", "pk", "status", "level", where=live)
    _index(item, "parent", "parent", "order", "pk", where=item.c.parent.is_not(None))
    _index(item, "holder", "holder", "holder_for", "lease_until", where=item.c.holder.is_not(None))
    _index(item, "session", "claim_session", where=item.c.claim_session.is_not(None))
    _index(item, "path", "path")
    _index(item, "update", "project", "updated_at", "pk", "status", "level")
    _index(item, "finish", "project", "finished_at", where=item.c.finished_at.is_not(None))
    _index(item, "deletion", "project", "deleted_at", where=item.c.deleted_at.is_not(None))
    _index(item, "due", "project", "status", "due_rank", "pk", where=live)
    _index(item, "title", "project", "title", "pk", where=live)


def _declare_item_parts(metadata: MetaData) -> None:
    link = _tenant_table(
        metadata,
        "link",
        ("source", "type", "target"),
        *_required(Number, "source", "target"),
        *_required(Text, "type"),
        *_refers("work_item", "source", "target"),
    )
    _index(link, "target", "target", "type", "source")
    comment = _entity_table(
        metadata,
        "comment",
        *_required(Number, "item", "author", "project"),
        *_optional(Number, "acting_for"),
        *_optional(Moment, "deleted_at"),
        *_required(Boolean, "withdrawn"),
        *_required(Text, "body"),
        *_refers("work_item", "item"),
        *_refers("member", "author", "acting_for"),
    )
    _index(comment, "item", "item", "pk")
    origin = _tenant_table(
        metadata,
        "origin",
        ("source", "ref"),
        *_required(Bytewise, "source", "ref", "correlation_id"),
        *_required(Number, "item", "cursor"),
        *_optional(Moment, "as_of"),
        *_required(Text, "applied"),
        *_refers("work_item", "item"),
    )
    _index(origin, "item", "item")


def _declare_counters(metadata: MetaData) -> None:
    _tenant_table(
        metadata,
        "tally",
        ("facet", "project", "owner", "status", "priority", "level", "type", "blocked"),
        *_required(Number, "project", "owner", "amount"),
        *_required(Bytewise, "facet", "level", "type"),
        *_required(STATUS, "status"),
        *_required(PRIORITY, "priority"),
        *_required(Boolean, "blocked"),
        *_required(Double, "points"),
    )
    _tenant_table(
        metadata,
        "flow",
        ("owner", "day", "status"),
        *_required(Number, "owner", "amount", "completed"),
        *_required(Day, "day"),
        *_required(STATUS, "status"),
        *_required(Double, "points"),
    )


def _declare_bookkeeping(metadata: MetaData) -> None:
    change = _tenant_table(
        metadata,
        "change",
        ("cursor",),
        *_required(Number, "cursor", "actor"),
        *_optional(Number, "acting_for", "subject", "item", "project", "other_project", "cause"),
        *_required(Text, "action", "entity", "id"),
        *_required(Bytewise, "session", "correlation_id"),
        *_required(Moment, "at"),
        *_required(Boolean, "forced", "was_latest"),
        *_required(OBJECT, "old", "new"),
    )
    _index(change, "project", "project", "cursor")
    _index(change, "item", "item", "cursor")
    _index(change, "actor", "actor", "cursor")
    _index(change, "person", "acting_for", "cursor", where=change.c.acting_for.is_not(None))
    _index(change, "correlation", "correlation_id", "cursor")
    _index(change, "session", "session", "cursor")
    _index(change, "time", "at", where=change.c.was_latest == true())
    session = _tenant_table(
        metadata,
        "session",
        ("key_hash",),
        *_required(Bytewise, "key_hash", "uuid"),
        *_required(Number, "actor"),
        *_optional(Number, "acting_for", "api_key"),
        *_optional(Text, "project", "item"),
        *_required(Text, "kind"),
        *_required(Moment, "created_at", "seen_at"),
    )
    Index("session_directory", session.c.key_hash)
    _index(session, "use", "seen_at")
    _tenant_table(
        metadata,
        "refusal",
        ("name", "day"),
        *_required(Bytewise, "name"),
        *_required(Day, "day"),
        *_required(Number, "attempts"),
    )
    _tenant_table(
        metadata,
        "bookmark",
        ("project", "space", "key"),
        *_required(Number, "project"),
        *_required(Bytewise, "space", "key"),
        *_required(Json(Any), "value"),
        *_refers("project", "project"),
    )
    receipt = _tenant_table(
        metadata,
        "receipt",
        ("key",),
        *_required(Bytewise, "key"),
        *_required(Moment, "created_at"),
        *_optional(Text, "scope"),
        *_optional(PKS, "projects"),
        *_required(Text, "fingerprint", "result"),
    )
    _index(receipt, "age", "created_at")
