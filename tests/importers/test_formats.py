"""Each tracker's file, with its quirks."""

import json
import time
from datetime import UTC, date, datetime

import pytest

from tests.support.backlogs import BEADS
from todo_engine import InvalidError, Person
from todo_engine_importers import import_path, read_source


def at(*parts):
    return datetime(*parts, tzinfo=UTC)


def by_id(source):
    return {item.id: item for item in source.items}


def test_beads(read):
    links = {"bd-1": "parent-child", "bd-3": "parent-child", "bd-4": "blocks", "bd-5": "discovered-from"}
    records = [
        {"id": "bd-1", "title": "Shop", "status": "hooked", "priority": 0, "issue_type": "epic"},
        {
            "id": "bd-2",
            "title": "Pay",
            "description": "By card",
            "design": "A form",
            "status": "closed",
            "closed_at": "2025-01-02T03:00:00-08:00",
            "acceptance_criteria": "- [x] Tested\n- Documented",
            "dependencies": [{"depends_on_id": id, "type": kind} for id, kind in links.items()],
            "comments": [{"author": "ada", "text": "Merged", "created_at": "2025-01-02T10:00:00Z"}],
            "ephemeral": True,
        },
        {"id": "bd-9", "title": "Gone", "status": "tombstone"},
    ]
    source = read("issues.jsonl", "\n".join(map(json.dumps, records)))
    epic, task = source.items
    assert (source.format, source.skipped) == ("beads", ["bd-9: It was deleted."])
    assert epic.fields == {"title": "Shop", "status": "in_progress", "priority": "critical", "type": "epic"}
    assert (task.parent, task.depends_on, task.finished_at) == ("bd-1", ("bd-4",), at(2025, 1, 2, 11))
    assert task.links == (("relates", "bd-3"), ("discovered_from", "bd-5"))
    assert task.fields["description"] == "By card\n\n## Design\n\nA form"
    assert [each["checked"] for each in task.fields["acceptance_criteria"]] == [True, False]
    assert task.fields["metadata"] == {"ephemeral": True}
    assert task.comments == (("Merged", Person("ada"), at(2025, 1, 2, 10)),)
    assert "several parents" in source.warnings[0]


@pytest.mark.parametrize("tag", [None, "master", "mobile"])
def test_task_master_reads_a_bare_number_as_a_sibling_if_there_is_one(read, tag):
    subtasks = [{"id": 1, "title": "C"}, {"id": "2-2", "title": "D", "dependencies": [1, 3, "1.1"]}]
    tasks = {"tasks": [{"id": 1, "title": "A"}, {"id": 2, "title": "B", "subtasks": subtasks}]}
    prefix = "mobile:" if tag == "mobile" else ""
    last = read("tasks.json", {tag: tasks} if tag else tasks).items[-1]
    assert (last.id, last.parent) == (f"{prefix}2.2", f"{prefix}2")
    assert last.depends_on == tuple(prefix + id for id in ("2.1", "3", "1.1"))


