"""A schedule as bars on a calendar, in pixels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from todo_engine import Schedule, Scheduled
from todo_engine_web.charts.plots import Tick, day_label

# The stylesheet gives the names beside the chart the same height.
ROW = 30
WIDTH = 740
NARROWEST_DAY, WIDEST_DAY = 4, 44
WIDEST_CHART = 6_000
# A milestone that is further from the work than this would squeeze the bars, so it is left out.
MARGIN_BEFORE, MARGIN_AFTER = timedelta(14), timedelta(60)
DEEPEST_INDENT = 4
# Milestones' labels go in a few lanes under the dates. Their widths are a generous guess.
LANES, LONGEST_LABEL, LETTER_WIDTH, LABEL_GAP = 3, 32, 6.5, 9


@dataclass(frozen=True)
class Bar:
    item: Scheduled
    depth: int
    x: int
    y: int
    width: int


@dataclass(frozen=True)
class Marker:
    x: int
    label: str
    day: date
    lane: int
    # The label as it is drawn. It is empty where no lane has room.
    text: str
    is_text_before: bool


@dataclass(frozen=True)
class Gantt:
    width: int
    height: int
    bars: tuple[Bar, ...]
    # Each of these is one path, as a browser is slow with thousands of elements.
    links: str
    critical_links: str
    weekends: str
    grid: str
    ticks: tuple[Tick, ...]
    today: int
    milestones: tuple[Marker, ...]


@dataclass(frozen=True)
class _Calendar:
    first: date
    days: int
    day_width: float

    def x(self, day: date, fraction: float = 0) -> int:
        return round(((day - self.first).days + fraction) * self.day_width)

    def every(self, step: int, start: int = 0) -> Iterator[date]:
        return (self.first + timedelta(n) for n in range(start, self.days, step))


def lay_out(
    schedule: Schedule, today: date, milestones: Sequence[tuple[str, date]], *, is_later_page: bool
) -> Gantt:
    """`schedule` has at least one item."""
    # A later page of a long schedule begins with its own rows, or they would all be out of sight.
    start = max(today, min(item.start_date for item in schedule.items)) if is_later_page else today
    end = max(start, *(item.finish_date for item in schedule.items))
    near = [
        (name, day) for name, day in milestones if start - day <= MARGIN_BEFORE and day - end <= MARGIN_AFTER
    ]
    days = [start, end, *(day for _, day in near)]
    calendar = _calendar(min(days), max(days))
    bars = {
        item.id: _bar(item, depth, place, calendar)
        for place, (item, depth) in enumerate(_outline(schedule.items))
    }
    width, height = round(calendar.days * calendar.day_width), ROW * len(bars)
    pairs = [(bars[name], bar) for bar in bars.values() for name in bar.item.depends_on if name in bars]
    ticks = _ticks(calendar)
    weekends = calendar.every(7, (5 - calendar.first.weekday()) % 7) if calendar.day_width >= 8 else ()
    return Gantt(
        width=width,
        height=height,
        bars=tuple(bars.values()),
        links="".join(_arrow(*pair) for pair in pairs if not _is_critical(*pair)),
        critical_links="".join(_arrow(*pair) for pair in pairs if _is_critical(*pair)),
        weekends="".join(f"M{calendar.x(day)},0V{height}H{calendar.x(day, 2)}V0z" for day in weekends),
        grid="".join(f"M{tick.at},0V{height}" for tick in ticks),
        ticks=ticks,
        today=calendar.x(today, 0.5),
        milestones=_markers(near, calendar, width),
    )


def _calendar(first: date, last: date) -> _Calendar:
    days = min(max((last - first).days * 9 // 8 + 4, WIDTH // WIDEST_DAY + 1), (date.max - first).days)
    day_width = min(max(WIDTH / days, NARROWEST_DAY), WIDEST_CHART / days)
    return _Calendar(first - timedelta(1), days, day_width)


def _outline(items: Sequence[Scheduled]) -> Iterator[tuple[Scheduled, int]]:
    """Each item under its parent, where that is in the chart too."""
    shown, children = {item.id for item in items}, defaultdict(list)
    for item in items:
        children[item.parent if item.parent in shown else None].append(item)

    def below(parent: str | None, depth: int) -> Iterator[tuple[Scheduled, int]]:
        for item in children.get(parent, ()):
            yield item, min(depth, DEEPEST_INDENT)
            yield from below(item.id, depth + 1)

    return below(None, 0)


def _bar(item: Scheduled, depth: int, place: int, calendar: _Calendar) -> Bar:
    left = calendar.x(item.start_date, item.earliest_start % 1)
    right = calendar.x(item.finish_date, item.earliest_finish % 1 or 1)
    width = right - left if item.earliest_finish > item.earliest_start else 0
    return Bar(item, depth, left, place * ROW + ROW // 2, max(width, 3))


def _is_critical(before: Bar, after: Bar) -> bool:
    is_tight = before.item.earliest_finish == after.item.earliest_start
    return before.item.critical and after.item.critical and is_tight


def _arrow(before: Bar, after: Bar) -> str:
    """Out of the end of one bar, and into the top or bottom of the other."""
    way = 1 if after.y > before.y else -1
    start = before.x + before.width
    turn = max(after.x + min(6, after.width // 2), start + 2)
    return f"M{start},{before.y}H{turn}V{after.y - 8 * way}m-3,{-4 * way}l3,{4 * way}l3,{-4 * way}"


def _ticks(calendar: _Calendar) -> tuple[Tick, ...]:
    if calendar.day_width >= 8:
        mondays = calendar.every(7, -calendar.first.weekday() % 7)
        return tuple(Tick(calendar.x(day), day_label(day)) for day in mondays)
    first, last = calendar.first, calendar.first + timedelta(calendar.days)
    step = int(2.5 / calendar.day_width) + 1
    months = range(first.year * 12 + first.month, last.year * 12 + last.month, step)
    return tuple(
        Tick(calendar.x(day), f"{day:%b %Y}") for day in (date(n // 12, n % 12 + 1, 1) for n in months)
    )


def _markers(milestones: Sequence[tuple[str, date]], calendar: _Calendar, width: int) -> tuple[Marker, ...]:
    names = defaultdict(list)
    for name, day in milestones:
        names[day].append(name)
    markers, taken_to = [], [0.0] * LANES
    for day in sorted(names):
        x, label = calendar.x(day, 1), ", ".join(names[day])
        text = label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1].rstrip() + "…"
        reach = LABEL_GAP + len(text) * LETTER_WIDTH
        is_before = x + reach > width
        left, right = (x - reach, x + LABEL_GAP) if is_before else (x - LABEL_GAP, x + reach)
        free = [lane for lane, end in enumerate(taken_to) if end <= left]
        if free:
            taken_to[free[0]] = right
        markers.append(Marker(x, label, day, free[0] if free else LANES, text if free else "", is_before))
    return tuple(markers)
