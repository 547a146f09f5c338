"""SQLite's own SQL: lists as JSON, and full-text search on FTS5."""

from collections.abc import Iterable
from typing import Any

import msgspec
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    Table,
    Text,
    bindparam,
    column,
    func,
    select,
    table,
    text,
)
from sqlalchemy.dialects.sqlite import insert

from todo_engine.domain.query import Matches
from todo_engine.domain.words import SearchText
from todo_engine.store.sql.columns import Number
from todo_engine.store.sql.statements import TENANT, Statements
from todo_engine.store.sql.tables import declare_tables

SEARCH = table("search", column("rowid", Number), column("search"))
# An FTS5 row has one number for a key, so it holds the enterprise above the pk.
ENTERPRISE_STRIDE = 2**36


class SqliteStatements(Statements):
    search_ddl = (
        "CREATE VIRTUAL TABLE search USING fts5(title, body, "
        "tokenize = \"ascii tokenchars '_'\", detail = column, columnsize = 0)",
    )
    index_statement = text("INSERT OR REPLACE INTO search (rowid, title, body) VALUES (:row, :title, :body)")

    def __init__(self) -> None:
        super().__init__(declare_tables(None))

    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        return column.in_(select(func.json_each(bindparam(name, type_=Text)).table_valued("value").c.value))

    def list_value(self, values: list[Any]) -> Any:
        return msgspec.json.encode(values).decode()

    def matching(self, query: BindParameter[Any]) -> Select[Any]:
        return select(SEARCH.c.rowid - TENANT * ENTERPRISE_STRIDE).where(
            SEARCH.c.search.bool_op("MATCH")(query)
        )

    def search_query(self, enterprise: int, condition: Matches) -> str:
        groups = (
            " OR ".join(f'"{enterprise}_{term.word}"{"*" if term.prefix else ""}' for term in group)
            for group in condition.groups
        )
        return " AND ".join(f"({group})" for group in groups)

    def search_row(self, enterprise: int, pk: int, text: SearchText) -> dict[str, Any]:
        # Each word carries its enterprise, so no query can match, or pay for, another's entries.
        def tokens(words: Iterable[str]) -> str:
            return " ".join(f"{enterprise}_{word}" for word in words)

        return {
            "row": enterprise * ENTERPRISE_STRIDE + pk,
            "title": tokens(text.title),
            "body": tokens(text.body),
        }

    def upsert(self, table: Table) -> Any:
        return insert(table)