def test_backlog_md_with_invalid_yaml_and_an_old_prefix(saved, tmp_path):
    saved("backlog/config.yml", "project_name: Shop\ntask_prefix: back\n")
    saved("backlog/tasks/readme.md", "# Tasks\n")
    saved("backlog/milestones/m-1.md", "---\nid: m-1\ntitle: Beta\n---\nSoon\n")
    saved("backlog/docs/doc-1.md", "---\ntitle: Style\n---\nBe brief\n")
    saved("backlog/archive/tasks/back-4.10 - Old.md", "---\nid: BACK-4.10\nstatus: Won't Do\n---\n")
    saved(
        "backlog/tasks/back-5 - Pay.md",
        "---\nid: BACK-5\ntitle: Pay: by card\nstatus: To do\nassignee: @ada\nmilestone: m-1\n"
        "labels: [@web, api]\ndependencies:\n  - task-4.10\n---\n## Description\n\nSoon.\n\n"
        "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 Tested\n<!-- AC:END -->\n"
        "<!-- COMMENTS:BEGIN -->\nauthor: @bob\ncreated: 2025-06-08 10:00\n---\nGood\n---\n"
        "<!-- COMMENTS:END -->\n",
    )
    source = read_source(tmp_path)
    task, old = source.items
    assert task.fields == {
        "title": "Pay: by card",
        "status": "todo",
        "milestone": "Beta",
        "labels": ["@web", "api"],
        "description": "Soon.",
        "acceptance_criteria": [{"text": "Tested", "checked": True}],
    }
    assert (task.assignee, task.depends_on) == (Person("ada"), ("BACK-4.10",))
    assert task.comments == (("Good", Person("bob"), at(2025, 6, 8, 10)),)
    assert old.fields == {"title": "Old", "status": "cancelled", "labels": ["archived"]}
    assert source.projects["BACK"].parts["document"] == [
        {"title": "Style", "kind": "note", "body": "Be brief"}
    ]


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (
            "Summary,Issue key,Issue id,Issue Type,Status,Priority,Assignee,Created,Parent,Comment",
            "Story,In Progress,Highest,Aug",
        ),
        (
            "Resumen,Clave de incidencia,ID de la incidencia,Tipo de Incidencia,Estado,Prioridad,"
            "Persona asignada,Creada,Principal,Comentario",
            "Historia,En curso,Más alta,ago",
        ),
        (
            "Zusammenfassung,Vorgangsschlüssel,Vorgangs-ID,Vorgangstyp,Status,Priorität,"
            "Zugewiesene Person,Erstellt,Übergeordnet,Kommentar",
            "Story,In Arbeit,Höchste,Aug.",
        ),
        (
            "Résumé,Clé de ticket,ID de ticket,Type de ticket,État,Priorité,Personne assignée,Création,"
            "Parent,Commentaire",
            "Récit,En cours,La plus haute,août",
        ),
    ],
)
def test_jira_in_four_languages(read, header, words):
    words, _, month = words.rpartition(",")
    when = f"03/{month}/25 2:05 PM"
    rows = f"Pay,TES-25,100,{words},Ada,{when},,,S1,S2\nForm,TES-26,101,,,,,,100,{when};Ada;One; two,,\n"
    source = read("jira.csv", f"{header},Sprint,Sprint\n{rows}")
    story, task = source.items
    assert (source.format, story.id, story.project, story.assignee) == (
        "jira",
        "TES-25",
        "TES",
        Person("Ada"),
    )
    assert [story.fields[name] for name in ("type", "status", "priority", "sprint")] == [
        *("story", "in_progress", "critical", "S2")
    ]
    assert (story.created_at, task.parent) == (at(2025, 8, 3, 14, 5), "TES-25")
    assert task.comments == (("One; two", Person("Ada"), story.created_at),)


def test_linear_tells_a_teams_own_status_by_its_dates(read):
    when = "Tue Mar 04 2025 10:00:00 GMT+0100 (Central European Time)"
    source = read(
        "export.csv",
        "ID,Team,Title,Status,Estimate,Labels,Cycle Number,Cycle Start,Cycle End,Canceled,Parent issue\n"
        f'ENG-1,Engineering,Pay,Parked,3,"Bug, web",7,2025-03-03,2025-03-14,{when},ENG-2\n',
    )
    (item,) = source.items
    assert (source.format, item.parent, item.finished_at) == ("linear", "ENG-2", at(2025, 3, 4, 9))
    assert [item.fields[name] for name in ("status", "type", "points")] == ["cancelled", "bug", 3]
    assert source.projects["ENG"].parts["sprint"] == [
        {"name": "Cycle 7", "start_date": date(2025, 3, 3), "end_date": date(2025, 3, 14)}
    ]


