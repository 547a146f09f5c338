"""SQLite's own SQL."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, Text, bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from todo_engine.store.sql.statements import Statements
from todo_engine.store.sql.tables import declare_tables
from todo_engine.store.sqlite.text_search import SEARCH, SqliteTextSearch

BULK_CACHE_KB = 32_000
MOST_VALUES = 24_000
# Marks a connection that a large load has left holding much memory.
ENLARGED = "todo_engine_enlarged"


class SqliteStatements(Statements):
    least_relayed = 2_000

    def __init__(self) -> None:
        super().__init__(declare_tables(None), SqliteTextSearch())

    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        return column.in_(select(func.json_each(bindparam(name, type_=Text)).table_valued("value").c.value))

    def list_value(self, values: list[Any]) -> Any:
        return msgspec.json.encode(values).decode()

    def bulk_insert(
        self, connection: Connection, table: str, columns: Mapping[str, Iterable[Any]]
    ) -> Callable[[], None]:
        names = ", ".join(f'"{each}"' for each in columns)
        rows = list(zip(*columns.values(), strict=True))
        return partial(self._insert_rows, connection, f"{table} ({names})", rows)

    def _insert_rows(self, connection: Connection, target: str, rows: list[tuple[Any, ...]]) -> None:
        width = len(rows[0])
        marks = f"({','.join('?' * width)})"
        if ENLARGED not in connection.info:
            if len(rows) < self.least_relayed:
                connection.exec_driver_sql(f"INSERT INTO {target} VALUES {marks}", rows)
                return
            # The usual 2 MB would have the indexes' pages written out and read back again and again.
            connection.exec_driver_sql(f"PRAGMA cache_size = -{BULK_CACHE_KB}")
            connection.info[ENLARGED] = True
        # Each statement has to wait for Python's lock, so one takes many rows. The last is padded, as the
        # driver would keep a statement of each length. OR FAIL spares it a journal of its own.
        step = min(MOST_VALUES // width, self.least_relayed)
        statement = f"INSERT OR FAIL INTO {target} SELECT * FROM (VALUES {','.join([marks] * step)}) LIMIT ?"
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            padding = [0] * (width * (step - len(part)))
            connection.exec_driver_sql(statement, (*chain.from_iterable(part), *padding, len(part)))

    def bulk_index(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> Callable[[], None]:
        target = f"{SEARCH.name} (rowid, words)"
        return partial(self._insert_rows, connection, target, [tuple(row.values()) for row in rows])

    def upsert(self, table: Table) -> Any:
        return insert(table)
