"""However a file is damaged, it is imported with a report that adds up, or refused with nothing written."""

import copy
import csv
import io
import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.importers.test_files import sheet_of, workbook
from tests.support.acme import Acme
from todo_engine import InvalidError, TooLargeError
from todo_engine_importers import import_path

pytestmark = pytest.mark.parametrize("store_kind", ["sqlite"])
# `--hypothesis-profile explore` runs twenty times as many.
quickly = settings(max_examples=settings.default.max_examples // 5)

AT = "2025-03-24T10:00:00Z"
RECORDS = {
    "beads": [
        {
            "id": "bd-1",
            "title": "Pay",
            "description": "By card",
            "status": "closed",
            "priority": 1,
            "issue_type": "story",
            "assignee": "ada",
            "labels": ["web"],
            "estimated_minutes": 90,
            "created_at": AT,
            "closed_at": AT,
            "due_at": AT,
            "acceptance_criteria": "- [x] Tested",
            "external_ref": "https://example.com",
            "comments": [{"text": "Hi", "author": "bob", "created_at": AT}],
            "dependencies": [{"depends_on_id": "bd-2", "type": "blocks"}, {"id": "bd-2", "type": "related"}],
        },
        {"id": "bd-2", "title": "Ship", "status": "open", "parent": "bd-1", "updated_at": AT},
    ],
    "taskmaster": {
        "web": {
            "tasks": [
                {
                    "id": 1,
                    "title": "Pay",
                    "status": "pending",
                    "priority": "high",
                    "tags": ["a"],
                    "dueDate": AT,
                    "subtasks": [{"id": 1, "title": "Form", "dependencies": [2], "details": "Soon"}],
                },
                {"id": 2, "title": "Ship", "assignee": "ada", "updatedAt": AT},
            ],
            "metadata": {"updated": AT},
        },
        "master": {"tasks": [{"id": 1, "title": "Rest"}]},
    },
    "github": [
        {
            "number": 1,
            "title": "Pay",
            "body": "Soon",
            "state": "closed",
            "stateReason": "NOT_PLANNED",
            "url": "https://github.com/a/b/issues/1",
            "labels": [{"name": "bug"}],
            "createdAt": AT,
            "assignees": [{"login": "ada"}],
            "milestone": {"title": "Beta", "description": "B", "dueOn": AT},
            "comments": [{"body": "Hi", "author": {"login": "bob"}, "createdAt": AT}],
            "reactions": {"eyes": 1},
            "blockedBy": {"nodes": [{"number": 2}]},
            "subIssues": [{"number": 2}],
            "blocking": [{"number": 2}],
        },
        {
            "number": 2,
            "title": "Ship",
            "parent": {"number": 1},
            "html_url": "https://github.com/a/c/issues/2",
        },
    ],
    "taskwarrior": [
        {
            "uuid": "a",
            "description": "Pay",
            "status": "pending",
            "entry": "20250324T100000Z",
            "wait": AT,
            "project": "Home.Bills",
            "tags": ["web"],
            "depends": ["b"],
            "priority": "H",
            "start": AT,
            "due": AT,
            "annotations": [{"entry": AT, "description": "Hi"}],
            "scheduled": AT,
        },
        {"uuid": "b", "description": "Ship", "status": "completed", "end": AT, "modified": AT},
    ],
}
TABLES = {
    "jira": "Summary,Issue key,Issue id,Status,Status Category,Project key,Project name,Assignee,Assignee Id,"
    "Created,Due date,Sprint,Sprint,Fix versions,Parent,Original estimate,Comment,Attachment,"
    "Outward issue link (Blocks)\n"
    "Pay,A-1,1,Done,Done,A,Shop,Ada,a1,24/Mar/25 1:00 PM,25/03/25,S1,S2,v1,2,3600,24/Mar/25;a1;Hi,;;a;b,A-2\n"
    "Ship,A-2,2,Open,To Do,A,Shop,,,,,S1,,,,,,,\n",
    "linear": "ID,Team,Title,Status,Estimate,Labels,Cycle Number,Cycle Name,Cycle Start,Cycle End,Canceled,"
    "Archived,Parent issue,Project Milestone\n"
    f"A-1,Shop,Pay,Todo,3,Bug,1,One,2025-03-03,2025-03-14,,{AT},A-2,Beta\nA-2,Shop,Ship,Odd,,,,,,,{AT},,,\n",
    "spreadsheet": "ID,Title,Status,Stage,Done,Start,Due,Hours,Points,Parent,Depends on,Blocks,Project,Owner,"
    "URL,Criteria\n1,Pay,Open,QA,no,2025-03-03,2025-03-24,1.5,3,Ship,2,2,Shop,Ada <a@b.c>,b.c,Tested\n"
    ",Ship,,,yes,,,,,,,,,,,\n",
}
BACKLOG = {
    "config.yml": "project_name: Shop\ntask_prefix: task\n",
    "milestones/m-1.md": "---\nid: m-1\ntitle: Beta\n---\nSoon\n",
    "docs/doc-1.md": "---\ntitle: Style\n---\nBe brief\n",
    "tasks/task-1 - Pay.md": "---\nid: task-1\ntitle: Pay\nstatus: To Do\nassignee: @ada\nmilestone: m-1\n"
    "ordinal: 5\ncreated_date: 2025-03-24\nlabels: [web]\ndependencies:\n  - task-2\n---\n"
    "<!-- AC:BEGIN -->\n- [x] #1 Tested\n<!-- AC:END -->\n"
    "<!-- COMMENTS:BEGIN -->\nauthor: bob\ncreated: 2025-03-24\n---\nHi\n---\n<!-- COMMENTS:END -->\n",
    "archive/tasks/task-2 - Ship.md": "---\nid: task-2\ntitle: Ship\nparent_task_id: task-1\n---\n",
}
FILES = {
    **{f"{name}.json": json.dumps(records, indent=1).encode() for name, records in RECORDS.items()},
    **{f"{name}.csv": text.encode() for name, text in TABLES.items()},
    "todo.txt": b"(A) 2025-03-01 Pay +shop @home due:2025-03-04 id:1 dep:2\nx 2025-03-02 Ship p:1\n",
    "plan.xlsx": workbook(sheet_of("Title,Due\nPay,45740\n")),
}

ODD_TEXTS = (
    *("", " ", "\0", "\n", '"', ",", "-1", "1e999", "9" * 30, "x" * 600, "me", "none", "#", "...", "é" * 200),
    *("03/04/25", "31/02/2025", "1 Mar 2025 1:00+99"),
    *("0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00"),
    *("2020-01-01", "1", "2", "A-1", "bd-1", "Pay", "[", "{a: b}", "[[a]]", "*a", "---", "²", "<@>"),
)  # fmt: skip
texts = st.sampled_from(ODD_TEXTS) | st.text(max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["id", "name", "\0"]), inner),
    max_leaves=3,
)


