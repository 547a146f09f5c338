"""Finds the header in a CSV file or a sheet, and gives the rows under it as records."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from typing import Any

from todo_engine import LARGEST_IMPORT, InvalidError
from todo_engine_importers.columns import keys_of, meaning_of, stand_ins_of
from todo_engine_importers.dates import AmbiguousDateError, DateOrder, order_shown, read_clear_time
from todo_engine_importers.drafts import as_list
from todo_engine_importers.files import LARGEST_FILE, check_count, fault, lines_of

# Gives each row, with the line that it starts on, from the top whenever it is called.
Rows = Callable[[], Iterator[tuple[int, Sequence[str]]]]

_DELIMITERS = ",;\t|"
_ROWS_SEARCHED = 30
_HEAD = 256 * 1024
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_FIGURE = re.compile(r"[\d\s.,-]+")
_RULE = re.compile(r"[-:=\u2013\u2014]+")
_BRACKETED = re.compile(r"\(.{,30}\)|\[.{,30}\]")
_UNIT = re.compile(
    rf"{_RULE.pattern}|{_BRACKETED.pattern}|[%#$€£]|[hd]|hrs?|min|pts?|sp|(hour|minute|day|week|point)s"
    r"|horas|días|Std\.?|Stunden|Tage|heures|jours|[dmyjt]{2,4}([./-][dmyjt]{2,4}){2}",
    re.IGNORECASE,
)
_GUARDED_FORMULA = re.compile(r"^'(?=[=+\-@\t\n])")


class Table:
    def __init__(self, rows: Rows, line: int, headers: Sequence[str], date_order: DateOrder | None) -> None:
        self._rows, self._header_line, self._headers = rows, line, headers
        self._date_order = date_order
        self.keys = keys_of(headers)
        self.known_columns = len({*filter(None, map(meaning_of, headers))})
        self._stand_ins = stand_ins_of(headers, self.keys)
        self.line = line
        self.warnings: list[str] = []

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The filled cells of each row by key; a list where the column is repeated."""
        keys, width = self.keys, len(self.keys)
        repeated = {key for key, count in Counter(keys).items() if count > 1}
        is_first = True
        for line, cells in self._body():
            self.line = line
            record: dict[str, Any] = {}
            for key, cell in zip(keys, cells, strict=False):
                if cell and (cell := cell.strip()):
                    if cell[0] == "'":
                        cell = _GUARDED_FORMULA.sub("", cell)
                    if key in repeated and key in record:
                        earlier = record[key]
                        record[key] = [*earlier, cell] if isinstance(earlier, list) else [earlier, cell]
                    else:
                        record[key] = cell
            if len(cells) > width and (extra := _filled(cells[width:])):
                record["extra_cells"] = extra
                self.warnings.append(
                    f"Line {self.line}: It has more cells than the header. They are in metadata."
                )
            for key, meaning in self._stand_ins:
                if key in record and meaning not in record:
                    record[meaning] = record.pop(key)
            if record and not (self._is_decoration(cells) or (is_first and self._is_units(record))):
                yield record
            is_first = is_first and not record

    def _is_units(self, record: dict[str, Any]) -> bool:
        """Or the rule that Markdown has under a header. A task may well be called "Days" or "(later)"."""
        is_titled = not _RULE.fullmatch(str(record.get("title", "-"))) and not all(
            _BRACKETED.fullmatch(str(cell)) and len(record) > 1 for cell in record.values()
        )
        if is_titled or not all(_UNIT.fullmatch(cell) for each in record.values() for cell in as_list(each)):
            return False
        self.warnings.append(f"Line {self.line}: It is a row of units, and is not taken as an item.")
        return True

    def _is_decoration(self, cells: Sequence[str]) -> bool:
        """A row of sums, or the end of a Markdown code block that the table was pasted in."""
        first = next(filter(str.strip, cells)).strip()
        if _TOTAL.fullmatch(first) and all(map(_FIGURE.fullmatch, _filled(cells)[1:])):
            self.warnings.append(f"Line {self.line}: It is a row of totals, and is not taken as an item.")
            return True
        return first == "```" and len(_filled(cells)) == 1

    def _body(self) -> Iterator[tuple[int, Sequence[str]]]:
        # Exports that were joined end to end repeat their header.
        return (row for row in self._rows() if row[0] > self._header_line and row[1] != self._headers)

    def check_count(self) -> None:
        check_count(cells for _, cells in self._body() if any(cells))

    def time(self, key: str, text: str) -> datetime | None:
        try:
            return read_clear_time(text, self._date_order)
        except AmbiguousDateError:
            shown = self._orders.get(key) or set().union(*self._orders.values())
        if len(shown) != 1:
            raise InvalidError(
                f"The date {text!r} at line {self.line}, in the column {key!r}, is ambiguous: "
                "the file does not show whether the day or the month comes first.",
                "Give --date-order dmy or --date-order mdy (date_order in the library and REST).",
            )
        return read_clear_time(text, *shown)

    @cached_property
    def _orders(self) -> dict[str, set[DateOrder]]:
        """By column, the orders that its unambiguous dates are in."""
        orders: dict[str, set[DateOrder]] = {}
        dated = [(index, key) for index, key in enumerate(self.keys) if key in _DATED]
        for _, cells in self._body():
            for index, key in dated:
                if index < len(cells) and (order := order_shown(cells[index].strip())):
                    orders.setdefault(key, set()).add(order)
        return orders


