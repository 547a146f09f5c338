"""Opens an xlsx workbook, once it is known to be of a size that can be opened."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from todo_engine import InvalidError, TooLargeError
from todo_engine_importers.dates import DateOrder
from todo_engine_importers.drafts import as_text
from todo_engine_importers.files import check_size
from todo_engine_importers.tables import Table, find_header

LARGEST_UNPACKED = 256 * 1024 * 1024
MOST_CELLS = 20_000_000
# Real sheets shrink to a tenth or so.
HIGHEST_RATIO = 200

# In a damaged listing, an offset may be negative and a name may not be text.
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, CalamineError)
_COLUMN = re.compile(rb"""r\s*=\s*["']([A-Za-z]+)\d""")
_ROW = re.compile(rb"""r\s*=\s*["'][A-Za-z]*(\d{1,12})""")


def workbook_table(path: Path, date_order: DateOrder | None) -> Table | None:
    """The sheet with the best header."""
    try:
        book = CalamineWorkbook.from_filelike(_unpacked(path))
        found = []
        for name in book.sheet_names:
            rows = partial(_rows, book.get_sheet_by_name(name, load_merged_cells=False))
            if header := find_header(rows):
                found.append((header, name, rows))
    except _FAULTS as error:
        raise InvalidError(
            f"The file is not a whole xlsx workbook: {error}.",
            "Save it again as xlsx or CSV. If it is an archive, unpack it first.",
        ) from None
    if not found:
        return None
    (_, line, cells), chosen, rows = max(found, key=lambda each: each[0][0])
    table = Table(rows, line, cells, date_order)
    table.warnings += [
        f"Only the sheet {chosen!r} is read. To import {name!r}, save it as a file of its own."
        for _, name, _ in found
        if name != chosen
    ]
    return table


def _unpacked(path: Path) -> io.BytesIO:
    """calamine gets a copy of what was checked, as an archive can lie about its sizes."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as checked:
        parts = {part.filename: part for part in archive.infolist()}
        most = min(LARGEST_UNPACKED, max(HIGHEST_RATIO * path.stat().st_size, 8 * 1024 * 1024))
        check_size(sum(part.file_size for part in parts.values()), "Unpacked, the workbook", most)
        for name, part in parts.items():
            if name.endswith((".xml", ".rels")):
                with archive.open(part) as stream:
                    content = stream.read(part.file_size)
                _check_extent(content)
                checked.writestr(name, content)
    copy.seek(0)
    return copy


def _check_extent(xml: bytes) -> None:
    """calamine allocates the whole rectangle, so two cells far apart would take all memory."""
    if b"sheetData" in xml:
        letters = max({*_COLUMN.findall(xml)}, key=lambda each: (len(each), each.upper()), default=b"A")
        width = sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[:8][::-1]))
        cells = width * max(map(int, {*_ROW.findall(xml)}), default=0)
        if cells > MOST_CELLS:
            raise TooLargeError(
                f"A sheet spans {cells:,} cells; the limit is {MOST_CELLS:,}.",
                "Delete its unused rows and columns, or save it as CSV.",
            )


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, Sequence[str]]]:
    for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        yield line, [*map(as_text, cells)]
