"""Progress, counts and daily series, put briefly. Field by field, they would fill screens with zeros."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

Record = Mapping[str, Any]

TALLIES = ("counts", "by_status", "by_type", "by_priority")
ONLY_IF_ANY = ("carried_over", "carried_points")
# A row of sprints has its planned dates, and no room for these as well.
NOT_IN_ROWS = ("started_at", "completed_at")
# A scheduled row has its dates, and an estimate that is only the default stands in brackets.
IN_THE_DATES = ("earliest_start", "earliest_finish", "estimate_is_default")
# The waves and the critical path already say how its items hang together.
FOR_CHARTS = ("status", "parent", "depends_on")


def condensed(record: Record, *, in_row: bool = False) -> dict[str, Any]:
    shown = {}
    for name, value in record.items():
        if name == "progress" and isinstance(value, dict):
            value = _progress(value, brief=in_row)
        elif name in TALLIES and isinstance(value, dict):
            value = ", ".join(_counted(value))
        elif name in NOT_IN_ROWS and in_row and "progress" in record:
            value = None
        elif name in ONLY_IF_ANY:
            value = value or None
        elif name in ("overdue", "blocked") and value == {"count": 0, "items": []}:
            value = 0
        elif name == "by_assignee":
            value = [row | {"assignee": row["assignee"] or "(nobody)"} for row in value]
        elif name == "waves":
            value = [{"wave": number, "items": ids} for number, ids in enumerate(value, 1)]
        elif name == "critical_path":
            value = " -> ".join(value)
        elif name in (*IN_THE_DATES, *FOR_CHARTS) and in_row and "slack" in record:
            value = None
        elif name == "estimate_hours" and record.get("estimate_is_default"):
            value = f"({value:g})"
        elif name == "by_day":
            value = {day: count for day, count in value.items() if count}
        elif name == "cumulative_flow":
            value = _flow(value, date.fromisoformat(record["first_day"]))
        shown[name] = value
    return shown


def _counted(counts: Record) -> list[str]:
    return [f"{count:,} {name}" for name, count in counts.items() if count]


def _progress(progress: Record, *, brief: bool) -> str:
    if not progress["total"]:
        return "no items"
    parts = [f"{progress['percent']}%, {progress['done']:,} of {progress['total']:,} done"]
    if not brief:
        parts += _counted(
            {name: progress[name] for name in ("in_progress", "in_review", "blocked", "cancelled")}
        )
        if progress["points"]:
            parts.append(f"{progress['points_done']:g} of {progress['points']:g} points")
    return ", ".join(parts)


def _flow(series: Record, first_day: date) -> list[Record]:
    """A row for the first day, and for each day that differs from the one before."""
    days = list(zip(*series.values(), strict=True))
    return [
        {"day": str(first_day + timedelta(at)), **dict(zip(series, counts, strict=True))}
        for at, counts in enumerate(days)
        if at == 0 or counts != days[at - 1]
    ]
