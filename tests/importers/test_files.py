"""Files as people save them, and files that cannot be read."""

import io
import zipfile
from datetime import date

import pytest

from todo_engine import InvalidError, TooLargeError
from todo_engine_importers import import_path, read_source

CLEAN = "Title,Status,Due,Labels\nCafé €5,Done,2025-03-24,web\nShip,Open,2025-04-03,\n"
SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "capitals": CLEAN.replace("Title,Status", "TITLE, status"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "a title above": f"Our tasks\n\n{CLEAN}",
    "a cell short": CLEAN.removesuffix(",\n"),
    "day first": CLEAN.replace("2025-03-24", "24/03/25").replace("2025-04-03", "03/04/25"),
    "month first": CLEAN.replace("2025-03-24", "3/24/2025").replace("2025-04-03", "4/3/2025"),
    "month names": CLEAN.replace("2025-03-24", "24. März 2025").replace("2025-04-03", "Apr 3 2025"),
    "serial dates": CLEAN.replace("2025-03-24", "45740"),
}


def workbook(sheet):
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{relations}"><sheets><sheet name="A" r:id="r1"/></sheets></workbook>',
        )
        for name, kind, target in (
            ("_rels/.rels", "officeDocument", "xl/workbook.xml"),
            ("xl/_rels/workbook.xml.rels", "worksheet", "worksheets/sheet1.xml"),
        ):
            relation = f'<Relationship Id="r1" Type="{relations}/{kind}" Target="{target}"/>'
            archive.writestr(name, f"<Relationships>{relation}</Relationships>")
        archive.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{sheet}</sheetData></worksheet>")
    return data.getvalue()


def sheet_of(text):
    def cells(line):
        return "".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in line.split(","))

    return "".join(f"<row>{cells(line)}</row>" for line in text.splitlines())


@pytest.mark.parametrize(
    "content", [CLEAN, workbook(sheet_of(CLEAN)), *SAVED.values()], ids=["clean", "xlsx", *SAVED]
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    source = read("tasks", content)
    assert source.warnings == []
    assert [item.fields for item in source.items] == [
        {"title": "Café €5", "status": "done", "due_date": date(2025, 3, 24), "labels": ["web"]},
        {"title": "Ship", "status": "todo", "due_date": date(2025, 4, 3)},
    ]


def test_an_ambiguous_date_names_the_option_that_settles_it(read):
    content = "Title,Due\nShip,03/04/25\n"
    with pytest.raises(InvalidError, match="'03/04/25' at line 2") as caught:
        read("a.csv", content)
    assert "--date-order" in caught.value.hint
    days = [read("a.csv", content, date_order=order).items[0].fields["due_date"] for order in ("dmy", "mdy")]
    assert days == [date(2025, 4, 3), date(2025, 3, 4)]


def test_what_is_unclear_is_kept_and_named(read):
    source = read("a.csv", 'Task,Status,Due,Points,Parent\nPay,Not done yet,soon,"1,500",\nForm,,,,Pay\n')
    first, second = source.items
    assert first.fields == {"title": "Pay", "status": "todo", "metadata": {"due": "soon", "points": "1,500"}}
    assert [warning.partition(":")[0] for warning in source.warnings] == ["Pay"] * 3
    assert second.parent == first.id == "Pay"


def test_a_mistyped_format_gets_the_right_name(read):
    with pytest.raises(InvalidError) as caught:
        read("a.csv", CLEAN, format="jirra")
    assert "Did you mean 'jira'" in caught.value.hint


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'{CLEAN}"Half a', "line 4: a quoted cell never ends"),
        (f"{CLEAN}Half a", "line 4: the last row ends after 1 of 4 cells"),
        ('[\n{"number": 1, "title": "A"},\n{"number": 2, "ti', "line 3: the JSON ends in the middle"),
        ('[\n{"number": 1, "title": "A"}', "line 2: it ends before its closing ]"),
        ('{"tasks": [7]}', "line 1: the record is not in the shape"),
        ('{"colour": "red"}', "line 1: no known format has the keys colour"),
        ("Colour,Size\nred,4\n", "line 1: it is in no known format"),
        ("", "line 1: it is empty"),
        (b"\x1f\x8b\x08\0", "it is not text"),
        (workbook(sheet_of(CLEAN))[:200], "not a whole xlsx workbook"),
    ],
    ids=range(10),
)
def test_a_cut_or_unknown_file_names_the_cause_and_writes_nothing(todo, saved, content, cause):
    with pytest.raises(InvalidError) as caught:
        import_path(todo, saved("a.csv", content))
    assert cause in caught.value.message
    assert todo.work_item.list().total == 0


def test_small_files_that_would_fill_the_memory_are_refused(read, saved, tmp_path):
    with pytest.raises(TooLargeError, match="Unpacked"):
        read("a.xlsx", workbook(" " * 20_000_000))
    with pytest.raises(TooLargeError, match="spans"):
        read("a.xlsx", workbook('<row r="1000000"><c r="XFD1000000"><v>1</v></c></row>'))
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    saved("backlog/tasks/task-1 - A.md", f"---\na0: &a0 x\n{aliases}---\n")
    with pytest.raises(TooLargeError, match=r"task-1 - A\.md: Its YAML"):
        read_source(tmp_path)
