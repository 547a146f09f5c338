"""The critical path method, and working days."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from todo_engine.domain.network import Network

# Sums of fractions of a day are not exact.
TOLERANCE = 1e-6


class Timing(NamedTuple):
    """For each item, in working days from the start. Wave 0 is for an item with no work of its own."""

    starts: list[float]
    finishes: list[float]
    slacks: list[float]
    waves: list[int]
    critical_path: list[int]


def time_network(network: Network, durations: Sequence[float | None], not_before: Sequence[float]) -> Timing:
    """An item's own work comes after its children's. None is for one that only groups others."""
    order, awaited, events = network.order(), network.awaited, 2 * len(durations)
    times, waves, drivers = [0.0] * events, [0] * events, [-1] * events
    for event in order:
        time, wave = 0.0 if event % 2 else not_before[event // 2], 0
        for earlier in awaited[event]:
            if times[earlier] >= time:
                time, drivers[event] = times[earlier], earlier
            wave = max(wave, waves[earlier])
        duration = durations[event // 2] if event % 2 else None
        times[event], waves[event] = (time, wave) if duration is None else (time + duration, wave + 1)
    end = max(times, default=0.0)
    latest = [end] * events
    for event in reversed(order):
        begin_by = latest[event] - ((durations[event // 2] or 0) if event % 2 else 0)
        for earlier in awaited[event]:
            latest[earlier] = min(latest[earlier], begin_by)
    path, event = [], max(range(1, events, 2), key=lambda each: (times[each], waves[each]), default=-1)
    while event >= 0:
        path += [event // 2] if event % 2 and durations[event // 2] is not None else []
        event = drivers[event]
    finishes = times[1::2]
    return Timing(
        starts=[times[2 * n] if own is None else finishes[n] - own for n, own in enumerate(durations)],
        finishes=finishes,
        slacks=[late - early for late, early in zip(latest[1::2], finishes, strict=True)],
        waves=[0 if own is None else waves[2 * n + 1] for n, own in enumerate(durations)],
        critical_path=path[::-1],
    )


def working_day(first: date, number: int) -> date:
    """Monday to Friday, counting from 0 on the first of them that is not before `first`."""
    weeks, day = divmod(min(first.weekday(), 5) + number, 5)
    days = 7 * weeks + day - first.weekday()
    return first + timedelta(min(days, (date.max - first).days))


def working_days_before(first: date, day: date) -> int:
    """How many working days there are from `first` up to, but without, `day`."""
    weeks, weekday = divmod((day - first).days + first.weekday(), 7)
    return 5 * weeks + min(weekday, 5) - min(first.weekday(), 5)


def starting_day(first: date, offset: float) -> date:
    return working_day(first, math.floor(offset + TOLERANCE))


def finishing_day(first: date, offset: float) -> date:
    return working_day(first, max(math.ceil(offset - TOLERANCE) - 1, 0))