@pytest.mark.parametrize(("reason", "url"), [("stateReason", "url"), ("state_reason", "html_url")])
def test_github_in_both_forms_skips_pull_requests(read, reason, url):
    issues = [
        {
            "number": 7,
            "title": "Crash",
            "state": "closed",
            reason: "NOT_PLANNED",
            url: "https://github.com/acme/shop/issues/7",
            "labels": [{"name": "bug"}, {"name": "priority: high"}],
            "assignees": [{"login": "ada"}],
            "milestone": {"title": "Beta"},
        },
        {"number": 8, "title": "Fix", url: "https://github.com/acme/shop/pull/8"},
        {"number": 7, "title": "Other", "state": "open", url: "https://github.com/acme/app/issues/7"},
    ]
    source = read("issues.json", issues)
    first = source.items[0]
    assert list(by_id(source)) == ["acme/shop#7", "acme/app#7"]
    assert (source.skipped, first.assignee) == (["#8: It is a pull request."], Person("ada"))
    assert [first.fields[name] for name in ("status", "type", "priority", "milestone")] == [
        *("cancelled", "bug", "high", "Beta")
    ]


def test_taskwarrior_goes_by_uuid(read):
    entry = {"id": 0, "entry": "20250304T090000Z"}
    tasks = [
        entry | {"uuid": "a", "description": "Pay", "status": "completed", "priority": "H"},
        entry | {"uuid": "b", "description": "Ship", "status": "pending", "depends": "a,c"},
        entry | {"uuid": "c", "description": "Gone", "status": "deleted"},
    ]
    source = read("export.json", tasks)
    first, second = source.items
    assert first.fields == {"title": "Pay", "status": "done", "priority": "high"}
    assert (second.depends_on, second.created_at, len(source.skipped)) == (("a", "c"), at(2025, 3, 4, 9), 1)


def test_a_taskwarrior_day_is_the_local_one(read, monkeypatch):
    task = {"uuid": "a", "description": "Pay", "due": "20250309T230000Z", "wait": "99991230T000000Z"}
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1")
        time.tzset()
        fields = read("export.json", [task]).items[0].fields
    time.tzset()
    assert (fields["due_date"], fields["defer_until"]) == (date(2025, 3, 10), date(9999, 12, 30))


def test_what_the_source_calls_blocked_is_not_offered(todo, saved):
    rows = "ID,Title,Status,Depends on\n1,Alone,Blocked,\n2,First,Open,\n3,Second,Blocked,2\n"
    import_path(todo, saved("plan.csv", rows))
    assert [row.title for row in todo.task.list(ready=True).items] == ["First"]
    assert [row.title for row in todo.task.complete(id="WEB-2").unblocked] == ["Second"]


def test_todo_txt_keeps_a_url_in_the_title(read):
    lines = "\n(A) 2025-03-01 Read https://example.com/a +shop @home due:2025-03-04\nx 2025-03-02 Add 1 + 1\n"
    first, second = read("list.txt", lines).items
    assert first.fields == {
        "title": "Read https://example.com/a +shop @home",
        "status": "todo",
        "priority": "critical",
        "labels": ["shop", "@home"],
        "due_date": date(2025, 3, 4),
    }
    assert (second.fields, second.finished_at) == ({"title": "Add 1 + 1", "status": "done"}, at(2025, 3, 2))


def test_a_repository_is_searched_for_its_tracker(todo, saved, tmp_path):
    saved(".beads/issues.jsonl", BEADS)
    first, second = import_path(todo, tmp_path), import_path(todo, tmp_path)
    assert (first.format, first.created, second.unchanged) == ("beads", 2, 2)
    assert [row.title for row in todo.task.list(ready=True).items] == ["Index products"]
    saved("todo.txt", "Pay\n")
    with pytest.raises(InvalidError, match="holds beads and todotxt"):
        import_path(todo, tmp_path)
    assert import_path(todo, tmp_path, format="todotxt").created == 1
