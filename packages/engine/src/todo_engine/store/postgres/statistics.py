"""What PostgreSQL's planner is told, so that a plan does not depend on whose rows it last sampled.

Left to itself, it takes a tenant or project that is new for empty, and one that has most rows for the only
one. The first makes it sort a whole project, and the second walk a large project to find a small one's rows.
"""

from collections.abc import Iterator, Mapping

from sqlalchemy import Table

from todo_engine.store.postgres.text_search import SCHEMA

# A plan is made without the values, from how many a column is said to have.
SAME_PLAN_FOR_ALL = "SET LOCAL plan_cache_mode = force_generic_plan"
# Below zero, it is a share of the rows.
NEARLY_UNIQUE = -0.2
DISTINCT_VALUES = {
    "enterprise": 1,
    **dict.fromkeys(("project", "actor", "acting_for"), 10),
    **dict.fromkeys(("assignee", "stage", "sprint", "milestone", "release", "session"), 100),
    **dict.fromkeys(("parent", "item", "correlation_id"), NEARLY_UNIQUE),
}


def statistics_settings(tables: Mapping[str, Table]) -> Iterator[str]:
    for name, table in tables.items():
        if columns := [each for each in DISTINCT_VALUES if each in table.c]:
            settings = (f'ALTER "{each}" SET (n_distinct = {DISTINCT_VALUES[each]})' for each in columns)
            yield f"ALTER TABLE {SCHEMA}.{name} {', '.join(settings)}"
