"""The charts of the reports. Positions are percentages, so any width fits and text does not scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import accumulate

from todo_engine import Remaining

MOST_DATE_TICKS = 5
MOST_DAILY_BARS = 42


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Shape:
    """`name` is its class in the stylesheet, and `path` is in a box of 100 by 100."""

    name: str
    path: str


@dataclass(frozen=True)
class Column:
    """A day or week: where it lies, and its numbers for the tooltip and the table."""

    left: float
    width: float
    label: str
    values: tuple[float, ...]


@dataclass(frozen=True)
class Plot:
    shapes: tuple[Shape, ...]
    across: tuple[Tick, ...]
    up: tuple[Tick, ...]
    columns: tuple[Column, ...]
    # Where a line ends, across and down. It is all there is to see of a single day.
    dot: tuple[float, float] | None = None


@dataclass(frozen=True)
class Timeline:
    places: Mapping[str, float]
    across: tuple[Tick, ...]


@dataclass(frozen=True)
class _Scale:
    """From zero to a round number, in whole steps."""

    step: int
    top: int

    @classmethod
    def to_fit(cls, highest: float) -> _Scale:
        rough = max(highest / 4, 1)
        power = 10 ** math.floor(math.log10(rough))
        step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
        return cls(step, step * max(math.ceil(highest / step), 1))

    def y(self, value: float) -> float:
        return round(100 - 100 * value / self.top, 2)

    def ticks(self) -> tuple[Tick, ...]:
        return tuple(Tick(self.y(value), _short(value)) for value in range(0, self.top + 1, self.step))


def day_label(day: date) -> str:
    return f"{day:%b} {day.day}"


def burndown(days: Sequence[Remaining], end: date | None = None) -> Plot | None:
    """The items left on each day, if there ever were any. With an `end`, also the straight way to zero."""
    if not any(left := [each.items for each in days]):
        return None
    first = days[0].day
    span = max(len(left) - 1, (end - first).days if end else 0, 1)
    scale = _Scale.to_fit(max(left))
    points = _points(left, span, scale)
    shapes = [Shape("area", _between(points, _points([0] * len(left), span, scale)))]
    if end and end > first:
        shapes.append(
            Shape("ideal", f"M0,{scale.y(next(filter(None, left)))}L{_x((end - first).days, span)},100")
        )
    shapes.append(Shape("curve", f"M{'L'.join(points)}"))
    dot = _x(len(left) - 1, span), scale.y(left[-1])
    return Plot(tuple(shapes), _date_ticks(first, span), scale.ticks(), _days(first, span, [left]), dot)


def stacked(first: date, series: Mapping[str, Sequence[float]]) -> Plot:
    """A band for each series, the first at the bottom."""
    totals = [[0, *accumulate(day)] for day in zip(*series.values(), strict=True)]
    span, scale = max(len(totals) - 1, 1), _Scale.to_fit(max(day[-1] for day in totals))
    edges = [_points(edge, span, scale) for edge in zip(*totals, strict=True)]
    shapes = tuple(Shape(f"band {name}", _between(edges[n + 1], edges[n])) for n, name in enumerate(series))
    return Plot(shapes, _date_ticks(first, span), scale.ticks(), _days(first, span, list(series.values())))


def bars(first: date, by_day: Sequence[int]) -> Plot:
    """A bar a day, or in a long period a bar a week. Only the first week can be short."""
    size = 1 if len(by_day) <= MOST_DAILY_BARS else 7
    ranges = [(max(end - size, 0), end) for end in reversed(range(len(by_day), 0, -size))]
    sums = [sum(by_day[start:end]) for start, end in ranges]
    scale, width = _Scale.to_fit(max(sums)), 100 / len(sums)
    path = "".join(
        f"M{(n + 0.15) * width:.2f},100V{scale.y(value)}h{0.7 * width:.2f}V100z"
        for n, value in enumerate(sums)
        if value
    )
    days = [
        (day_label(first + timedelta(start)), day_label(first + timedelta(end - 1))) for start, end in ranges
    ]
    columns = tuple(
        Column(round(n * width, 2), round(width, 2), " to ".join(dict.fromkeys(days[n])), (value,))
        for n, value in enumerate(sums)
    )
    across = tuple(Tick(round((n + 0.5) * width, 2), days[n][0]) for n in _spread(len(sums) - 1))
    return Plot((Shape("bar", path),), across, scale.ticks(), columns)


def timeline(today: date, days: Mapping[str, date]) -> Timeline:
    """Where each day lies on a line that starts today or at the earliest of them, and that line's ticks."""
    first = min(today, *days.values())
    span = max(math.ceil((max(days.values()) - first).days * 1.1), 7)
    span = min(span, (date.max - first).days)
    places = {name: _x((day - first).days, span) for name, day in days.items()}
    return Timeline(places, _date_ticks(first, span))


def _short(value: int) -> str:
    return f"{value / 1000:g}k" if value >= 1000 else str(value)


def _x(day: float, span: int) -> float:
    return round(100 * day / span, 2)


def _points(values: Sequence[float], span: int, scale: _Scale) -> list[str]:
    return [f"{_x(n, span)},{scale.y(value)}" for n, value in enumerate(values)]


def _between(upper: Sequence[str], lower: Sequence[str]) -> str:
    return f"M{'L'.join([*upper, *reversed(lower)])}z"


def _spread(last: int) -> range:
    return range(0, last + 1, max(math.ceil((last + 1) / MOST_DATE_TICKS), 1))


def _date_ticks(first: date, span: int) -> tuple[Tick, ...]:
    label = day_label if span <= 366 else "{:%b %Y}".format
    return tuple(Tick(_x(n, span), label(first + timedelta(n))) for n in _spread(span))


def _days(first: date, span: int, series: Sequence[Sequence[float]]) -> tuple[Column, ...]:
    edges = [_x(min(max(n - 0.5, 0), span), span) for n in range(len(series[0]) + 1)]
    return tuple(
        Column(edges[n], round(edges[n + 1] - edges[n], 2), day_label(first + timedelta(n)), values)
        for n, values in enumerate(zip(*series, strict=True))
    )
