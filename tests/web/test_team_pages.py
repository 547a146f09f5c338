"""The planning, admin and live pages and the phone app, as a person uses them."""

import re
from datetime import date, timedelta
from io import BytesIO
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.web.conftest import PHONE


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_sprint_is_made_filled_started_closed_deleted_and_brought_back(sized_page, todo):
    page = sized_page
    page.on("dialog", lambda question: question.accept())
    for title in ("Pay", "Ship", "Later"):
        todo.task.create(title=title)
    page.goto("/projects/WEB/sprints")
    press(page, "New sprint")
    page.get_by_role("dialog").get_by_label("Name").fill("One")
    press(page, "Create sprint")
    page.get_by_label("Ids of items to add").fill("web-1, WEB-2 WEB-3")
    press(page, "Add")
    press(page, "Take WEB-3 out")
    expect(page.locator("#members li")).to_have_count(2)
    press(page, "Edit")
    page.get_by_role("dialog").get_by_label("Name").fill("First")
    todo.sprint.update(id="One", goal="Set meanwhile")
    press(page, "Save")
    expect(page.locator("#toasts")).to_have_text("Saved.")
    press(page, "Start sprint")
    press(page, "Close sprint")
    page.get_by_role("dialog").get_by_role("button", name="Close sprint").click()
    expect(page.locator("#toasts")).to_contain_text("2 unfinished moved to no sprint")
    page.reload()  # On a phone, the notice lies over the button.
    press(page, "Delete sprint")
    page.wait_for_url("**/projects/WEB/sprints")
    press(page, "Undo")
    page.get_by_role("link", name="First").wait_for()
    sprint = todo.sprint.get(id="First")
    assert (sprint.goal, sprint.status) == ("Set meanwhile", "completed")


def test_two_people_who_edit_one_document_see_both_texts(page, axe, acme, todo):
    bob, document = acme.connect("bob"), todo.document.create(title="Rules", body="\nOld\r\ntext")
    page.goto(f"/projects/WEB/documents/{document.id}")
    press(page, "Edit")
    page.get_by_label("Body").fill("Alice's")
    bob.document.update(id="Rules", title="House rules", body="Bob's")
    press(page, "Save")
    theirs, mine = page.get_by_label("Their body"), page.locator("#conflict [name=body]")
    expect(theirs).to_have_value("Bob's")
    expect(mine).to_have_value("Alice's")
    axe(page)
    mine.fill("Both")
    bob.document.update(id=document.id, body="Bob's second")
    press(page, "Save mine")
    expect(theirs).to_have_value("Bob's second")
    expect(mine).to_have_value("Both")
    press(page, "Save mine")
    expect(page.locator("#toasts")).to_have_text("Saved.")
    saved = todo.document.get(id=document.id)
    assert (saved.title, saved.body) == ("House rules", "Both")


def test_items_join_and_leave_a_milestone_a_release_and_a_document(http, todo):
    todo.task.create(title="Pay")
    made = {
        "milestones": todo.milestone.create(name="Beta"),
        "releases": todo.release.create(name="Spring"),
        "documents": todo.document.create(title="Rules"),
    }
    for edit, expected in (("join", ("Beta", "Spring", ("Rules",))), ("leave", (None, None, ()))):
        for plural, each in made.items():
            http.post(f"/{plural}/{each.id}/items", data={edit: "WEB-1"})
        task = todo.task.get(id="WEB-1")
        assert (task.milestone, task.release, task.documents) == expected


def test_an_admin_approves_a_refused_agent_and_a_key_is_shown_once(sized_page, todo):
    page = sized_page
    bobs = {"authorization": f"Bearer {todo.api_key.create(member='bob').key}"}
    greeting = {"client": {"name": "helper", "version": "1"}}
    assert page.request.post("/api/v1/initialize", data=greeting, headers=bobs).status == 401
    page.goto("/admin")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#toasts")).to_have_text("Approved helper.")
    assert todo.member.get(id="helper").approved
    page.goto("/admin/keys")
    page.get_by_role("button", name=re.compile("New.* key")).click()
    page.get_by_label("What it is for").fill("CI")
    page.keyboard.press("Enter")
    key = page.locator(".secret").inner_text()
    assert page.request.get("/api/v1/members/me", headers={"authorization": f"Bearer {key}"}).ok
    page.reload()
    assert key not in page.content()


def test_only_an_admin_sets_a_members_rights_and_teams(http, http_as, todo):
    assert http_as("bob").get("/admin/members").status_code == 403
    http.post("/admin/teams", data={"name": "Core"})
    http.post("/admin/members/bob", data={"role": "viewer", "projects": "WEB", "teams": "Core"})
    http.post("/admin/members/bob/revoke")
    bob = todo.member.get(id="bob")
    assert (bob.role, bob.projects, bob.teams, bob.approved) == ("viewer", ("WEB",), ("Core",), False)


