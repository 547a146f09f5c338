"""Grows a generated backlog by copying its rows, as making a million items one by one takes too long."""

import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta

from tests.benchmarks.backlog import HISTORY_DAYS
from tests.benchmarks.bare_sql import connect
from todo_engine.store.sqlite.text_search import ENTERPRISE_STRIDE

# For each table, the columns that hold the pk of a copied row.
SHIFTED = {
    "work_item": ("pk", "parent"),
    "link": ("source", "target"),
    "comment": ("pk", "item"),
    "change": ("subject", "item"),
    "search": ("pk", "rowid"),
}
BULK_SETTINGS = "SET session_replication_role = replica; SET maintenance_work_mem = '1GB'"
PLAIN_INDEXES = (
    "SELECT indexname, indexdef FROM pg_indexes WHERE indexname ~ '_by_' AND schemaname = 'todo_engine'"
)


def multiply(url, times):
    is_sqlite = url.startswith("sqlite")
    with closing(connect(url)) as connection:
        connection.execute("BEGIN")
        connection.execute("PRAGMA cache_size = -1000000" if is_sqlite else BULK_SETTINGS)
        # SQLite would forget an index's statistics with it.
        indexes = [] if is_sqlite else connection.execute(PLAIN_INDEXES).fetchall()
        for name, _ in indexes:
            connection.execute(f"DROP INDEX {name}")
        pks, changes = connection.execute("SELECT last_pk, last_change FROM enterprise").fetchone()
        first, numbers = connection.execute("SELECT min(pk), max(number) FROM work_item").fetchone()
        for table in SHIFTED:
            columns = "rowid, *" if is_sqlite and table == "search" else "*"
            cursor = connection.execute(f"SELECT {columns} FROM {table}")
            names = [each[0] for each in cursor.description]
            rows = [dict(zip(names, row, strict=True)) for row in cursor]
            rows = [row for row in rows if _belongs_to_an_item(table, row, first)]
            if table == "change":
                # Time must run on from one copy to the next, so the original goes back to the start.
                connection.execute("DELETE FROM change WHERE item IS NOT NULL")
            for copy in range(table != "change", times):
                if table == "change":
                    _spread_in_time(rows, copy, times, as_text=is_sqlite)
                shifted = (_shifted(table, row, copy * pks, copy * numbers, copy * changes) for row in rows)
                _insert(connection, table, names, shifted)
        more = f"amount = amount * {times}, points = points * {times}"
        connection.execute(f"UPDATE tally SET {more}")
        connection.execute(f"UPDATE flow SET {more}, completed = completed * {times}")
        connection.execute(f"UPDATE enterprise SET last_pk = {pks * times}, last_change = {changes * times}")
        connection.execute("UPDATE enterprise SET latest_at = (SELECT max(at) FROM change)")
        for _, definition in indexes:
            connection.execute(definition)
        connection.execute("COMMIT")


def _spread_in_time(entries, copy, times, *, as_text):
    now = datetime.now(UTC)
    for place, entry in enumerate(entries):
        at = now - timedelta(days=HISTORY_DAYS) * (1 - (copy + place / len(entries)) / times)
        entry["at"] = at.isoformat(timespec="microseconds") if as_text else at
        entry["was_latest"] = True


def _belongs_to_an_item(table, row, first_item):
    if table == "search":
        return row.get("pk", row.get("rowid", 0) % ENTERPRISE_STRIDE) >= first_item
    return table != "change" or row["item"] is not None


def _shifted(table, original, pks, numbers, changes):
    row = original | {name: original[name] + pks for name in SHIFTED[table] if original.get(name) is not None}
    if "uuid" in row:
        row["uuid"] = str(uuid.UUID(int=uuid.UUID(row["uuid"]).int + (pks << 96)))
    if table == "work_item":
        number = row["number"] + numbers
        path = "".join(f"{int(pk) + pks}/" for pk in row["path"].split("/")[:-1])
        row |= {"number": number, "key": f"BEN-{number}", "order": float(number), "path": path}
    if table == "change":
        row |= {"cursor": row["cursor"] + changes, "correlation_id": f"{row['correlation_id']}-{changes}"}
    return tuple(row.values())


def _insert(connection, table, names, rows):
    columns = ", ".join(f'"{name}"' for name in names)
    if isinstance(connection, sqlite3.Connection):
        connection.executemany(
            f"INSERT INTO {table} ({columns}) VALUES ({', '.join('?' * len(names))})", rows
        )
        return
    with connection.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
