"""Full-text search on FTS5. The words come ready made, so its tokenizer only splits at spaces."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    bindparam,
    column,
    func,
    literal_column,
    select,
    table,
    text,
)

from todo_engine.domain.query import Groups, Matches
from todo_engine.domain.words import SearchText
from todo_engine.store.sql.columns import Number
from todo_engine.store.sql.statements import TENANT
from todo_engine.store.sql.text_search import TextSearch

SEARCH = table("search", column("rowid", Number), column("kind"), column("search"))
INDEXED = table("search", column("rowid"), column("words"), column("kind"))
# Where FTS5 keeps each row as it was given: c0 is the words and c1 the kind.
CONTENT = table("search_content", column("id", Number), column("c0"), column("c1"))
# An FTS5 row has one number for a key, so it holds the enterprise above the pk.
ENTERPRISE_STRIDE = 2**36
FIRST_ROW = TENANT * literal_column(str(ENTERPRISE_STRIDE))
ROW_TEST = "todo_engine_holds"


def row_holds(words: str, query: str) -> bool:
    """The SQL function `ROW_TEST`."""
    return _row_test(query)(words)


@lru_cache(64)
def _row_test(query: str) -> Callable[[str], bool]:
    wanted, *unwanted = msgspec.json.decode(query)

    def has_all(words: str, groups: list[list[str]]) -> bool:
        return all(any(map(words.__contains__, group)) for group in groups)

    return lambda words: has_all(words, wanted) and not any(has_all(words, each) for each in unwanted)


class SqliteTextSearch(TextSearch):
    ddl = (
        "CREATE VIRTUAL TABLE search USING fts5(words, kind UNINDEXED, "
        "tokenize = \"ascii tokenchars '_'\", detail = none, columnsize = 0)",
    )
    write = text("INSERT OR REPLACE INTO search (rowid, words, kind) VALUES (:row, :words, :kind)")
    scan_cost, unordered_scan_cost, join_cost = 40, 40, 20

    def gathers_all(self, condition: Matches) -> bool:
        # FTS5 reads whole words as a stream.
        return any(
            term.prefix
            for groups in (condition.groups, *condition.without)
            for group in groups
            for term in group
        )

    def row(self, enterprise: int, pk: int, text: SearchText) -> dict[str, Any]:
        words = f" {enterprise}_".join(("", *text.words)) + " "
        return {"row": enterprise * ENTERPRISE_STRIDE + pk, "words": words, "kind": text.kind}

    def query(self, enterprise: int, condition: Matches, *, by_row: bool) -> str:
        def spelt(groups: Groups, whole: str, prefix: str) -> list[list[str]]:
            return [
                [(prefix if t.prefix else whole).format(f"{enterprise}_{t.word}") for t in each]
                for each in groups
            ]

        parts = (condition.groups, *condition.without)
        if by_row:
            return msgspec.json.encode([spelt(part, " {} ", " {}") for part in parts]).decode()
        each_part = (
            " AND ".join(f"({' OR '.join(each)})" for each in spelt(part, '"{}"', '"{}"*')) for part in parts
        )
        return " NOT ".join(f"({part})" for part in each_part)

    def holds(
        self, pk: ColumnElement[int], query: BindParameter[Any], *, by_row: bool
    ) -> ColumnElement[bool]:
        if by_row:
            row = select(CONTENT.c.id).where(
                CONTENT.c.id == FIRST_ROW + pk, getattr(func, ROW_TEST)(CONTENT.c.c0, query)
            )
            return row.correlate_except(CONTENT).exists()
        # Adding 0 makes it a set to test against: looking each match up would cost ten times as much.
        matches = select(SEARCH.c.rowid - FIRST_ROW).where(SEARCH.c.search.bool_op("MATCH")(query))
        return (pk + literal_column("0")).in_(matches)

    def newest(self, limit: int, *, by_row: bool, in_order: bool) -> Select[Any]:
        query: BindParameter[str] = bindparam("query")
        row, kind = (CONTENT.c.id, CONTENT.c.c1) if by_row else (SEARCH.c.rowid, SEARCH.c.kind)
        matches = (
            getattr(func, ROW_TEST)(CONTENT.c.c0, query)
            if by_row
            else SEARCH.c.search.bool_op("MATCH")(query)
        )
        within = row >= FIRST_ROW + bindparam("low"), row < FIRST_ROW + bindparam("high")
        found = select(row - FIRST_ROW, kind).where(matches, *within)
        return found.order_by(row.desc()).limit(literal_column(str(limit)))
