import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from todo_engine_cli.rendering import render
from todo_engine_cli.terminal import harmless, width_of, wrapped

CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
READS = ("task list", "task list --full", "task get WEB-1", "task next", "comment list WEB-1", "change list")


def test_wide_characters_keep_the_columns_in_line():
    rows = [{"title": title, "status": "todo"} for title in ("登录", "cafe\u0301", "login")]
    assert render({"items": rows, "total": 3}, 80)[:4] == [
        "TITLE  STATUS",
        "登录   todo",
        "cafe\u0301   todo",
        "login  todo",
    ]


@given(st.text("ab 登\u0301\t\x1b"), st.integers(2, 30))
def test_wrapping_fits_and_loses_only_spaces(text, width):
    lines = wrapped(text, width)
    assert max(map(width_of, lines)) <= width
    assert "".join(lines).replace(" ", "") == harmless(text.replace("\t", "")).replace(" ", "")


@pytest.mark.parametrize("columns", [80, 120])
def test_results_fit_the_terminal_and_send_it_no_commands(web, todo, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    text = "\x1b]0;x\x07\x9b2J\r\u202e" + "登录 word " * 12 + "END"
    todo.task.create(title=text, description=text, labels=[text], metadata={text: text}, assignee="me")
    todo.comment.add(id="WEB-1", body=f"{text}\n{text}")
    for line in READS:
        out = web.ok(line).out
        assert "END" in out
        assert max(map(width_of, out.split("\n"))) <= columns, line
        assert not CONTROLS.search(out + web.ok(f"{line} --json").out), line
    assert json.loads(web.ok("task get WEB-1 --json").out)["title"] == text


def test_a_page_shows_the_total_and_a_cursor_that_works(web, todo):
    for title in ("first", "second"):
        todo.task.create(title=title)
    out = web.ok("task list --limit 1").out
    assert "Showing 1 of 2." in out
    assert "second" in web.ok(f"task list --limit 1 {out.partition('Next page:')[2]}").out
    assert render({"items": [], "total": 1001, "total_is_lower_bound": True}, 80) == [
        "Showing 0 of at least 1,001."
    ]


def test_nested_results_show_what_matters(web, todo):
    assert web.ok("task next").out.startswith("reason  ")
    todo.task.create(title="first")
    todo.task.create(title="second", depends_on=["WEB-1"])
    assert re.search(r"unblocked:\n  ID .*\n  WEB-2  second", web.ok("task complete WEB-1").out)
    assert 'status: "todo" -> "done"' in web.ok("change list --id WEB-1").out


def test_progress_and_reports_are_put_briefly(web, todo):
    todo.sprint.create(name="One")
    todo.task.create(title="first", sprint="One", points=3)
    todo.task.create(title="second", sprint="One", points=2, depends_on=["WEB-1"])
    todo.task.complete(id="WEB-1")
    assert "50%, 1 of 2 done, 3 of 5 points" in web.ok("sprint get One").out
    assert re.search(r"One +planned +50%, 1 of 2 done\n", web.ok("plan get").out)
    report = web.ok("project report").out
    assert re.search(r"by_status +1 todo, 1 done\n", report)
    assert "(nobody)" in report


def test_a_daily_series_shows_the_days_on_which_it_changed():
    report = {"first_day": "2030-01-01", "cumulative_flow": {"todo": [2, 2, 1], "done": [0, 0, 1]}}
    assert render(report, 80)[-3:] == [
        "  DAY         TODO  DONE",
        "  2030-01-01  2     0",
        "  2030-01-03  1     1",
    ]