_DATED = frozenset(
    ("created", "updated", "started", "finished", "due", "start", "defer_until", "comments", "canceled",
     "cycle_start", "cycle_end", "last_viewed")
)  # fmt: skip


def _filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def find_header(rows: Rows) -> tuple[int, int, Sequence[str]] | None:
    """How many of its columns are known, its line and its cells. Titles above it are passed over."""
    top: list[tuple[int, Sequence[str]]] = []
    # With the wrong delimiter the quoting makes no sense. With the right one, reading reports the fault.
    with suppress(InvalidError):
        top.extend(islice((row for row in rows() if _filled(row[1])), _ROWS_SEARCHED))
    widest = max((len(_filled(cells)) for _, cells in top), default=0)
    is_first = True
    for line, cells in top:
        filled = _filled(cells)
        if 2 * len(filled) > widest:
            known = {*filter(None, map(meaning_of, filled))}
            # Further down, a lone "Task" is more likely a value than a header.
            if "title" in known and (is_first or len(known) > min(2, len(filled) // 2)):
                return len(known), line, cells
            is_first = False
    return None


def csv_table(text: str, date_order: DateOrder | None) -> Table | None:
    """The delimiter is the one that makes the best header."""
    csv.field_size_limit(LARGEST_FILE)
    headers = {
        delimiter: header
        for delimiter in _DELIMITERS
        if (header := find_header(partial(_csv_rows, text[:_HEAD], delimiter)))
    }
    if not headers:
        return None
    delimiter = max(headers, key=lambda each: (headers[each][0], len(headers[each][2])))
    _, line, cells = headers[delimiter]
    table = Table(partial(_csv_rows, text, delimiter), line, cells, date_order)
    if text.count("\n") > LARGEST_IMPORT:
        table.check_count()
    return table


def _csv_rows(text: str, delimiter: str) -> Iterator[tuple[int, Sequence[str]]]:
    reader = csv.reader(lines_of(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line, start = 1, 1
    widths: Counter[int] = Counter()
    cells: list[str] = []
    try:
        for cells in reader:
            yield line, cells
            widths[len(cells)] += 1
            start, line = line, reader.line_num + 1
    except csv.Error as error:
        is_cut = "end of data" in str(error)
        reason = "a quoted cell never ends, so it has been cut short" if is_cut else f"{error}"
        raise fault(line, reason) from None
    # People leave off a row's last cell, or the empty end of every row. Only a cut shortens just the last.
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    if not text.endswith("\n") and any(cells) and len(cells) < usual - 1 and widths[len(cells)] == 1:
        raise fault(
            start,
            f"the last row ends after {len(cells)} of {usual} cells, so it has been cut short",
            "Export it again. If the row is complete, end it with a line break.",
        )
