"""`Transaction` and `Directory` on a SQLAlchemy connection."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Sized
from contextlib import ExitStack
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, Literal

from attrs import fields_dict
from sqlalchemy import Connection, Executable, Table

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.errors import NotFoundError
from todo_engine.domain.items import LinkRecord
from todo_engine.domain.query import Condition, EachOf, Matches
from todo_engine.domain.records import Record, evolve, per_class
from todo_engine.domain.words import Words
from todo_engine.store.sql.columns import Converted
from todo_engine.store.sql.compiled import Values, is_direct
from todo_engine.store.sql.relay import Relay
from todo_engine.store.sql.statements import Statements

# From this many rows on, the driver's way to load in bulk is the faster.
BULK = 50


@per_class
def _field_names(kind: type[Record]) -> tuple[str, ...]:
    return tuple(fields_dict(kind))


def _records[R: Record](kind: type[R], rows: Iterable[Sequence[Any]]) -> list[R]:
    names, records = _field_names(kind), []
    for row in rows:
        # A row has every field, so the constructor would only cost time.
        record = object.__new__(kind)
        vars(record).update(zip(names, row, strict=True))
        records.append(record)
    return records


class SqlTransaction:
    def __init__(
        self, connection: Connection, statements: Statements, enterprise: int, *, is_shared: bool = False
    ) -> None:
        """`is_shared` says that others may use the connection between calls, so nothing is left in flight."""
        self._connection, self._is_shared = connection, is_shared
        self._statements = statements
        self.tenant = enterprise
        #: What the database is still working on. The block of the transaction ends by waiting for it.
        self.in_flight = ExitStack()
        self._is_sending = False
        self._relay: Relay | None = None

    @property
    def connection(self) -> Connection:
        self._is_sending, self._relay = False, None
        self.in_flight.close()
        return self._connection

    @cached_property
    def enterprise(self) -> EnterpriseRecord:
        return self._read_enterprise(self._statements.built("find", EnterpriseRecord, (), (), None))

    def lock(self) -> None:
        """Become the enterprise's only writer."""
        self.enterprise = self._read_enterprise(self._statements.built("lock", EnterpriseRecord))

    def _read_enterprise(self, statement: Executable) -> EnterpriseRecord:
        rows = self._execute(statement, {"tenant": self.tenant})
        if not rows:
            raise NotFoundError("The enterprise is not in this database.", "Connect again.")
        return _records(EnterpriseRecord, rows)[0]

    def _execute(self, statement: Executable, values: Values | Sequence[Values]) -> list[Sequence[Any]]:
        return self._statements.run(self.connection, statement, values)

    def _write_in_bulk(self, write: Callable[[], None], rows: int) -> None:
        if self._relay is None:
            if not is_direct(self.connection) or self._is_shared or rows < self._statements.least_relayed:
                write()
                return
            self._relay = self.in_flight.enter_context(Relay())
        self._relay.add(write)

    def send(self, statement: Executable, rows: Sequence[Values]) -> None:
        """Writes that follow each other share one round trip."""
        if self._relay:
            self._relay.add(partial(self._statements.run, self._connection, statement, rows))
            return
        if not (self._is_sending or self._is_shared):
            self.in_flight.enter_context(self._statements.sending(self.connection))
            self._is_sending = True
        self._statements.run(self._connection, statement, rows)

    def _run(
        self, verb: str, kind: type[Record], where: Iterable[Condition], *details: Any, **extra: Any
    ) -> list[Sequence[Any]]:
        shape, values = self._statements.split(kind, where, self.tenant)
        return self._execute(self._statements.built(verb, kind, shape, *details), values | extra)

    def find[R: Record](
        self,
        kind: type[R],
        *where: Condition,
        order: tuple[str, ...] = (),
        limit: int | None = None,
        offset: int = 0,
    ) -> list[R]:
        if limit is not None and any(type(each) is EachOf and len(each.conditions) > 1 for each in where):
            return _records(kind, self._run("merge", kind, where, order, limit, offset))
        if offset:
            return _records(kind, self._run("skip", kind, where, order, limit, skipped=offset))
        return _records(kind, self._run("find", kind, where, order, limit))

    def values(
        self, kind: type[Record], fields: tuple[str, ...], *where: Condition, limit: int | None = None
    ) -> list[tuple[Any, ...]]:
        return list(map(tuple, self._run("values", kind, where, fields, limit)))

    def count(self, kind: type[Record], *where: Condition, most: int | None = None) -> int:
        return int(self._run("count", kind, where, most)[0][0])

    def aggregate(
        self, kind: type[Record], function: Literal["max", "sum"], field: str, *where: Condition
    ) -> int | None:
        value = self._run("aggregate", kind, where, function, field)[0][0]
        return None if value is None else int(value)

    def sums(self, kind: type[Record], by: tuple[str, ...], *where: Condition) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._run("sums", kind, where, by)]

    def search(self, matches: Matches, limit: int, before: int | None = None) -> list[int]:
        high = self.enterprise.last_pk + 1 if before is None else before
        return self._statements.text_search.find(self._execute, self.tenant, matches, limit, high)

    def some_matches(self, matches: Matches, limit: int) -> list[int]:
        high, search = self.enterprise.last_pk + 1, self._statements.text_search
        return search.find(self._execute, self.tenant, matches, limit, high, in_order=False)

    def suited(self, matches: Matches, some: Collection[int]) -> Matches:
        return matches._replace(by_row=self._statements.text_search.is_dense(some, self.enterprise.last_pk))

    def insert(self, records: Sequence[Record]) -> None:
        if self._is_bulk(records):
            table = self._statements.tables[records[0].KIND]
            columns = self._driver_columns(table, records)
            write = self._statements.bulk_insert(self._connection, table.name, columns)
            self._write_in_bulk(write, len(records))
        else:
            self._write_rows("insert", records)

    def _is_bulk(self, rows: Sized) -> bool:
        return len(rows) >= BULK and (
            self._relay is not None or self._statements.loads_in_bulk(self._connection)
        )

    def _driver_columns(self, table: Table, records: Sequence[Record]) -> dict[str, Iterable[Any]]:
        """Without those that are empty throughout, as a driver takes as long over a null as over a value."""
        stored, dialect = table.columns.values()[1:], self._connection.dialect
        columns = zip(*map(itemgetter(*(each.name for each in stored)), map(vars, records)), strict=True)
        return {"enterprise": [self.tenant] * len(records)} | {
            each.name: each.type.bind_all(dialect, values) if isinstance(each.type, Converted) else values
            for each, values in zip(stored, columns, strict=True)
            if values[0] is not None or values.count(None) < len(values)
        }

    def accumulate(self, records: Sequence[Record]) -> None:
        self._write_rows("accumulate", records)

    def _write_rows(self, verb: str, records: Sequence[Record]) -> None:
        if records:
            rows = [vars(record) | {"enterprise": self.tenant} for record in records]
            self.send(self._statements.built(verb, type(records[0])), rows)

    def update(self, edits: Sequence[tuple[Record, Mapping[str, Any]]]) -> None:
        batches = defaultdict(list)
        for record, values in edits:
            stored = vars(record) | {"enterprise": self.tenant}
            if isinstance(record, EnterpriseRecord):
                stored["pk"] = self.tenant
                self.enterprise = evolve(self.enterprise, **values)
            key = self._statements.tables[record.KIND].primary_key
            row = {f"key_{column.name}": stored[column.name] for column in key}
            batches[type(record), tuple(values)].append(row | _new(values))
        for (kind, changed), rows in batches.items():
            self.send(self._statements.built("update", kind, changed), rows)

    def update_unlocked(self, kind: type[Record], values: Mapping[str, Any], *where: Condition) -> None:
        self._run("update_unlocked", kind, where, tuple(values), **_new(values))

    def delete(self, kind: type[Record], *where: Condition) -> None:
        self._run("delete", kind, where)

    def index(self, texts: Mapping[int, Words], *, are_new: bool = False) -> None:
        search = self._statements.text_search
        rows = [search.row(self.tenant, pk, text) for pk, text in texts.items()]
        if are_new and self._is_bulk(rows):
            self._write_in_bulk(self._statements.bulk_index(self._connection, rows), len(rows))
        elif rows:
            self.send(search.write, rows)

    def indexed(self, pks: Collection[int]) -> dict[int, set[str]]:
        search, skipped = self._statements.text_search, len(f"{self.tenant}_")
        rows = self._execute(
            search.read, {"tenant": self.tenant, "pks": self._statements.list_value(list(pks))}
        )
        return {pk: {word[skipped:] for word in words.split()} for pk, words in rows}

    def chain(self, items: Collection[int], *, upstream: bool) -> list[int]:
        values = {"tenant": self.tenant, "p0": self._statements.list_value(list(items))}
        statement = self._statements.built("chain", LinkRecord, upstream)
        return [pk for (pk,) in self._execute(statement, values)]


def _new(values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"new_{name}": value for name, value in values.items()}


class SqlDirectory:
    def __init__(self, connection: Connection, statements: Statements) -> None:
        self._connection = connection
        self._statements = statements

    def _run(self, kind: type[Record], where: Iterable[Condition], limit: int | None, *, owners: bool) -> Any:
        shape, values = self._statements.split(kind, where, None)
        statement = self._statements.built("across", kind, shape, limit, owners)
        return self._statements.run(self._connection, statement, values)

    def enterprises(self, *where: Condition, limit: int | None = None) -> list[EnterpriseRecord]:
        return _records(EnterpriseRecord, self._run(EnterpriseRecord, where, limit, owners=False))

    def owners(self, kind: type[Record], *where: Condition) -> list[int]:
        return sorted(pk for (pk,) in self._run(kind, where, None, owners=True))
