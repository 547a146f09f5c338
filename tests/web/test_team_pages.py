import re
from datetime import timedelta

import pytest

MARKUP = "<img src=x onerror=alert(1)>"


def fill(todo, text):
    plans = {kind: todo.call(f"{kind}_create", {"name": text}) for kind in ("sprint", "milestone", "release")}
    plans["document"] = todo.document.create(title=text, body=f"{text} @bob [x](javascript:alert(1))")
    first = todo.task.create(title=text, assignee="bob", sprint=text, milestone=text, release=text)
    todo.task.create(title=text, depends_on=[first.id], due_date="2027-01-01")
    todo.sprint.start(id=text)
    todo.task.claim(id=first.id)
    return [f"/{kind}s/{each.id}" for kind, each in plans.items()]


def pages(key="WEB"):
    views = ("reports", "gantt", "sprints", "milestones", "releases", "documents")
    return [*(f"/projects/{key}/{view}" for view in views), "/inbox", "/live", "/admin/keys"]


def test_markup_stays_text_and_another_project_leaves_no_trace(acme, todo, http, http_as):
    assert {http.get(path).status_code for path in pages()} == {200}
    todo.project.create(key="OPS", name="Secret")
    hidden = fill(acme.connect(scope="OPS"), "Secret")
    own = fill(todo, MARKUP)
    todo.link.add(id="OPS-1", target="WEB-2", type="blocks")
    todo.member.update(id="bob", projects=["WEB"], role="admin")
    bob = http_as("bob")
    for path in [*pages(), *own, "/admin/members", "/admin/members/bob"]:
        answer = bob.get(path)
        assert answer.status_code == 200, path
        assert not re.search(r'<img src=x|href="javascript|Secret|\bOPS\b', answer.text), path
    assert {bob.get(path).status_code for path in [*hidden, *pages("OPS")[:6]]} == {404}
    assert "&lt;img" in bob.get("/projects/WEB/gantt").text


def test_a_sprint_is_made_edited_started_closed_and_deleted(http, todo):
    http.post("/projects/WEB/sprints", data={"name": "One"})
    url = f"/sprints/{todo.sprint.get(id='One').id}"
    seen = dict(re.findall(r'name="(was_\w+)" value="(\d+)"', http.get(url).text))
    todo.sprint.update(id="One", goal="Set meanwhile")
    http.post(url, data={"name": "First", "goal": "", **seen})
    http.post(f"{url}/start")
    http.post(f"{url}/close", data={"carry_to": "none"})
    sprint = todo.sprint.get(id="First")
    assert (sprint.goal, sprint.status) == ("Set meanwhile", "completed")
    http.post(f"{url}/delete")
    assert todo.sprint.list().total == 0


def test_an_admin_manages_members_and_a_key_is_shown_once(http, http_as, todo):
    assert http_as("bob").get("/admin/members").status_code == 403
    http.post("/admin/teams", data={"name": "Core"})
    http.post("/admin/approve", data={"name": "helper"})
    http.post("/admin/members/bob", data={"role": "viewer", "projects": "WEB", "teams": "Core"})
    http.post("/admin/members/bob/revoke")
    bob = todo.member.get(id="bob")
    assert (bob.role, bob.projects, bob.teams, bob.approved) == ("viewer", ("WEB",), ("Core",), False)
    assert todo.member.get(id="helper").approved
    key = re.search(r'class="secret">([^<]+)', http.post("/admin/keys", data={"name": "CI"}).text)[1]
    assert key not in http.get("/admin/keys").text


def test_an_import_has_a_dry_run_and_can_be_undone(http, todo):
    files = {"file": ("tasks.csv", b"title\nOne\nTwo\n")}
    dry = http.post("/admin/import", data={"project": "WEB", "dry_run": "true"}, files=files)
    assert ("nothing was written" in dry.text, todo.task.list().total) == (True, 0)
    done = http.post("/admin/import", data={"project": "WEB"}, files=files)
    assert todo.task.list().total == 2
    undo = re.search(r'name="of_correlation" value="([^"]+)', done.text)[1]
    http.post("/admin/import/undo", data={"of_correlation": undo})
    assert todo.task.list().total == 0


@pytest.mark.parametrize("path", ["/projects/WEB/reports", "/projects/WEB/gantt", "/admin/members", "/live"])
def test_a_page_has_no_serious_violation(page, axe, todo, path):
    fill(todo, "Checkout")
    assert page.goto(path).ok
    axe(page)


def test_the_phone_app_keeps_text_offline_and_nothing_after_signing_out(page_as, axe, todo):
    todo.task.create(title=MARKUP, assignee="bob")
    page = page_as("bob", {"width": 390, "height": 800})
    page.goto("/m")
    page.get_by_text(MARKUP).click()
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


def test_the_live_page_shows_a_claim_as_it_is_made(page, todo, agent):
    task = todo.task.create(title="Checkout")
    page.goto("/live")
    agent.task.claim(id=task.id)
    page.locator("#held-WEB-1").wait_for()
    assert "cursor for alice" in page.locator(".holder").inner_text()


def test_charts_show_pace_a_forecast_milestones_and_the_critical_path(http, todo, clock):
    fill(todo, "Checkout")
    todo.milestone.create(name="Beta", due_date=clock.now.date() + timedelta(9))
    todo.sprint.update(id="current", end_date=clock.now.date() + timedelta(9))
    for _ in range(6):
        todo.task.complete(id=todo.task.create(title="Step").id)
        clock.now += timedelta(1)
    report = http.get("/projects/WEB/reports?days=90").text
    assert all(each in report for each in ("6 tasks completed in 90 days", "85% likely by", 'class="ideal"'))
    gantt = http.get("/projects/WEB/gantt").text
    assert all(each in gantt for each in ("milestone Beta", "critical, after WEB-1", "Today"))
