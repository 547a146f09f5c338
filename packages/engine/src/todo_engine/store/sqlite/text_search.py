"""Full-text search on FTS5. The words come ready made, so its tokenizer only splits at spaces."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Select,
    Text,
    bindparam,
    column,
    func,
    literal_column,
    select,
    table,
    text,
)

from todo_engine.domain.query import Groups, Matches
from todo_engine.domain.words import Term, Words
from todo_engine.store.sql.columns import Number
from todo_engine.store.sql.statements import TENANT
from todo_engine.store.sql.text_search import Bound, Run, TextSearch

SEARCH = table("search", column("rowid", Number), column("search"))
# Where FTS5 keeps each row as it was given, in c0.
CONTENT = table("search_content", column("id", Number), column("c0"))
# An FTS5 row has one number for a key, so it holds the enterprise above the pk.
ENTERPRISE_STRIDE = 2**36
FIRST_ROW = TENANT * literal_column(str(ENTERPRISE_STRIDE))
ROW_TEST = "todo_engine_holds"
# With fewer rows, gathering the matches of a word's start is as quick as any way round it.
SMALL_STORE = 20_000
MOST_SPELT_OUT = 24
# It hops from each word to the next, past the rows that have it. The first is the start itself.
WORDS_STARTING = text(f"""
    WITH RECURSIVE found (word) AS (
        SELECT :start UNION ALL
        SELECT (SELECT term FROM search_word WHERE term >= word || ' ' AND term <= :start || x'ff' LIMIT 1)
        FROM found WHERE word IS NOT NULL LIMIT {MOST_SPELT_OUT + 1}
    ) SELECT word FROM found WHERE word IS NOT NULL
""").columns(column("word", Text))


def row_holds(words: str, query: str) -> bool:
    """The SQL function `ROW_TEST`."""
    return _row_test(query)(words)


@lru_cache(64)
def _row_test(query: str) -> Callable[[str], bool]:
    wanted, *unwanted = msgspec.json.decode(query)

    def has_all(words: str, groups: list[list[str]]) -> bool:
        return all(any(map(words.__contains__, group)) for group in groups)

    return lambda words: has_all(words, wanted) and not any(has_all(words, each) for each in unwanted)


def _starts(*parts: Groups) -> set[Term]:
    return {term for groups in parts for group in groups for term in group if term.prefix}


def _words_starting(run: Run, enterprise: int, term: Term) -> list[Term]:
    rows = run(WORDS_STARTING, {"start": f"{enterprise}_{term.word}"})
    return [Term(word.partition("_")[2]) for (word,) in rows]


def _replaced(groups: Groups, words: Mapping[Term, list[Term]]) -> Groups:
    return tuple(tuple(word for term in group for word in words.get(term, [term])) for group in groups)


class SqliteTextSearch(TextSearch):
    ddl = (
        "CREATE VIRTUAL TABLE search USING fts5(words, "
        "tokenize = \"ascii tokenchars '_'\", detail = none, columnsize = 0)",
        "CREATE VIRTUAL TABLE search_word USING fts5vocab(search, instance)",
        # Each match of a word costs a walk along one page of its project's tag, so pages are kept short.
        "INSERT INTO search (search, rank) VALUES ('pgsz', 1000)",
    )
    write = text("INSERT OR REPLACE INTO search (rowid, words) VALUES (:row, :words)")
    read = text(
        f"SELECT value, c0 FROM json_each(:pks), search_content AS kept "
        f"WHERE kept.id = :tenant * {ENTERPRISE_STRIDE} + value"
    ).columns(column("value", Number), column("c0", Text))
    scan_cost, unordered_scan_cost, join_cost = 40, 40, 20

    def gathers_all(self, condition: Matches) -> bool:
        # FTS5 reads whole words as a stream.
        return bool(_starts(condition.groups, *condition.without))

    def find(
        self, run: Run, enterprise: int, condition: Matches, limit: int, high: int, *, in_order: bool = True
    ) -> list[int]:
        """In a large store, the start of a word is spelt out as the whole words that the index has."""
        if high > SMALL_STORE and (starts := _starts(condition.groups, *condition.without)):
            some = {term: _words_starting(run, enterprise, term) for term in starts}
            every = {term: words for term, words in some.items() if len(words) <= MOST_SPELT_OUT}
            without = tuple(_replaced(each, every) for each in condition.without)
            is_same = _starts(condition.groups) <= every.keys()
            if is_same or not in_order:
                whole = Matches(_replaced(condition.groups, some), without)
                found = self._from_index(run, enterprise, whole, limit, high, in_order=in_order)
                if is_same or len(found) == limit:
                    return found
        # Where few should match and many do, the newest are the most use.
        return super().find(run, enterprise, condition, limit, high, in_order=in_order or condition.is_rare)

    def row(self, enterprise: int, pk: int, words: Words) -> dict[str, Any]:
        spelt = f" {enterprise}_".join(("", *words)) + " "
        return {"row": enterprise * ENTERPRISE_STRIDE + pk, "words": spelt}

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

    def newest(self, limit: int, low: Bound, high: Bound, *, by_row: bool, in_order: bool) -> Select[Any]:
        query: BindParameter[str] = bindparam("query")
        row = CONTENT.c.id if by_row else SEARCH.c.rowid
        matches = (
            getattr(func, ROW_TEST)(CONTENT.c.c0, query)
            if by_row
            else SEARCH.c.search.bool_op("MATCH")(query)
        )
        found = select((row - FIRST_ROW).label("pk")).where(
            matches, row >= FIRST_ROW + low, row < FIRST_ROW + high
        )
        # FTS5 reads forwards in half the time.
        return (found.order_by(row.desc()) if in_order else found).limit(literal_column(str(limit)))
