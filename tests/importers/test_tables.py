"""The columns of Jira's and Linear's exports, and of the sheets that people and other tools make."""

import pytest

from todo_engine import Person
from todo_engine_importers import import_path

JIRA = "Summary,Issue key,Issue id"


@pytest.mark.parametrize(
    "header",
    [
        "Résumé,Clé de ticket,ID de ticket,Rapporteur,ID de rapporteur,Observateurs,ID des observateurs,"
        "Commentaire,Commentaire,Lien du ticket entrant (Bloquer),Lien de ticket sortant (Lier),Clé parent",
        "Resumen,Clave de incidencia,ID de la incidencia,Informador,ID del informador,Interesados,"
        "ID de los interesados,Comentario,Comentario,Enlace de incidencia entrante (Blocks),"
        "Enlace a la incidencia (Relates),Clave principal",
        "Zusammenfassung,Vorgangsschlüssel,Vorgangs-ID,Autor,ID des Autors,Beobachter,ID des Beobachters,"
        "Kommentar,Kommentar,Eingehende Vorgangsverknüpfung (Blocks),"
        "Ausgehende Vorgangsverknüpfung (Relates),Übergeordnet",
        f"{JIRA},Reporter,Reporter Id,Watchers,Watchers Id,Comment,Comment,Inward issue link (Blocker),"
        "Outward issue link (Cloners),Parent key",
    ],
)
def test_jira_people_and_links_in_each_language(read, header):
    comments = "19/févr./26 7:31 PM;a1;One,19/févr./26 7:32 PM;b2;Two"
    (item,) = read("jira.csv", f"{header}\nPay,A-4,104,Ada,a1,Bob,b2,{comments},A-1,A-2,A-3\n").items
    assert [each.author for each in item.comments] == [Person("Ada"), Person("Bob")]
    assert (item.depends_on, item.links, item.parent) == (("A-1",), (("relates", "A-2"),), "A-3")


def test_jira_points_and_parent_come_from_whichever_column_is_filled(read):
    header = f"{JIRA},Custom field (Story Points),Custom field (Story point estimate),Parent,Parent id"
    rows = 'A,A-1,10060,3,,,\nB,A-2,10061,,5,,10060\nC,A-3,10062,,,"10,060",\n'
    items = read("jira.csv", f"{header}\n{rows}").items
    assert [(each.fields.get("points"), each.parent) for each in items] == [
        (3, None),
        (5, "A-1"),
        (None, "A-1"),
    ]


def test_a_custom_field_does_not_take_the_place_of_jiras_own(read):
    header = f"Custom field (Title),{JIRA},Status,Custom field (Status)"
    (item,) = read("jira.csv", f"{header}\nDr,Pay,A-1,1,Done,Green\n").items
    metadata = {"id": "1", "other_title": "Dr", "other_status": "Green"}
    assert item.fields == {"title": "Pay", "status": "done", "metadata": metadata}


def test_jiras_category_says_whether_the_work_is_over(read):
    rows = "A,A-1,1,Ready,Done\nB,A-2,2,Resolved,In Progress\nC,A-3,3,In Review,In Progress\n"
    items = read("jira.csv", f"{JIRA},Status,Status Category\n{rows}").items
    assert [each.fields["status"] for each in items] == ["done", "in_progress", "in_review"]


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_an_archived_linear_issue_is_not_offered(saved, todo):
    rows = "ID,Team,Title,Status,Canceled,Archived\nA-1,A,Old,Todo,,2025-03-04\nA-2,A,Live,Todo,,\n"
    import_path(todo, saved("linear.csv", rows))
    assert [row.title for row in todo.task.list(ready=True).items] == ["Live"]


@pytest.mark.parametrize("units", [",h,dd/mm/yyyy", ",-,", "(text),(hours),[date]", "---,---:,---"])
def test_a_row_of_units_is_no_item(read, units):
    source = read("plan.csv", f"Title,Hours,Due\n{units}\nPay,2,\n")
    assert [item.fields["title"] for item in source.items] == ["Pay"]
    assert source.warnings == ["Line 2: It is a row of units, and is not taken as an item."]


