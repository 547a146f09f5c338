"""Fixed statistics for SQLite's planner, which describe a large store.

Without any, it takes the enterprise alone to narrow a table to ten rows, and picks indexes that
scan the whole tenant. With measured ones, a plan would depend on when they were last taken.
"""

from sqlalchemy import Connection

# With few enterprises, it would rather read a table or an index through all of them than seek to one.
ENTERPRISES, ROWS = 1_000, 1_000_000
# An index of only these items must win over those of all items, in which they may come last.
PARTIAL_ROWS = {"workable": 100_000, "deleted_at IS NOT NULL": 10_000}
# How many values a column has in such a store. Any other is taken to be nearly unique.
DISTINCT_VALUES = {
    "enterprise": ENTERPRISES,
    "level": 1,
    **dict.fromkeys(("project", "type", "space"), 2),
    **dict.fromkeys(("status", "priority", "urgency", "due_rank", "waiters", "actor", "acting_for"), 3),
    **dict.fromkeys(("assignee", "stage", "facet"), 200),
    **dict.fromkeys(("sprint", "milestone", "release"), 400),
}
NEARLY_UNIQUE = 200_000


def write_statistics(connection: Connection) -> None:
    # Analysing the schema table creates the statistics table, and afterwards reloads it.
    connection.exec_driver_sql("ANALYZE sqlite_master")
    indexes = connection.exec_driver_sql(
        """SELECT tables.name, indexes.name, indexes."unique", group_concat(columns.name),
            (SELECT sql FROM sqlite_master WHERE name = indexes.name)
        FROM sqlite_master AS tables, pragma_index_list(tables.name) AS indexes,
            pragma_index_info(indexes.name) AS columns
        WHERE tables.type = 'table' AND 'enterprise' IN (SELECT name FROM pragma_table_info(tables.name))
        GROUP BY indexes.name"""
    )
    for table, index, is_unique, columns, definition in indexes.all():
        # The number of rows, and then how many share each longer prefix of the index.
        partial = (size for clause, size in PARTIAL_ROWS.items() if clause in (definition or ""))
        rows = [ENTERPRISES * next(partial, ROWS)]
        for column in columns.split(","):
            rows.append(max(1, rows[-1] // DISTINCT_VALUES.get(column, NEARLY_UNIQUE)))
        statistic = " ".join(map(str, [*rows[:-1], 1] if is_unique else rows))
        connection.exec_driver_sql("DELETE FROM sqlite_stat1 WHERE idx = ?", (index,))
        connection.exec_driver_sql("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", (table, index, statistic))
    connection.exec_driver_sql("ANALYZE sqlite_master")
