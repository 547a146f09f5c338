"""The many ways in which one value, or one row that is no item, gets written."""

from datetime import UTC, datetime

import pytest

from todo_engine import InvalidError
from todo_engine_importers import import_path


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-14 15:30",
        "2025/03/14 15:30",
        "14/03/25 15:30",
        "3/14/2025 3:30 PM",
        "14.03.2025 15:30 Uhr",
        "14/Mär/25 3:30 PM",
        "14/mars/25 15:30",
        "14 de marzo de 2025 3:30 p. m.",
        "March 14th, 2025 at 3:30pm",
        "Fri Mar 14 2025 10:30:00 GMT-0500 (Central Daylight Time)",
        "45730.645833333",
        "1741966200",
    ],
)
def test_a_time_reads_the_same_however_it_is_spelt(read, text):
    (item,) = read("plan.csv", f'Title,Created\nShip,"{text}"\n').items
    assert item.created_at == datetime(2025, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize("text", ["1,200", "1.200"])
def test_a_number_that_differs_between_countries_is_not_guessed(read, text):
    source = read("plan.csv", f"Title;Points\nShip;{text}\n")
    assert source.items[0].fields["metadata"] == {"points": text}
    assert "Ship" in source.warnings[0]


def test_totals_and_a_code_fence_are_not_items(read):
    source = read("plan.csv", "```csv\nTitle,Status,Points\nTotal,Done,3\nTotal,,3\n```\n")
    assert [item.fields["status"] for item in source.items] == ["done"]
    assert source.warnings == ["Line 4: It is a row of totals, and is not taken as an item."]


def test_whole_numbers_with_a_point_and_a_first_record_without_a_title(read):
    source = read("issues.json", [{"number": 1.0}, {"number": 2.0, "title": "Ship"}])
    assert (source.format, [item.id for item in source.items]) == ("github", ["#1", "#2"])


def test_bytes_that_fit_no_encoding_are_refused_and_not_replaced(read):
    with pytest.raises(InvalidError, match=r"(?s)line 2.*--encoding"):
        read("plan.csv", "Title,Status\nあ,Done\n".encode("shift_jis").replace(b"\x82", b"\x81\x8d"))


def test_backlog_md_with_an_upper_case_extension_and_trailing_spaces(saved, tmp_path, todo):
    comments = "<!-- COMMENTS:BEGIN --> \nauthor: @ada \n--- \nFine\n--- \n<!-- COMMENTS:END --> \n"
    saved("backlog/tasks/one.MD", f"--- \nid: WEB-1\ntitle: Ship\n--- \n{comments}")
    import_path(todo, tmp_path / "backlog")
    assert [(each.author, each.body) for each in todo.work_item.get(id="WEB-1").comments] == [("ada", "Fine")]


@pytest.mark.parametrize("inward", ["WEB-1", ""])
def test_a_jira_link_given_from_one_end_or_both_is_one_link(saved, todo, inward):
    header = "Summary,Issue key,Issue id,Outward issue link (Blocks),Inward issue link (Blocks)"
    report = import_path(todo, saved("jira.csv", f"{header}\nA,WEB-1,1,WEB-2,\nB,WEB-2,2,,{inward}\n"))
    assert (report.warnings, list(todo.work_item.get(id="WEB-2").depends_on)) == ((), ["WEB-1"])
