"""Runs a statement that SQLAlchemy has compiled once.

Its own way to run one costs several times what the database takes for a lookup by key.
"""

from collections.abc import Callable, Sequence
from typing import Any, cast

from sqlalchemy import ClauseElement, Connection, Dialect, Executable, exc
from sqlalchemy.sql.compiler import SQLCompiler

# The execution option that marks a database engine as made by this library.
OWNED = "todo_engine_owned"
Values = dict[str, Any]


def is_direct(connection: Connection) -> bool:
    """An app's own engine, and any that is listened to, must see every statement."""
    return OWNED in connection.get_execution_options() and not connection.dispatch.before_cursor_execute


class Compiled:
    def __init__(self, statement: Executable, dialect: Dialect) -> None:
        compiled = cast(SQLCompiler, cast(ClauseElement, statement).compile(dialect=dialect))
        self.sql = compiled.string
        self._dialect = dialect
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._names = compiled.positiontup or list(binds)
        self._is_positional = compiled.positional
        self._fixed = {name: bind.effective_value for name, bind in binds.items() if not bind.required}
        inward = (binds[name].type.dialect_impl(dialect).bind_processor(dialect) for name in self._names)
        self._inward = [(place, convert) for place, convert in enumerate(inward) if convert]
        self._columns = getattr(statement, "selected_columns", ())
        self._outward: list[tuple[int, Callable[[Any], Any]]] | None = None

    def parameters(self, values: Values) -> Any:
        given = {**self._fixed, **values} if self._fixed else values
        row = list(map(given.__getitem__, self._names))
        for place, convert in self._inward:
            row[place] = convert(row[place])
        return tuple(row) if self._is_positional else dict(zip(self._names, row, strict=True))

    def run(self, connection: Connection, values: Values | Sequence[Values]) -> list[Sequence[Any]]:
        """Gives the rows, if it selects any. With a list, it runs once for each."""
        rows = [self.parameters(values)] if isinstance(values, dict) else list(map(self.parameters, values))
        if not is_direct(connection):
            result = connection.exec_driver_sql(self.sql, rows)
            return self._converted(result.cursor.description, result.all()) if self._columns else []
        try:
            cursor = connection.connection.cursor()
            if len(rows) == 1:
                cursor.execute(self.sql, rows[0])
            else:
                cursor.executemany(self.sql, rows)
            if not self._columns:
                return []
            return self._converted(self._outward is None and cursor.description, cursor.fetchall())
        except self._dialect.loaded_dbapi.Error as error:
            raise exc.DBAPIError(self.sql, None, error) from error

    def _converted(self, description: Any, rows: Sequence[Sequence[Any]]) -> list[Sequence[Any]]:
        if self._outward is None:
            outward = (
                column.type.dialect_impl(self._dialect).result_processor(self._dialect, described[1])
                for column, described in zip(self._columns, description, strict=True)
            )
            self._outward = [(place, convert) for place, convert in enumerate(outward) if convert]
        converted: list[Any] = list(map(list, rows))
        for place, convert in self._outward:
            for row in converted:
                if row[place] is not None:
                    row[place] = convert(row[place])
        return converted
