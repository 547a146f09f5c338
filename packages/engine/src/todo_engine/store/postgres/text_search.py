"""Full-text search on a tsvector with a GIN index. The words come ready made, so no dictionary is used."""

from collections.abc import Callable
from functools import partial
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
from todo_engine.domain.words import Term, Words
from todo_engine.store.sql.columns import Number
from todo_engine.store.sql.statements import TENANT
from todo_engine.store.sql.text_search import Bound, Run, TextSearch

SCHEMA = "todo_engine"
# Every search reads the index's whole list of pending rows, so writers keep it short.
SHORT_PENDING_LIST = "SET LOCAL gin_pending_list_limit = '256kB'"
LONG_PENDING_LIST = "SET LOCAL gin_pending_list_limit = '8MB'"
# Each column comes as one text, as the driver is slow to write an array. No word has a comma.
INDEX_ROWS = f"""
    INSERT INTO {SCHEMA}.search (enterprise, pk, words)
    SELECT string_to_table(%s, ',')::bigint, string_to_table(%s, ',')::bigint,
        string_to_table(%s, ',')::tsvector
"""
SEARCH = table("search", column("enterprise"), column("pk", Number), column("words"), schema=SCHEMA)
# The index has no order, and each match costs a read of its row. So it also knows each row's block of pks,
# and a search for the newest matches tries the newest blocks first.
BLOCK = 32_768
INDEXED = f"(words || array_to_tsvector(ARRAY[enterprise::text || '__block_' || (pk / {BLOCK})::text]))"
BLOCKS_TRIED = (2, 8)
# Words that this share of the rows have are tested on the rows, as gathering them narrows too little.
BROAD_SHARE = 0.2
# Where a common word has proved rare in the scope, all that narrows is gathered with it.
COMMON_SHARE, NEARLY_ALL = 0.03, 0.9
# Single rows, evenly spread: neighbours are alike, and the newest may all be of one small project.
SPREAD_ROWS = 64
MOST_REMEMBERED = 1_000

Group = tuple[Term, ...]
Shares = dict[Group, float]


def _tsquery(query: BindParameter[Any]) -> ColumnElement[Any]:
    # In a subquery, so that it is parsed once and not for each row.
    return select(cast(cast(query, Text), TSQUERY)).scalar_subquery()


def _row_test(query: BindParameter[Any]) -> ColumnElement[bool]:
    # The function behind `@@`, which the GIN index cannot serve.
    return func.ts_match_vq(SEARCH.c.words, _tsquery(query))


def _scanned(query: BindParameter[Any]) -> list[ColumnElement[bool]]:
    return [SEARCH.c.enterprise == select(TENANT).scalar_subquery(), _row_test(query)]


def _indexed(query: BindParameter[Any]) -> list[ColumnElement[bool]]:
    # Adding 0 keeps the primary key from being used in place of the GIN index.
    return [
        SEARCH.c.enterprise + literal_column("0") == TENANT,
        literal_column(INDEXED).bool_op("@@")(_tsquery(query)),
    ]


def _has_start(group: Group) -> bool:
    return any(term.prefix for term in group)


def _narrowing(shares: Shares, most: float) -> Groups:
    """The groups worth gathering. Beside a rare one, a common start is not: the index cannot skip in it."""
    most_of_a_start = COMMON_SHARE if 0 in shares.values() else most
    return tuple(
        each for each, share in shares.items() if share < (most_of_a_start if _has_start(each) else most)
    )


def _narrow(condition: Matches, shares: Shares) -> Groups:
    return _narrowing(shares, BROAD_SHARE) if shares else condition.groups


def _whole(groups: Groups) -> Groups:
    """Enough where any matches will do. The index gathers a start from every block, but skips in a word."""
    return tuple(tuple(Term(term.word) for term in group) for group in groups)


def _from_newest_blocks(
    gather: Callable[[Matches], list[int]], groups: Groups, limit: int, high: int
) -> list[int]:
    """`limit` matches, or none if the newest blocks do not hold so many."""
    last = (high - 1) // BLOCK
    for count in (each for each in BLOCKS_TRIED if each <= last):
        found = gather(Matches((*groups, tuple(Term(f"_block_{last - back}") for back in range(count)))))
        if len(found) == limit:
            return found
        if len(found) * BLOCKS_TRIED[-1] < limit * count:
            break
    return []


AMONG_PKS = SEARCH.c.pk == any_(bindparam("pks", type_=ARRAY(Number)))
COUNT_AMONG = select(func.count()).where(AMONG_PKS, *_scanned(bindparam("query")))


