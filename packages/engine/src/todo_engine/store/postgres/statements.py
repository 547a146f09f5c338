"""PostgreSQL's own SQL."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import psycopg
from sqlalchemy import ColumnElement, Connection, Table, TableClause, Text, any_, bindparam, exc, select
from sqlalchemy.dialects.postgresql import ARRAY, insert
from sqlalchemy.types import TypeDecorator

from todo_engine.store.postgres.text_search import (
    LONG_PENDING_LIST,
    SCHEMA,
    SHORT_PENDING_LIST,
    PostgresTextSearch,
)
from todo_engine.store.sql.statements import TENANT, Statements
from todo_engine.store.sql.tables import declare_tables


class PostgresStatements(Statements):
    # In a subquery, so that no plan depends on how many rows the planner thinks this tenant has.
    tenant = select(TENANT).scalar_subquery()

    def __init__(self) -> None:
        super().__init__(declare_tables(SCHEMA), PostgresTextSearch())

    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        stored = column.type.impl_instance if isinstance(column.type, TypeDecorator) else column.type
        return column == any_(bindparam(name, type_=ARRAY(Text if isinstance(stored, Text) else stored)))

    def list_value(self, values: list[Any]) -> Any:
        return values

    def insert_many(self, connection: Connection, table: TableClause, rows: Iterable[Sequence[Any]]) -> bool:
        driver = connection.connection.driver_connection
        if not isinstance(driver, psycopg.Connection):
            return False
        columns = ", ".join(f'"{each.name}"' for each in table.columns)
        statement = f"COPY {SCHEMA}.{table.name} ({columns}) FROM STDIN"
        try:
            with driver.cursor() as cursor, cursor.copy(statement) as copy:
                for row in rows:
                    copy.write_row(row)
        except psycopg.Error as error:
            raise exc.DBAPIError(statement, None, error) from error
        return True

    def index_many(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
        # Merging the rows into the index together takes half the time. The last one sets that off.
        connection.exec_driver_sql(LONG_PENDING_LIST)
        super().index_many(connection, rows[:-1])
        connection.exec_driver_sql(SHORT_PENDING_LIST)
        connection.execute(self.text_search.write, rows[-1])

    def upsert(self, table: Table) -> Any:
        return insert(table)
