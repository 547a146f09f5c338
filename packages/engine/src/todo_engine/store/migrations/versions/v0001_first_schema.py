"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
moment = sa.DateTime(timezone=True).with_variant(sa.Text(), "sqlite")


def required(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, autoincrement=False) for name in names.split()]


def optional(kind: Any, names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind) for name in names.split()]


def schema() -> str | None:
    name: str | None = op.get_context().version_table_schema
    return name


def table(name: str, *columns: sa.Column[Any], key: str, unique: str = "", refers: str = "") -> None:
    """`unique` lists column groups between commas; `refers` lists column:table pairs."""
    prefix = f"{schema()}." if schema() else ""
    parts: list[Any] = [sa.PrimaryKeyConstraint(*key.split(), name=f"{name}_key")]
    for group in filter(None, map(str.split, unique.split(","))):
        parts.append(sa.UniqueConstraint(*group, name=f"{name}_{'_'.join(group)}_unique"))
    if name != "enterprise" and all(each.nullable for each in columns if f" {each.name}:" in f" {refers}"):
        owner = [f"{prefix}enterprise.pk"]
        parts.append(sa.ForeignKeyConstraint(["enterprise"], owner, name=f"{name}_enterprise_refers"))
    for column, target in (pair.split(":") for pair in refers.split()):
        parts.append(
            sa.ForeignKeyConstraint(
                ["enterprise", column],
                [f"{prefix}{target}.enterprise", f"{prefix}{target}.pk"],
                name=f"{name}_enterprise_{column}_refers",
                deferrable=True,
                initially="DEFERRED",
            )
        )
    op.create_table(name, *columns, *parts, schema=schema())


def index(table: str, name: str, columns: str, where: str | None = None) -> None:
    parts: list[Any] = [sa.column(each[1:]).desc() if each[0] == "-" else each for each in columns.split()]
    on_postgres, on_sqlite = (sa.text(where), sa.text(where.replace("true", "1"))) if where else (None, None)
    op.create_index(name, table, parts, schema=schema(), postgresql_where=on_postgres, sqlite_where=on_sqlite)