class PostgresTextSearch(TextSearch):
    ddl = (
        f"CREATE TABLE {SCHEMA}.search (enterprise bigint, pk bigint, "
        "words tsvector NOT NULL, PRIMARY KEY (enterprise, pk))",
        f"CREATE INDEX search_by_word ON {SCHEMA}.search USING gin ({INDEXED})",
        f"ALTER TABLE {SCHEMA}.search ALTER enterprise SET (n_distinct = 1)",
    )
    read = select(SEARCH.c.pk, func.array_to_string(func.tsvector_to_array(SEARCH.c.words), " ")).where(
        SEARCH.c.enterprise == TENANT, AMONG_PKS
    )
    scan_cost, unordered_scan_cost, join_cost = 0.3, 3, 0.7
    first_gathered = BLOCKS_TRIED[0] * BLOCK

    def __init__(self) -> None:
        super().__init__()
        # It only guides the choice of a plan, so it may be out of date, or from another database.
        self._shares: dict[tuple[int, Group, int], float] = {}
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

    def _share(self, run: Run, enterprise: int, group: Group, high: int) -> float:
        """About what share of the enterprise's rows have one of these words."""
        key = enterprise, group, high // BLOCK
        if (share := self._shares.get(key)) is None:
            if len(self._shares) >= MOST_REMEMBERED:
                self._shares.clear()
            pks = [high * (2 * place + 1) // (2 * SPREAD_ROWS) for place in range(SPREAD_ROWS)]
            query = self.query(enterprise, Matches((group,)), by_row=True)
            [(hits,)] = run(COUNT_AMONG, {"tenant": enterprise, "pks": pks, "query": query})
            share = self._shares[key] = int(hits) / SPREAD_ROWS
        return share

    def _shares_of(self, run: Run, enterprise: int, condition: Matches, high: int) -> Shares:
        """Empty where there is nothing to choose between, or too few rows for it to matter."""
        if len(condition.groups) < 2 or high <= self.first_gathered:
            return {}
        return {each: self._share(run, enterprise, each, high) for each in condition.groups}

    def find(
        self, run: Run, enterprise: int, condition: Matches, limit: int, high: int, *, in_order: bool = True
    ) -> list[int]:
        shares = self._shares_of(run, enterprise, condition, high)
        if not in_order and not condition.is_rare and (narrow := _narrow(condition, shares)):
            gather = partial(self._gather, run, enterprise, condition, limit, high, in_order=False)
            if found := _from_newest_blocks(gather, _whole(narrow), limit, high):
                return found
        # The newest rows may all match, and still be all that do. A scan would go far past them.
        if 0 in shares.values():
            return self._from_index(run, enterprise, condition, limit, high, in_order=in_order)
        return super().find(run, enterprise, condition, limit, high, in_order=in_order)

    def _from_index(
        self, run: Run, enterprise: int, condition: Matches, limit: int, high: int, *, in_order: bool = True
    ) -> list[int]:
        gather = partial(self._gather, run, enterprise, condition, limit, high, in_order=in_order)
        if high <= self.first_gathered:
            return gather(condition)
        shares = self._shares_of(run, enterprise, condition, high)
        groups = (narrow := _narrow(condition, shares)) or condition.groups
        if condition.is_rare:
            return gather(Matches(groups))
        # Otherwise `find` has tried the blocks.
        if (in_order or not narrow) and (
            found := _from_newest_blocks(gather, groups if in_order else _whole(groups), limit, high)
        ):
            return found
        if min(shares.values(), default=0) > COMMON_SHARE and (in_order or not any(map(_has_start, groups))):
            groups = _narrowing(shares, NEARLY_ALL) or groups
        return gather(Matches(groups))

    def _gather(
        self,
        run: Run,
        enterprise: int,
        condition: Matches,
        limit: int,
        high: int,
        narrow: Matches,
        *,
        in_order: bool,
    ) -> list[int]:
        """The matches of `condition` among what the index gives for `narrow`."""
        queries = {"query": condition, "narrow": narrow}
        values = {name: self.query(enterprise, each, by_row=False) for name, each in queries.items()}
        statement = self._newest(limit, by_row=False, in_order=in_order)
        return [pk for (pk,) in run(statement, values | {"tenant": enterprise, "low": 0, "high": high})]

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
        tests = _scanned(query) if by_row else [*_indexed(bindparam("narrow")), _row_test(query)]
        found = select(SEARCH.c.pk).where(pk >= low, pk < high, *tests)
        return (found.order_by(pk.desc()) if in_order else found).limit(literal_column(str(limit)))
