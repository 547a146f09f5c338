"""Dates as trackers and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from typing import Literal

lazy from dateutil.parser import parser, parserinfo

from todo_engine_importers.vocabulary import plain

DateOrder = Literal["dmy", "mdy"]

_MONTHS = (
    "jan january ene enero januar janv janvier",
    "feb february febrero februar fev fevr fevrier",
    "mar march marzo marz mrz mars",
    "apr april abr abril avr avril",
    "may mayo mai",
    "jun june junio juni juin",
    "jul july julio juli juil juillet",
    "aug august ago agosto aout",
    "sep sept september septiembre septembre",
    "oct october octubre okt oktober octobre",
    "nov november noviembre novembre",
    "dec december dic diciembre dez dezember decembre",
)
_CLOCK = re.compile(
    r"T?(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\.?|Uhr)?"
    r"\s*(?:Z|GMT|UTC)?\s*(?:([+-]\d\d?):?(\d\d)?)?\s*(?:\(.*\))?$",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d\d){1,2}\b")
_SERIAL = re.compile(r"[2-7]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class AmbiguousDateError(Exception):
    """The day and the month could be either way round."""


def order_shown(text: str) -> DateOrder | None:
    """The only order in which a date such as 25/03/2025 can be read."""
    if found := _NUMERIC.match(text):
        return "dmy" if int(found[1]) > 12 else "mdy" if int(found[3]) > 12 else None
    return None


def read_time(text: str, order: DateOrder | None = None) -> datetime | None:
    """None if it is no date, or could be either of two. A time with no zone is in UTC."""
    try:
        return read_clear_time(text, order)
    except AmbiguousDateError:
        return None


def read_clear_time(text: str, order: DateOrder | None) -> datetime | None:
    """For a caller that can settle an `AmbiguousDateError`."""
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        with suppress(ValueError, OverflowError):
            return _spelt_out(text, order) if len(text) < 100 else None
        return None
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def _spelt_out(text: str, order: DateOrder | None) -> datetime | None:
    # dateutil takes too long for every cell of a large file. Days repeat, so it reads each of those once.
    if clock := _CLOCK.search(text):
        hour, minute, second, half, zone_hours, zone_minutes = clock.groups()
        day = _day(text[: clock.start()], order)
        hours = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
        at = day and day.replace(hour=hours, minute=int(minute), second=int(second or 0))
        if at and zone_hours:
            return datetime.fromisoformat(
                f"{at.isoformat()[:19]}{zone_hours[0]}{zone_hours[1:]:0>2}:{zone_minutes or '00'}"
            )
        return at
    if _SERIAL.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if text.isdigit() and len(text) in (10, 13):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    return _day(text, order)


@lru_cache(maxsize=16384)
def _day(text: str, order: DateOrder | None) -> datetime | None:
    numeric = _NUMERIC.match(text)
    if numeric and not (order := order_shown(text) or order):
        if numeric[2] != "." and int(numeric[1]) != int(numeric[3]):
            raise AmbiguousDateError(text)
        order = "dmy"
    is_day_first = order == "dmy" if numeric else not text[:4].isdigit()
    words = plain(text)
    if ":" in text:
        return None
    with suppress(ValueError, OverflowError):
        # dateutil fills a missing part from the default, which two different defaults give away.
        one, other = (
            _parser().parse(words, default=datetime(year, part, part, tzinfo=UTC), dayfirst=is_day_first)
            for year, part in ((2000, 1), (2004, 3))
        )
        return one if one == other else None
    return None


@cache
def _parser() -> parser:
    class Words(parserinfo):
        MONTHS = [tuple(names.split()) for names in _MONTHS]  # type: ignore[misc]  # noqa: RUF012
        JUMP = [*parserinfo.JUMP, "de", "um", "er"]  # noqa: RUF012

    return parser(Words())