def upgrade() -> None:
    table(
        "enterprise",
        *required(number, "pk"),
        *required(bytewise, "uuid slug"),
        *required(sa.Text, "name roster_token signing_secret"),
        *required(number, "last_pk last_change"),
        *optional(moment, "latest_at"),
        *required(moment, "created_at updated_at"),
        key="pk",
        unique="slug",
    )
    table(
        "alias",
        *required(number, "enterprise"),
        *required(bytewise, "space name"),
        *required(number, "target"),
        key="enterprise space name",
    )
    index("alias", "alias_directory", "name")
    table(
        "change",
        *required(number, "enterprise cursor actor"),
        *optional(number, "acting_for subject item project other_project cause"),
        *required(sa.Text, "action entity id"),
        *required(bytewise, "session correlation_id"),
        *required(moment, "at"),
        *required(sa.Boolean, "forced was_latest"),
        *required(sa.Text, "old new"),
        key="enterprise cursor",
    )
    index("change", "change_by_actor", "enterprise actor cursor")
    index("change", "change_by_correlation", "enterprise correlation_id cursor")
    index("change", "change_by_item", "enterprise item cursor")
    index("change", "change_by_person", "enterprise acting_for cursor", "acting_for IS NOT NULL")
    index("change", "change_by_project", "enterprise project cursor")
    index("change", "change_by_session", "enterprise session cursor")
    index("change", "change_by_time", "enterprise at", "was_latest = true")
    table(
        "flow",
        *required(number, "enterprise owner amount completed"),
        *required(bytewise, "day"),
        *required(sa.SmallInteger, "status"),
        *required(sa.Double, "points"),
        key="enterprise owner day status",
    )
    table(
        "member",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *required(bytewise, "name"),
        *required(sa.Text, "kind role"),
        *required(sa.Boolean, "approved"),
        *required(sa.Text, "aliases"),
        *optional(sa.Text, "email avatar_url external_id"),
        *optional(number, "github_id"),
        *optional(sa.Text, "projects"),
        *required(sa.Text, "members"),
        key="enterprise pk",
        unique="enterprise uuid",
    )
    table(
        "receipt",
        *required(number, "enterprise"),
        *required(bytewise, "key"),
        *required(moment, "created_at"),
        *optional(sa.Text, "scope projects"),
        *required(sa.Text, "fingerprint result"),
        key="enterprise key",
    )
    index("receipt", "receipt_by_age", "enterprise created_at")
    table(
        "refusal",
        *required(number, "enterprise"),
        *required(bytewise, "name day"),
        *required(number, "attempts"),
        key="enterprise name day",
    )
    table(
        "session",
        *required(number, "enterprise"),
        *required(bytewise, "key_hash uuid"),
        *required(number, "actor"),
        *optional(number, "acting_for api_key"),
        *optional(sa.Text, "project item"),
        *required(sa.Text, "kind"),
        *required(moment, "created_at seen_at"),
        key="enterprise key_hash",
    )
    index("session", "session_by_use", "enterprise seen_at")
    index("session", "session_directory", "key_hash")
    table(
        "tally",
        *required(number, "enterprise project owner amount"),
        *required(bytewise, "facet level type"),
        *required(sa.SmallInteger, "status priority"),
        *required(sa.Boolean, "blocked"),
        *required(sa.Double, "points"),
        key="enterprise facet project owner status priority level type blocked",
    )
    table(
        "api_key",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *required(number, "member"),
        *required(sa.Text, "name"),
        *required(bytewise, "key_hash"),
        *required(sa.Boolean, "read_only"),
        *optional(sa.Text, "projects"),
        *optional(moment, "expires_at revoked_at last_used_at"),
        key="enterprise pk",
        unique="enterprise uuid",
        refers="member:member",
    )
    index("api_key", "api_key_by_member", "enterprise member pk")
    index("api_key", "api_key_directory", "key_hash")
    table(
        "project",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *required(bytewise, "key"),
        *required(sa.Text, "name status"),
        *optional(number, "owner"),
        *required(number, "retired_number"),
        *required(sa.Text, "tech_stack stages description"),
        key="enterprise pk",
        unique="enterprise key, enterprise uuid",
        refers="owner:member",
    )
    index("project", "project_directory", "uuid")
    table(
        "bookmark",
        *required(number, "enterprise project"),
        *required(bytewise, "space key"),
        *required(sa.Text, "value"),
        key="enterprise project space key",
        refers="project:project",
    )
    table(
        "document",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *optional(number, "project"),
        *required(bytewise, "name_key"),
        *optional(moment, "deleted_at"),
        *required(sa.Text, "kind title body"),
        key="enterprise pk",
        unique="enterprise uuid",
        refers="project:project",
    )
    index("document", "document_by_name", "enterprise name_key project")
    index("document", "document_by_project", "enterprise project pk")
    table(
        "milestone",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *optional(number, "project"),
        *required(bytewise, "name_key"),
        *optional(moment, "deleted_at"),
        *required(sa.SmallInteger, "status"),
        *optional(bytewise, "due_date"),
        *required(sa.Text, "name description"),
        key="enterprise pk",
        unique="enterprise uuid",
        refers="project:project",
    )
    index("milestone", "milestone_by_name", "enterprise name_key project")
    index("milestone", "milestone_by_project", "enterprise project pk")
    table(
        "release",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *optional(number, "project"),
        *required(bytewise, "name_key"),
        *optional(moment, "deleted_at"),
        *required(sa.SmallInteger, "status"),
        *optional(bytewise, "due_date"),
        *optional(sa.Text, "version"),
        *required(sa.Text, "name description"),
        key="enterprise pk",
        unique="enterprise uuid",
        refers="project:project",
    )
    index("release", "release_by_name", "enterprise name_key project")
    index("release", "release_by_project", "enterprise project pk")
    table(
        "sprint",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *optional(number, "project"),
        *required(bytewise, "name_key"),
        *optional(moment, "deleted_at"),
        *required(sa.SmallInteger, "status"),
        *required(sa.Text, "name goal"),
        *optional(bytewise, "start_date end_date"),
        *optional(moment, "started_at completed_at"),
        *required(number, "carried_over"),
        *required(sa.Double, "carried_points"),
        key="enterprise pk",
        unique="enterprise uuid",
        refers="project:project",
    )
    index("sprint", "sprint_by_name", "enterprise name_key project")
    index("sprint", "sprint_by_project", "enterprise project pk")
    table(
        "work_item",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *required(number, "project number version"),
        *required(bytewise, "key title path"),
        *required(sa.Text, "type level"),
        *required(sa.SmallInteger, "status priority demand pull urgency"),
        *required(sa.Double, "order"),
        *required(sa.Boolean, "blocked parked workable"),
        *optional(
            number,
            "parent assignee creator holder holder_for deleted_with sprint milestone release last_note",
        ),
        *optional(bytewise, "stage source"),
        *required(
            number,
            "child_count open_children done_children comment_count links_in links_out "
            "open_prerequisites waiters",
        ),
        *optional(sa.Double, "points estimate_hours"),
        *optional(bytewise, "start_date due_date defer_until wakes_on"),
        *required(bytewise, "due_rank"),
        *optional(bytewise, "claim_session"),
        *optional(moment, "claimed_at lease_until started_at finished_at deleted_at"),
        *required(sa.Text, "documents labels references acceptance_criteria metadata description"),
        key="enterprise pk",
        unique="enterprise project number, enterprise uuid",
        refers="assignee:member creator:member holder:member holder_for:member milestone:milestone "
        "parent:work_item project:project release:release sprint:sprint",
    )
    index(
        "work_item",
        "work_item_by_assignee",
        "enterprise assignee status priority order pk project level type blocked deleted_at",
        "assignee IS NOT NULL",
    )
    index("work_item", "work_item_by_deletion", "enterprise project deleted_at", "deleted_at IS NOT NULL")
    index("work_item", "work_item_by_due", "enterprise project status due_rank pk", "deleted_at IS NULL")
    index("work_item", "work_item_by_finish", "enterprise project finished_at", "finished_at IS NOT NULL")
    index(
        "work_item", "work_item_by_holder", "enterprise holder holder_for lease_until", "holder IS NOT NULL"
    )
    index(
        "work_item",
        "work_item_by_list",
        "enterprise status priority order pk project level type blocked",
        "deleted_at IS NULL",
    )
    index(
        "work_item",
        "work_item_by_milestone",
        "enterprise milestone status priority order pk project level type blocked deleted_at",
        "milestone IS NOT NULL",
    )
    index("work_item", "work_item_by_creation", "enterprise project pk status level", "deleted_at IS NULL")
    index(
        "work_item",
        "work_item_by_inbox",
        "enterprise assignee status blocked urgency due_rank -waiters order pk",
        "assignee IS NOT NULL AND deleted_at IS NULL",
    )
    index("work_item", "work_item_by_parent", "enterprise parent order pk", "parent IS NOT NULL")
    index("work_item", "work_item_by_path", "enterprise path")
    index(
        "work_item",
        "work_item_by_project_list",
        "enterprise project status priority order pk level type blocked",
        "deleted_at IS NULL",
    )
    index(
        "work_item",
        "work_item_by_project_queue",
        "enterprise project urgency due_rank -waiters order pk",
        "workable = true",
    )
    index(
        "work_item",
        "work_item_by_project_ready",
        "enterprise project status priority order pk",
        "workable = true AND deleted_at IS NULL",
    )
    index(
        "work_item", "work_item_by_queue", "enterprise urgency due_rank -waiters order pk", "workable = true"
    )
    index(
        "work_item",
        "work_item_by_ready",
        "enterprise status priority order pk",
        "workable = true AND deleted_at IS NULL",
    )
    index(
        "work_item",
        "work_item_by_release",
        "enterprise release status priority order pk project level type blocked deleted_at",
        "release IS NOT NULL",
    )
    index("work_item", "work_item_by_session", "enterprise claim_session", "claim_session IS NOT NULL")
    index(
        "work_item",
        "work_item_by_sprint",
        "enterprise sprint status priority order pk project level type blocked deleted_at",
        "sprint IS NOT NULL",
    )
    index(
        "work_item",
        "work_item_by_stage",
        "enterprise stage status priority order pk project level type blocked deleted_at",
        "stage IS NOT NULL",
    )
    index("work_item", "work_item_by_title", "enterprise project title pk", "deleted_at IS NULL")
    index("work_item", "work_item_by_update", "enterprise project updated_at pk status level")
    table(
        "comment",
        *required(number, "enterprise pk"),
        *required(bytewise, "uuid"),
        *required(moment, "created_at updated_at"),
        *required(number, "item author project"),
        *optional(number, "acting_for"),
        *optional(moment, "deleted_at"),
        *required(sa.Boolean, "withdrawn"),
        *required(sa.Text, "body"),
        key="enterprise pk",
        unique="enterprise uuid",
        refers="acting_for:member author:member item:work_item",
    )
    index("comment", "comment_by_item", "enterprise item pk")
    table(
        "link",
        *required(number, "enterprise source target"),
        *required(sa.Text, "type"),
        key="enterprise source type target",
        refers="source:work_item target:work_item",
    )
    index("link", "link_by_target", "enterprise target type source")
    table(
        "origin",
        *required(number, "enterprise"),
        *required(bytewise, "source ref correlation_id"),
        *required(number, "item cursor"),
        *optional(moment, "as_of"),
        *required(sa.Text, "applied"),
        key="enterprise source ref",
        refers="item:work_item",
    )
    index("origin", "origin_by_item", "enterprise item")
    if schema():
        op.execute(
            "CREATE TABLE todo_engine.search (enterprise bigint, pk bigint, "
            "words tsvector NOT NULL, PRIMARY KEY (enterprise, pk))"
        )
        op.execute(
            "CREATE INDEX search_by_word ON todo_engine.search USING gin "
            "((words || array_to_tsvector(ARRAY[enterprise::text || '__block_' || (pk / 32768)::text])))"
        )
        op.execute("ALTER TABLE todo_engine.search ALTER enterprise SET (n_distinct = 1)")
    else:
        op.execute(
            'CREATE VIRTUAL TABLE search USING fts5(words, tokenize = "ascii '
            "tokenchars '_'\", detail = none, columnsize = 0)"
        )
        op.execute("CREATE VIRTUAL TABLE search_word USING fts5vocab(search, instance)")
        op.execute("INSERT INTO search (search, rank) VALUES ('pgsz', 1000)")
