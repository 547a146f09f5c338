"""Turns conditions into SQL.

Building a statement costs more than running it. So conditions are split into a shape and values,
and each shape is built once.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from itertools import count, product
from typing import Any

from attrs import fields_dict
from sqlalchemy import (
    BindParameter,
    Boolean,
    ColumnElement,
    Connection,
    Executable,
    FromClause,
    MetaData,
    Select,
    Table,
    and_,
    bindparam,
    cast,
    delete,
    false,
    func,
    literal_column,
    not_,
    or_,
    select,
    true,
    tuple_,
    union_all,
    update,
)

from todo_engine.domain.query import After, AllOf, Among, AnyOf, Compare, Condition, EachOf, Matches, Not
from todo_engine.domain.records import Record
from todo_engine.store.sql.columns import Number, Ranked
from todo_engine.store.sql.compiled import Compiled, Values
from todo_engine.store.sql.text_search import TextSearch

Shape = tuple[Any, ...]
TENANT = bindparam("tenant", type_=Number)
KEPT_STATEMENTS = 1_000
# How the shape of `subtree` begins.
SUBTREE = ("AllOf", ("compare", "path", ">="))

_OPERATORS: Mapping[str, Callable[[Any, Any], ColumnElement[bool]]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Statements(ABC):
    """The statements of one kind of database. The abstract methods are where databases differ."""

    #: The enterprise that a query is bound to.
    tenant: ColumnElement[int] = TENANT
    #: From this many rows on, a bulk write is worth a thread of its own.
    least_relayed = 500

    def __init__(self, metadata: MetaData, text_search: TextSearch) -> None:
        self.text_search = text_search
        self.metadata = metadata
        self.tables = {table.name: table for table in metadata.tables.values()}
        self.built: Callable[..., Executable] = lru_cache(KEPT_STATEMENTS)(self._build)
        self._compiled = lru_cache(KEPT_STATEMENTS)(Compiled)

    def run(
        self, connection: Connection, statement: Executable, values: Values | Sequence[Values]
    ) -> list[Sequence[Any]]:
        return self._compiled(statement, connection.dialect).run(connection, values)

    @abstractmethod
    def in_list(self, column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
        """`column` is in the list bound to `name`. The SQL is the same for any length."""

    @abstractmethod
    def list_value(self, values: list[Any]) -> Any:
        """What to bind for `in_list`."""

    @abstractmethod
    def upsert(self, table: Table) -> Any:
        """The dialect's INSERT, which has `on_conflict_do_update`."""

    def sending(self, connection: Connection) -> AbstractContextManager[object]:
        """In this block, a write need not wait for the database's answer."""
        return nullcontext()

    def loads_in_bulk(self, connection: Connection) -> bool:
        """Whether this connection's driver can do `bulk_insert` and `bulk_index`."""
        return True

    @abstractmethod
    def bulk_insert(
        self, connection: Connection, table: str, columns: Mapping[str, Iterable[Any]]
    ) -> Callable[[], None]:
        """What inserts these columns of the driver's values. Until it runs, the connection may be busy."""

    @abstractmethod
    def bulk_index(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> Callable[[], None]:
        """The same for new entities' rows in the full-text index."""

    def split(
        self, kind: type[Record], where: Iterable[Condition], enterprise: int | None
    ) -> tuple[Shape, dict[str, Any]]:
        values: list[Any] = []
        shape = tuple(self._split(kind, condition, enterprise or 0, values) for condition in where)
        return shape, {f"p{number}": value for number, value in enumerate(values)} | {"tenant": enterprise}

    def _split(self, kind: type[Record], condition: Condition, enterprise: int, values: list[Any]) -> Shape:
        match condition:
            case Compare(field, "in", choices):
                column_type = self.tables[kind.KIND].c[field].type
                if isinstance(column_type, Ranked):
                    choices = [column_type.names.index(choice) for choice in choices]
                values.append(self.list_value(choices))
                return "in", field
            # These go into the SQL itself, or no partial index could serve the statement.
            case Compare(field, sign, None | True | False as constant):
                return "constant", field, sign, constant
            case Compare(field, sign, value):
                values.append(value)
                return "compare", field, sign
            case AnyOf(parts) | AllOf(parts) | EachOf(parts):
                shapes = (self._split(kind, part, enterprise, values) for part in parts)
                return type(condition).__name__, *shapes
            case Not(part):
                return "not", self._split(kind, part, enterprise, values)
            case Among(field, other, source, parts):
                shapes = (self._split(other, part, enterprise, values) for part in parts)
                return "among", field, other.KIND, source, *shapes
            case After(order, position):
                values.extend(position)
                return "after", *order
            case _:
                assert isinstance(condition, Matches)
                values.append(self.text_search.query(enterprise, condition, by_row=condition.by_row))
                return "matches", condition.by_row

    def _clause(self, table: Table, shape: Shape, names: Iterator[str]) -> ColumnElement[bool]:
        match shape:
            case ("in", field):
                return self.in_list(table.c[field], next(names))
            case ("constant", field, sign, constant):
                return _OPERATORS[sign](table.c[field], constant)
            case ("compare", field, sign):
                return _OPERATORS[sign](table.c[field], bindparam(next(names), type_=table.c[field].type))
            # As a list, an index can seek each value.
            case ("EachOf", first, *rest) if first[0] == "compare" and set(rest) == {first}:
                column: ColumnElement[Any] = table.c[first[1]]
                return column.in_([bindparam(next(names), type_=column.type) for _ in shape[1:]])
            case ("AnyOf" | "EachOf", *parts):
                return or_(false(), *(self._clause(table, part, names) for part in parts))
            case ("AllOf", *parts):
                return and_(true(), *(self._clause(table, part, names) for part in parts))
            case ("not", part):
                return not_(func.coalesce(self._clause(table, part, names), false(), type_=Boolean))
            case ("among", field, other, source, *parts):
                inner = self.tables[other]
                found = select(inner.c[source]).where(*self._where(inner, tuple(parts), names))
                return table.c[field].in_(found.correlate(None))
            case ("after", *order):
                columns = [table.c[field.lstrip("-")] for field in order]
                position = tuple_(*(bindparam(next(names), type_=column.type) for column in columns))
                return tuple_(*columns) < position if order[0][0] == "-" else tuple_(*columns) > position
            case _:
                return self.text_search.holds(table.c.pk, bindparam(next(names)), by_row=shape[1])

    def _where(
        self, table: Table, shape: Shape, names: Iterator[str] | None = None, *, bound: bool = True
    ) -> list[ColumnElement[bool]]:
        names = names or (f"p{number}" for number in count())
        clauses = [self._clause(table, part, names) for part in shape]
        return [tenant_column(table) == self.tenant, *clauses] if bound else clauses

    def _build(self, verb: str, kind: type[Record], *details: Any) -> Executable:
        statement: Executable = getattr(self, f"_{verb}")(self.tables[kind.KIND], kind, *details)
        return statement

    def _find(
        self, table: Table, kind: type[Record], shape: Shape, order: tuple[str, ...], limit: int | None
    ) -> Select[Any]:
        columns = [table.c[name] for name in fields_dict(kind)]
        statement = select(*columns).where(*self._where(table, shape))
        if order and any(part[:2] == SUBTREE for part in shape):
            # A subtree is read whole and sorted. A plan that was made for a large one would walk the
            # sort's index instead, and be kept for small ones, through every item of the enterprise.
            first = table.c[order[0].lstrip("-")]
            unindexed = func.coalesce(first, first)
            statement = statement.order_by(unindexed.desc() if order[0][0] == "-" else unindexed)
        statement = statement.order_by(*_sorted(table, order))
        # With the limit as a parameter, PostgreSQL would plan for a tenth of the table.
        return statement if limit is None else statement.limit(_constant(limit)).offset(_constant(0))

    def _merge(
        self, table: Table, kind: type[Record], shape: Shape, order: tuple[str, ...], limit: int, skipped: int
    ) -> Executable:
        """Takes the first rows for each condition of each `EachOf`, and sorts only those."""
        names, choices = (f"p{number}" for number in count()), []
        for part in shape:
            parts = part[1:] if part[0] == "EachOf" else [part]
            choices.append([self._clause(table, each, names) for each in parts])
        fields = dict.fromkeys((*fields_dict(kind), *(field.lstrip("-") for field in order)))
        run = select(*(table.c[name] for name in fields)).where(tenant_column(table) == self.tenant)
        run = run.order_by(*_sorted(table, order)).limit(_constant(limit + skipped))
        rows = union_all(
            *(select(run.where(*clauses).subquery()) for clauses in product(*choices))
        ).subquery()
        merged = select(*(rows.c[name] for name in fields_dict(kind))).order_by(*_sorted(rows, order))
        return merged.limit(_constant(limit)).offset(_constant(skipped))

    def _values(
        self, table: Table, kind: type[Record], shape: Shape, fields: tuple[str, ...], limit: int | None
    ) -> Executable:
        statement = select(*(table.c[name] for name in fields)).where(*self._where(table, shape))
        return statement if limit is None else statement.limit(_constant(limit)).offset(_constant(0))

    def _skip(self, table: Table, kind: type[Record], *details: Any) -> Executable:
        return self._find(table, kind, *details).offset(bindparam("skipped", type_=Number))

    def _lock(self, table: Table, kind: type[Record]) -> Executable:
        # NO KEY UPDATE, so that rows which only refer to the enterprise can still be inserted.
        return self._find(table, kind, (), (), None).with_for_update(key_share=True)

    def _count(self, table: Table, kind: type[Record], shape: Shape, most: int | None) -> Executable:
        matches = select(_constant(1)).select_from(table).where(*self._where(table, shape))
        return select(func.count()).select_from(
            (matches.limit(_constant(most)) if most else matches).subquery()
        )

    def _sums(self, table: Table, kind: type[Record], shape: Shape, by: tuple[str, ...]) -> Executable:
        groups = [table.c[name] for name in by]
        sums = [cast(func.sum(table.c[name]), table.c[name].type) for name in kind.SUMMED]
        return select(*groups, *sums).where(*self._where(table, shape)).group_by(*groups)

    def _aggregate(
        self, table: Table, kind: type[Record], shape: Shape, function: str, field: str
    ) -> Executable:
        return select(getattr(func, function)(table.c[field])).where(*self._where(table, shape))

    def _insert(self, table: Table, kind: type[Record]) -> Executable:
        return table.insert().inline()

    def _update(self, table: Table, kind: type[Record], changed: tuple[str, ...]) -> Executable:
        key = [column == bindparam(f"key_{column.name}") for column in table.primary_key]
        return update(table).where(*key).values(_assignments(table, changed))

    def _update_unlocked(
        self, table: Table, kind: type[Record], shape: Shape, changed: tuple[str, ...]
    ) -> Executable:
        key = [column for column in table.primary_key if column.name != "enterprise"]
        free = select(*key).where(*self._where(table, shape)).correlate(None)
        free = free.with_for_update(key_share=True, skip_locked=True)
        statement = update(table).where(tenant_column(table) == TENANT, tuple_(*key).in_(free))
        return statement.values(_assignments(table, changed))

    def _accumulate(self, table: Table, kind: type[Record]) -> Any:
        statement = self.upsert(table)
        sums = {c.name: c + statement.excluded[c.name] for c in table.columns if not c.primary_key}
        return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=sums)

    def _delete(self, table: Table, kind: type[Record], shape: Shape) -> Executable:
        return delete(table).where(*self._where(table, shape))

    def _chain(self, link: Table, kind: type[Record], upstream: bool) -> Executable:
        item = self.tables["work_item"]
        near, far = (link.c.target, link.c.source) if upstream else (link.c.source, link.c.target)
        first = select(item.c.pk).where(item.c.enterprise == TENANT, self.in_list(item.c.pk, "p0"))
        reached = first.cte("reached", recursive=True)
        step = select(far).where(link.c.enterprise == TENANT, link.c.type == "blocks", near == reached.c.pk)
        return select(reached.union(step).c.pk)

    def _across(
        self, table: Table, kind: type[Record], shape: Shape, limit: int | None, owners: bool
    ) -> Executable:
        """The directory's statement, and the only one that is not bound to an enterprise."""
        columns = [tenant_column(table)] if owners else [table.c[name] for name in fields_dict(kind)]
        matches = select(*columns).where(*self._where(table, shape, bound=False))
        return (matches if owners else matches.order_by(table.c.pk)).limit(limit)


def tenant_column(table: Table) -> ColumnElement[int]:
    return table.c.pk if table.name == "enterprise" else table.c.enterprise


def _constant(number: int) -> ColumnElement[int]:
    return literal_column(str(int(number)))


def _sorted(source: FromClause, order: tuple[str, ...]) -> list[ColumnElement[Any]]:
    return [source.c[field[1:]].desc() if field[0] == "-" else source.c[field] for field in order]


def _assignments(table: Table, changed: tuple[str, ...]) -> dict[str, BindParameter[Any]]:
    return {name: bindparam(f"new_{name}", type_=table.c[name].type) for name in changed}