def slots(value):
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


def damaged(data, content):
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.integers(start, start + 20) | st.just(len(content)))
    return content[:start] + data.draw(texts.map(str.encode) | st.binary(max_size=2)) + content[end:]


def counts(todo):
    return [group.list(limit=1).total for group in (todo.work_item, todo.project, todo.member)]


def check(engine, data, path):
    todo = Acme.create(engine).connect()
    before = counts(todo)
    report = refusal = None
    try:
        report = import_path(todo, path, split=data.draw(st.booleans()))
    except (InvalidError, TooLargeError) as error:
        refusal = error
    if report:
        assert report.read == report.created + report.updated + report.unchanged + len(report.skipped)
    else:
        assert re.search(r"line \d+|xlsx workbook|\.(md|yml): ", refusal.message), refusal.message
        assert counts(todo) == before


@pytest.mark.parametrize("format", RECORDS)
@quickly
@given(data=st.data())
def test_fields_of_the_wrong_type(engine, saved, format, data):
    records = copy.deepcopy(RECORDS[format])
    for _ in range(data.draw(st.integers(1, 3))):
        found = list(slots(records))
        container, key = found[data.draw(st.integers(0, len(found) - 1))]
        container[key] = data.draw(values)
    check(engine, data, saved("a.json", records))


@pytest.mark.parametrize("format", TABLES)
@quickly
@given(data=st.data())
def test_odd_cells_and_repeated_columns(engine, saved, format, data):
    rows = list(csv.reader(io.StringIO(TABLES[format])))
    columns = st.integers(0, len(rows[0]) - 1)
    for _ in range(data.draw(st.integers(1, 4))):
        row = data.draw(st.integers(0, 2))
        rows[row][data.draw(columns)] = data.draw(texts) if row else rows[0][data.draw(columns)]
    csv.writer(text := io.StringIO()).writerows(rows)
    check(engine, data, saved("a.csv", text.getvalue()))


@pytest.mark.parametrize("name", FILES)
@quickly
@given(data=st.data())
def test_a_file_that_is_cut_or_overwritten(engine, saved, name, data):
    check(engine, data, saved(name, damaged(data, FILES[name])))


@quickly
@given(data=st.data())
def test_a_backlog_with_a_damaged_file(engine, saved, tmp_path, data):
    shutil.rmtree(tmp_path / "backlog", ignore_errors=True)
    for name, text in BACKLOG.items():
        saved(f"backlog/{name}", text)
    name = data.draw(st.sampled_from(list(BACKLOG)))
    lines = BACKLOG[name].split("\n")
    line = data.draw(st.integers(0, len(lines) - 1))
    lines[line] = f"{lines[line].partition(':')[0]}: {data.draw(texts)}"
    saved(
        f"backlog/{name}",
        "\n".join(lines) if data.draw(st.booleans()) else damaged(data, BACKLOG[name].encode()),
    )
    check(engine, data, tmp_path / "backlog")
