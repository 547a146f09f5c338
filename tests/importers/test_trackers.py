"""What real repositories have in their trackers' own files."""

import json
from datetime import UTC, datetime

import pytest

from todo_engine import InvalidError
from todo_engine_importers import import_path, read_source
from todo_engine_importers.writers.folders import as_one_file

on_sqlite = pytest.mark.parametrize("store_kind", ["sqlite"])


def page(id, title, *more):
    return "\n".join(("---", f"id: {id}", f"title: {title}", "status: To Do", *more, "---", ""))


def lines(*records):
    return "\n".join(map(json.dumps, records))


@on_sqlite
def test_backlog_md_archived_tasks_and_drafts_keep_their_status_and_are_not_offered(saved, tmp_path, todo):
    saved("backlog/tasks/task-1 - Link-from-the-readme.md", page("task-1", "Live"))
    saved("backlog/archive/tasks/task-2 - Old.md", page("task-2", "Old"))
    saved("backlog/drafts/draft-1 - Idea.md", page("draft-1", "Idea"))
    import_path(todo, tmp_path)
    assert todo.task.list(status="todo").total == 3
    assert [row.title for row in todo.task.list(ready=True).items] == ["Live"]


def test_backlog_md_in_the_folder_that_the_repository_names(saved, tmp_path):
    saved("backlog.config.yml", "project_name: Shop\ntask_prefix: shop\nbacklog_directory: plans/work\n")
    saved("plans/work/tasks/shop-1 - Pay.md", page("SHOP-1", "Pay"))
    with as_one_file(tmp_path) as packed:
        for path in (tmp_path, tmp_path / "plans/work", packed):
            assert [(item.id, item.project) for item in read_source(path).items] == [("SHOP-1", "SHOP")]


def test_backlog_md_stays_inside_the_repository(saved, tmp_path):
    saved("repository/backlog.config.yml", "backlog_directory: ../other\n")
    saved("other/tasks/task-1 - Pay.md", page("task-1", "Pay"))
    with pytest.raises(InvalidError, match="holds none of"):
        read_source(tmp_path / "repository")


def test_backlog_md_dates_documents_of_one_title_and_a_link_to_a_document(saved, tmp_path):
    more = ("created_date: 03/04/25", "completed_date: 2025-04-05", "dependencies: [doc-1]")
    saved("backlog/tasks/task-1 - Pay.md", page("task-1", "Pay", *more))
    for name in ("api/doc-1.md", "web/doc-2.md"):
        saved(f"backlog/docs/{name}", page("doc", "Overview") + name)
    source = read_source(tmp_path)
    (item,) = source.items
    assert (item.created_at, item.finished_at.day) == (datetime(2025, 4, 3, tzinfo=UTC), 5)
    assert item.depends_on == ("doc-1",)
    titles = [each["title"] for each in source.projects["TASK"].parts["document"]]
    assert titles == ["Overview", "Overview (docs/web/doc-2.md)"]


def test_backlog_md_names_and_documents_that_no_store_could_hold(saved, tmp_path):
    saved("backlog/config.yml", "task_prefix: shop\nproject_name: Our\0 shop\n")
    saved("backlog/tasks/shop-1 - Pay.md", page("SHOP-1", "Pay"))
    saved("backlog/docs/doc-1.md", page("doc-1", "None") + "Be\0 brief")
    project = read_source(tmp_path).projects["SHOP"]
    assert project.fields == {"name": "Our shop"}
    assert project.parts["document"] == [
        {"title": "None (docs/doc-1.md)", "kind": "note", "body": "Be brief"}
    ]


def test_other_markdown_in_a_tasks_folder_is_no_backlog(saved, tmp_path):
    saved(".taskmaster/tasks/tasks.json", {"tasks": [{"id": 1, "title": "Pay"}]})
    for name in ("tasks/todo.md", ".taskmaster/tasks/task_001.md"):
        saved(name, "# Task ID: 1\n")
    assert {read_source(path).format for path in (tmp_path, tmp_path / ".taskmaster")} == {"taskmaster"}


def test_beads_prefixes_with_hyphens(read):
    ids = {"my-shop-a1": "my-shop", "my-shop-a1.2": "my-shop", "bd-1": "bd", "bd-wisp-x": "bd"}
    source = read("issues.jsonl", lines(*({"id": id, "title": "A", "status": "open"} for id in ids)))
    assert {item.id: item.project for item in source.items} == ids


def test_a_beads_memory_is_no_work(read):
    issue = {"_type": "issue", "id": "bd-1", "title": "Pay"}
    task, memory = read("issues.jsonl", lines(issue, {"_type": "memory", "key": "ci", "value": "Slow"})).items
    assert task.fields == {"title": "Pay", "status": "todo"}
    assert [memory.fields[name] for name in ("title", "description", "status")] == ["ci", "Slow", "backlog"]


def test_an_ambiguous_date_in_json_is_kept_and_named(read):
    source = read("issues.jsonl", lines({"id": "bd-1", "title": "Pay", "created_at": "03/04/25"}))
    assert source.items[0].fields["metadata"] == {"created_at": "03/04/25"}
    assert source.warnings[0].startswith("bd-1: Its created_at")


def test_task_master_subtasks_as_titles_or_with_dotted_ids(read):
    dotted = [{"id": "2.1", "title": "D"}, {"id": "2.2", "title": "E", "dependencies": [1, 2]}]
    tasks = [{"id": 1, "title": "A", "subtasks": ["B"]}, {"id": 2, "title": "C", "subtasks": dotted}]
    _, titled, _, _, last = read("tasks.json", {"tasks": tasks}).items
    assert (titled.id, titled.parent, titled.fields["title"]) == ("1.1", "1", "B")
    assert last.depends_on == ("2.1", "2")


def test_github_hierarchy_given_only_from_the_parent(read):
    parent = {"number": 1, "title": "Shop", "subIssues": {"nodes": [{"number": 2}]}}
    pages = json.dumps([{"number": 2, "title": "Pay"}]) + json.dumps([parent])
    assert [item.parent for item in read("issues.json", pages).items] == ["#1", None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('// Ours\n{"tasks": []}', "line 1: it has a comment"),
        ('{\n/* Ours */\n"tasks": []}', "line 2: it has a comment"),
        ('{\n"tasks": [],\n}', "line 2: it has a comma before a closing bracket"),
        ('{"tasks": [\n{"id": 1},]}', "line 2: it has a comma before a closing bracket"),
        ('```json\n{"tasks": []}\n```', "line 1: it has the fence of a Markdown code block"),
        ('{"id": "bd-1"}\n<<<<<<< HEAD\n{"id": "bd-2"}', "line 2: it has the marker of a merge conflict"),
    ],
)
def test_what_json_does_not_allow_is_named(read, content, cause):
    with pytest.raises(InvalidError, match=cause):
        read("tasks.json", content)


@pytest.mark.parametrize(
    ("content", "format"),
    [("[ ] Pay\n", "todotxt"), ("Task\nPay\n", "todotxt"), ("Task\tStatus\nPay\tDone\n", "spreadsheet")],
)
def test_a_file_called_todo_txt_goes_by_its_content(read, content, format):
    assert read("todo.txt", content).format == format
