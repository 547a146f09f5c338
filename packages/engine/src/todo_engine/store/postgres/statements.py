"""PostgreSQL's own SQL."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import psycopg
from psycopg.copy import Copy, FileWriter
from sqlalchemy import ColumnElement, Connection, Table, Text, any_, bindparam, cast, exc, select
from sqlalchemy.dialects.postgresql import ARRAY, insert
from sqlalchemy.types import TypeDecorator

from todo_engine.store.postgres.text_search import (
    INDEX_ROWS,
    LONG_PENDING_LIST,
    SCHEMA,
    SHORT_PENDING_LIST,
    PostgresTextSearch,
)
from todo_engine.store.sql.compiled import is_direct
from todo_engine.store.sql.statements import TENANT, Statements
from todo_engine.store.sql.tables import declare_tables


@contextmanager
def _driver(connection: Connection, statement: str) -> Iterator[psycopg.Connection[Any]]:
    """The driver's own connection, which fails as SQLAlchemy's would."""
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    try:
        yield driver
    except psycopg.Error as error:
        raise exc.DBAPIError(statement, None, error) from error


class PostgresStatements(Statements):
    # In a subquery, so that no plan depends on how many rows the planner thinks this tenant has.
    tenant = select(TENANT).scalar_subquery()

    def __init__(self) -> None:
        super().__init__(declare_tables(SCHEMA), PostgresTextSearch())

    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        stored = column.type.impl_instance if isinstance(column.type, TypeDecorator) else column.type
        array = ARRAY(Text if isinstance(stored, Text) else stored)
        values: ColumnElement[Any] = bindparam(name, type_=array)
        # In a subquery, or the one plan that suits any list of keys would be made anew for each call.
        return column == any_(cast(select(values).scalar_subquery(), array) if column.key == "pk" else values)

    def list_value(self, values: list[Any]) -> Any:
        return values

    @contextmanager
    def sending(self, connection: Connection) -> Iterator[None]:
        if not is_direct(connection):
            yield
            return
        with _driver(connection, "The writes of a pipeline") as driver, driver.pipeline():
            yield

    def loads_in_bulk(self, connection: Connection) -> bool:
        return isinstance(connection.connection.driver_connection, psycopg.Connection)

    def bulk_insert(
        self, connection: Connection, table: str, columns: Mapping[str, Iterable[Any]]
    ) -> Callable[[], None]:
        names = ", ".join(f'"{each}"' for each in columns)
        statement, data = f"COPY {SCHEMA}.{table} ({names}) FROM STDIN", BytesIO()
        with _driver(connection, statement) as driver, Copy(driver.cursor(), writer=FileWriter(data)) as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

        def write() -> None:
            with _driver(connection, statement) as driver, driver.cursor().copy(statement) as copy:
                copy.write(data.getvalue())

        return write

    def bulk_index(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> Callable[[], None]:
        # Merging the rows into the index together takes half the time. The last one sets that off.
        most, last = (
            [",".join(map(str, column)) for column in zip(*(row.values() for row in part), strict=True)]
            for part in (rows[:-1], rows[-1:])
        )

        def write() -> None:
            with _driver(connection, INDEX_ROWS) as driver, driver.pipeline():
                for setting, columns in ((LONG_PENDING_LIST, most), (SHORT_PENDING_LIST, last)):
                    driver.execute(setting)
                    driver.execute(INDEX_ROWS, columns)

        return write

    def upsert(self, table: Table) -> Any:
        return insert(table)