def test_an_import_asks_about_its_dates_has_a_dry_run_and_can_be_undone(sized_page, todo):
    page = sized_page
    page.goto("/admin/import")
    file = {"name": "tasks.csv", "mimeType": "text/csv", "buffer": b"title,due\nOne,03/04/2031\nTwo,\n"}
    page.locator("[name=file]").set_input_files(file)
    press(page, "Dry run")
    expect(page.locator("#toasts")).to_contain_text("Choose the order of dates under Options.")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Order of dates").select_option("dmy")
    press(page, "Dry run")
    expect(page.locator("#report")).to_contain_text("nothing was written")
    assert todo.task.list().total == 0
    press(page, "Import")
    expect(page.locator("#report")).to_contain_text("Imported")
    assert todo.task.get(id="WEB-1").due_date == date(2031, 4, 3)
    press(page, "Undo the import")
    expect(page.locator("#toasts")).to_have_text("Undone.")
    assert todo.task.list().total == 0


def test_an_uploaded_archive_is_unpacked(http, todo):
    with ZipFile(packed := BytesIO(), "w") as archive:
        archive.writestr("tasks.csv", "title\nOne\n")
    http.post("/admin/import", data={"project": "WEB"}, files={"file": ("tasks.zip", packed.getvalue())})
    assert todo.task.get(id="WEB-1").title == "One"


def test_the_live_page_shows_a_claim_as_it_is_made(page, todo, over_mcp):
    todo.task.delete(id=todo.task.create(title="Gone").id)
    task = todo.task.create(title="Checkout")
    page.goto("/live")
    over_mcp("task_claim", id=task.id)
    page.locator("#held-WEB-2").wait_for()
    assert "cursor for alice" in page.locator(".holder").inner_text()
    expect(page.locator(".happening").first).to_contain_text("Checkout")


def test_charts_show_pace_a_forecast_milestones_and_the_critical_path(http, todo, clock):
    todo.sprint.start(id=todo.sprint.create(name="One").id)
    first = todo.task.create(title="Pay", sprint="One")
    todo.task.create(title="Ship", depends_on=[first.id])
    todo.milestone.create(name="Beta", due_date=clock.now.date() + timedelta(9))
    todo.sprint.update(id="current", end_date=clock.now.date() + timedelta(9))
    for _ in range(6):
        todo.task.complete(id=todo.task.create(title="Step").id)
        clock.now += timedelta(1)
    report = http.get("/projects/WEB/reports?days=90").text
    assert all(each in report for each in ("6 tasks completed in 90 days", "85% likely by", 'class="ideal"'))
    gantt = http.get("/projects/WEB/gantt").text
    assert all(each in gantt for each in ("milestone Beta", "critical, after WEB-1", "Today"))


def test_the_phone_app_keeps_text_offline_and_nothing_after_signing_out(page_as, axe, todo):
    todo.task.create(title="Pay", assignee="bob")
    page = page_as("bob", PHONE)
    page.goto("/m")
    page.get_by_text("Pay").click()
    page.get_by_role("button", name="In progress").click()
    page.get_by_text("Held by bob").wait_for()
    axe(page)
    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    page.context.set_offline(True)
    page.get_by_label("Comment").fill("On the train")
    page.get_by_role("button", name="Send").click()
    page.get_by_text("was not sent").wait_for()
    page.reload()
    page.get_by_text("Held by bob").wait_for()
    assert page.get_by_text("You are offline").is_visible()
    assert page.get_by_label("Comment").input_value() == "On the train"
    page.context.set_offline(False)
    page.get_by_role("button", name="Send").click()
    page.locator(".m-comment").wait_for()
    assert [each.body for each in todo.comment.list(id="WEB-1").items] == ["On the train"]
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(re.compile("/sign-in"))
    assert page.evaluate("async () => [localStorage.length, await caches.keys()]") == [0, []]


def test_the_phone_app_says_why_a_status_is_refused(page_as, todo):
    todo.task.create(title="Pay", assignee="bob", acceptance_criteria=["Tested"])
    page = page_as("bob", PHONE)
    page.goto("/m#WEB-1")
    press(page, "Done")
    expect(page.get_by_role("alert")).to_contain_text("'Tested'. The status was not changed.")
    todo.task.update(id="WEB-1", title="Pay by card")
    press(page, "In review")
    expect(page.get_by_role("alert")).to_contain_text("WEB-1 has changed since it was loaded.")
    expect(page.get_by_role("heading", level=1)).to_have_text("Pay by card")
    assert todo.task.get(id="WEB-1").status == "todo"


def test_a_project_is_created_in_a_dialog_that_keeps_refused_text(page, axe, todo):
    page.goto("/")
    page.keyboard.press("c")
    page.get_by_label("Name").fill("Public API")
    page.get_by_label("Key").fill("WEB")
    page.get_by_role("button", name="Create project").click()
    assert "WEB" in page.get_by_role("alert").inner_text()
    axe(page)
    page.get_by_label("Key").fill("api")
    page.get_by_role("button", name="Create project").click()
    page.wait_for_url("**/projects/API/board")
    assert todo.project.get(id="API").name == "Public API"