@pytest.mark.parametrize("row", ["Days,,", "(later),,", "(later),-,2025-03-04", ",2,"])
def test_a_first_row_that_only_resembles_units_is_an_item(read, row):
    assert len(read("plan.csv", f"Title,Hours,Due\n{row}\nPay,2,\n").items) == 2


@pytest.mark.parametrize("text", ["1,200.5", "1.200,5", "1\xa0200,5", "1'200.5", "1200,5"])
def test_a_number_with_groups_of_thousands(read, text):
    assert read("plan.csv", f"Title;Hours\nPay;{text}\n").items[0].fields["estimate_hours"] == 1200.5


def test_the_task_is_the_title_and_a_tick_is_a_status(read):
    items = read("plan.csv", "Name,Task,Status\nAda,Pay,✅\nBob,Ship,FALSE\n").items
    assert [(each.fields["title"], each.fields["status"], each.status_name) for each in items] == [
        ("Pay", "done", None),
        ("Ship", "todo", None),
    ]


def test_a_status_that_is_a_number_is_not_taken_for_a_tick(read):
    source = read("plan.csv", "Title,Status\nPay,1\n")
    assert (source.items[0].fields["status"], len(source.warnings)) == ("todo", 1)


def test_a_requirements_sheet_with_headers_run_together(read):
    header = "ID,Requirement,Priority,StoryPoints,DependsOn,Sprint"
    first, second = read("plan.csv", f"{header}\nR-1,Pay,Must,3,,Backlog\nR-2,Ship,Could,,R-1,One\n").items
    assert first.fields == {"title": "Pay", "priority": "high", "points": 3, "status": "todo"}
    assert (second.fields["priority"], second.fields["sprint"], second.depends_on) == ("low", "One", ("R-1",))


def test_links_by_title_or_number_as_people_write_them(read):
    rows = '1,"Pay, by card",None,,ship\n2,Ship,"pay, by card",-,\n3,Rest,"#1, 2.0; the vendor",1.0,\n'
    first, second, third = read("plan.csv", f"ID,Title,Depends on,Parent,Blocks\n{rows}").items
    assert (first.depends_on, first.links) == ((), (("blocks", "2"),))
    assert (second.depends_on, second.parent) == (("1",), None)
    assert (third.depends_on, third.parent) == (("1", "2", "the vendor"), "1")
    assert third.fields["metadata"] == {"depends_on": ["the vendor"]}


def test_asana_finishes_a_task_in_any_section(read):
    header = "Task ID,Completed At,Name,Section/Column,Blocked By (Dependencies)"
    first, second = read("asana.csv", f"{header}\n1,2025-03-04,Pay,Backlog,\n2,,Ship,Doing,1\n").items
    assert (first.fields["status"], second.fields["status"]) == ("done", "in_progress")
    assert second.depends_on == ("1",)


def test_azure_devops_shows_the_hierarchy_by_title_columns(read):
    rows = "7,Shop,,\n,,Pay,\n,,,Form\n,,Ship,\n,Blog,,\n"
    items = read("azure.csv", f"ID,Title 1,Title 2,Title 3\n{rows}").items
    parents = {each.fields["title"]: each.parent for each in items}
    assert parents == {"Shop": None, "Pay": "7", "Form": "Pay", "Ship": "7", "Blog": None}


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_metadata_keeps_the_project_only_where_the_item_goes_into_another(saved, todo):
    path = saved("plan.csv", "Title,Project\nPay,SHOP\n")
    import_path(todo, path, split=True)
    import_path(todo, path)
    assert [todo.work_item.get(id=id).metadata for id in ("SHOP-1", "WEB-1")] == [{}, {"project": "SHOP"}]
