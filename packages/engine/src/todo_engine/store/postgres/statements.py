"""PostgreSQL's own SQL: arrays, and full-text search on a tsvector."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    Table,
    Text,
    any_,
    bindparam,
    cast,
    column,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import ARRAY, TSQUERY, TSVECTOR, insert
from sqlalchemy.types import TypeDecorator

from todo_engine.domain.query import Matches
from todo_engine.domain.words import SearchText
from todo_engine.store.sql.statements import TENANT, Statements
from todo_engine.store.sql.tables import declare_tables

SCHEMA = "todo_engine"
SEARCH = table("search", column("enterprise"), column("pk"), column("words"), schema=SCHEMA)


class PostgresStatements(Statements):
    search_ddl = (
        f"CREATE TABLE {SCHEMA}.search (enterprise bigint, pk bigint, words tsvector NOT NULL, "
        "PRIMARY KEY (enterprise, pk))",
        # Every search reads the whole pending list, so it is kept short.
        f"CREATE INDEX search_by_word ON {SCHEMA}.search USING gin (words) "
        "WITH (gin_pending_list_limit = 256)",
    )

    # In a subquery, so that no plan depends on how many rows the planner thinks this tenant has.
    tenant = select(TENANT).scalar_subquery()

    def __init__(self) -> None:
        super().__init__(declare_tables(SCHEMA))
        words = cast(bindparam("text", type_=Text), TSVECTOR)
        row = insert(SEARCH).values(enterprise=TENANT, pk=bindparam("entity"), words=words)
        self.index_statement = row.on_conflict_do_update(
            index_elements=["enterprise", "pk"], set_={"words": row.excluded.words}
        )

    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        stored = column.type.impl_instance if isinstance(column.type, TypeDecorator) else column.type
        return column == any_(bindparam(name, type_=ARRAY(Text if isinstance(stored, Text) else stored)))

    def list_value(self, values: list[Any]) -> Any:
        return values

    def matching(self, query: BindParameter[Any]) -> Select[Any]:
        found = SEARCH.c.words.bool_op("@@")(cast(cast(query, Text), TSQUERY))
        return select(SEARCH.c.pk).where(SEARCH.c.enterprise == self.tenant, found)

    def search_query(self, enterprise: int, condition: Matches) -> str:
        groups = (
            " | ".join(f"'{enterprise}_{term.word}'{':*' if term.prefix else ''}" for term in group)
            for group in condition.groups
        )
        return " & ".join(f"({group})" for group in groups)

    def search_row(self, enterprise: int, pk: int, text: SearchText) -> dict[str, Any]:
        # Each word carries its enterprise, so a small tenant never pays for a large one's entries.
        def lexemes(words: Iterable[str], weight: str) -> list[str]:
            return [f"'{enterprise}_{word}'{weight}" for word in words]

        vector = " ".join(lexemes(text.title, ":1A") + lexemes(text.body, ""))
        return {"tenant": enterprise, "entity": pk, "text": vector}

    def upsert(self, table: Table) -> Any:
        return insert(table)
