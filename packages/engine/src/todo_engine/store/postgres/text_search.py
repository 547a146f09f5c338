"""Full-text search on a tsvector with a GIN index. The words come ready made, so no dictionary is used."""

from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    Text,
    any_,
    bindparam,
    cast,
    column,
    func,
    literal_column,
    select,
    table,
)
from sqlalchemy.dialects.postgresql import ARRAY, TSQUERY, TSVECTOR, insert

from todo_engine.domain.query import Groups, Matches
from todo_engine.domain.words import Words
from todo_engine.store.sql.columns import Number
from todo_engine.store.sql.statements import TENANT
from todo_engine.store.sql.text_search import Bound, TextSearch

SCHEMA = "todo_engine"
# Every search reads the index's whole list of pending rows, so writers keep it short.
SHORT_PENDING_LIST = "SET LOCAL gin_pending_list_limit = '256kB'"
LONG_PENDING_LIST = "SET LOCAL gin_pending_list_limit = '8MB'"
INDEX_ROWS = f"""
    INSERT INTO {SCHEMA}.search (enterprise, pk, words)
    SELECT enterprise, pk, words::tsvector
    FROM unnest(%b::bigint[], %b::bigint[], %b::text[]) AS given (enterprise, pk, words)
"""
SEARCH = table("search", column("enterprise"), column("pk", Number), column("words"), schema=SCHEMA)


def _tsquery(query: BindParameter[Any]) -> ColumnElement[Any]:
    # In a subquery, so that it is parsed once and not for each row.
    return select(cast(cast(query, Text), TSQUERY)).scalar_subquery()


def _scanned(query: BindParameter[Any]) -> list[ColumnElement[bool]]:
    # The function behind `@@`, which the GIN index cannot serve.
    return [
        SEARCH.c.enterprise == select(TENANT).scalar_subquery(),
        func.ts_match_vq(SEARCH.c.words, _tsquery(query)),
    ]


def _indexed(query: BindParameter[Any]) -> list[ColumnElement[bool]]:
    # Adding 0 keeps the primary key from being used in place of the GIN index.
    return [
        SEARCH.c.enterprise + literal_column("0") == TENANT,
        SEARCH.c.words.bool_op("@@")(_tsquery(query)),
    ]


class PostgresTextSearch(TextSearch):
    ddl = (
        f"CREATE TABLE {SCHEMA}.search (enterprise bigint, pk bigint, "
        "words tsvector NOT NULL, PRIMARY KEY (enterprise, pk))",
        f"CREATE INDEX search_by_word ON {SCHEMA}.search USING gin (words)",
        f"ALTER TABLE {SCHEMA}.search ALTER enterprise SET (n_distinct = 1)",
    )
    read = select(SEARCH.c.pk, func.array_to_string(func.tsvector_to_array(SEARCH.c.words), " ")).where(
        SEARCH.c.enterprise == TENANT, SEARCH.c.pk == any_(bindparam("pks", type_=ARRAY(Number)))
    )
    scan_cost, unordered_scan_cost, join_cost = 0.3, 1.5, 0.7

    def __init__(self) -> None:
        super().__init__()
        words = cast(bindparam("text", type_=Text), TSVECTOR)
        row = insert(SEARCH).values(enterprise=TENANT, pk=bindparam("entity"), words=words)
        self.write = row.on_conflict_do_update(
            index_elements=["enterprise", "pk"], set_={"words": row.excluded.words}
        )

    def row(self, enterprise: int, pk: int, words: Words) -> dict[str, Any]:
        vector = f"'{enterprise}_" + f"' '{enterprise}_".join(words) + "'"
        return {"tenant": enterprise, "entity": pk, "text": vector}

    def query(self, enterprise: int, condition: Matches, *, by_row: bool) -> str:
        def all_of(groups: Groups) -> str:
            terms = (
                (f"'{enterprise}_{term.word}'{':*' if term.prefix else ''}" for term in each)
                for each in groups
            )
            return " & ".join(f"({' | '.join(each)})" for each in terms)

        return " & ".join([all_of(condition.groups), *(f"!({all_of(each)})" for each in condition.without)])

    def holds(
        self, pk: ColumnElement[int], query: BindParameter[Any], *, by_row: bool
    ) -> ColumnElement[bool]:
        if by_row:
            # As a value and not as EXISTS, which the planner would be free to turn into a join.
            row = select(SEARCH.c.pk).where(SEARCH.c.pk == pk, *_scanned(query))
            return row.correlate_except(SEARCH).scalar_subquery().is_not(None)
        return pk.in_(select(SEARCH.c.pk).where(*_indexed(query)))

    def newest(self, limit: int, low: Bound, high: Bound, *, by_row: bool, in_order: bool) -> Select[Any]:
        query: BindParameter[str] = bindparam("query")
        pk = SEARCH.c.pk if by_row else SEARCH.c.pk + literal_column("0")
        found = select(SEARCH.c.pk).where(pk >= low, pk < high, *(_scanned if by_row else _indexed)(query))
        return (found.order_by(pk.desc()) if in_order else found).limit(literal_column(str(limit)))
