"""SQLite's own SQL."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, Text, bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from todo_engine.store.sql.statements import Statements
from todo_engine.store.sql.tables import declare_tables
from todo_engine.store.sqlite.text_search import SEARCH, SqliteTextSearch

BULK_CACHE_KB = 48_000
# Marks a connection whose cache is to be made small again.
ENLARGED = "todo_engine_enlarged"


class SqliteStatements(Statements):
    def __init__(self) -> None:
        super().__init__(declare_tables(None), SqliteTextSearch())

    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        return column.in_(select(func.json_each(bindparam(name, type_=Text)).table_valued("value").c.value))

    def list_value(self, values: list[Any]) -> Any:
        return msgspec.json.encode(values).decode()

    @contextmanager
    def inserting(
        self, connection: Connection, table: str, names: Collection[str], rows: list[tuple[Any, ...]]
    ) -> Iterator[None]:
        columns, marks = (
            ", ".join(f'"{each}"' for each in names),
            ", ".join("?" * len(names)),
        )
        # The usual 2 MB would have the indexes' pages written out and read back again and again.
        connection.exec_driver_sql(f"PRAGMA cache_size = -{BULK_CACHE_KB}")
        connection.info[ENLARGED] = True
        connection.exec_driver_sql(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
        yield

    def indexing(
        self, connection: Connection, rows: Sequence[Mapping[str, Any]]
    ) -> AbstractContextManager[None]:
        return self.inserting(
            connection, SEARCH.name, ("rowid", "words"), [tuple(row.values()) for row in rows]
        )

    def upsert(self, table: Table) -> Any:
        return insert(table)
