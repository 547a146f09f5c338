"""What holds on every page. The paths come from the app's routes, so a new page is tested too."""

import re
from datetime import timedelta

import pytest

from todo_engine_web.pages import routes

MARKUP = """"'></title></textarea><img src=x onerror=alert(1)><script>alert(1)</script>"""
INJECTED = 'img[src="x"], [onerror], script:not([src]), [href^="javascript" i]'
# They need a GitHub, which test_sign_in.py has.
AT_GITHUB = ("/sign-in/github", "/sign-in/github/callback")
# axe is slow, and sees these pages' templates under another path.
SAME_TEMPLATE = re.compile(r"^/projects/WEB/\w+/|/milestones|/releases$|^/items/WEB-1|^/documents/")


def fill(todo, clock, name, key):
    """Puts `name` into every text of a project, and gives an id of each kind."""
    text = f"{name} @bob [a](javascript:alert(1)) <javascript:alert(1)> [b](JaVa&#x53;cript:alert(1))"
    due = clock.now.date() + timedelta(9)
    todo.project.update(id=key, name=name, description=text, stages=[{"name": name, "status": "todo"}])
    made = {
        "sprints": todo.sprint.create(name=name, goal=text, end_date=due),
        "milestones": todo.milestone.create(name=name, description=text, due_date=due),
        "releases": todo.release.create(name=name, version=name, description=text),
        "documents": todo.document.create(title=name, body=text, kind="standard"),
    }
    todo.sprint.start(id=name)
    shared = {"title": f"Pay {name}", "description": text, "labels": [name], "assignee": "bob"}
    shared |= {"sprint": name, "milestone": name, "release": name, "documents": [name], "points": 2}
    epic = todo.work_item.create(type="epic", **shared)
    first = todo.task.create(parent=epic.id, **shared)
    references = [name, {"kind": "url", "value": "javascript:alert(1)"}]
    made["items"] = todo.task.create(
        depends_on=[first.id], acceptance_criteria=[name], references=references, stage=name, **shared
    )
    todo.task.complete(id=todo.task.create(**shared).id)
    todo.task.claim(id=first.id)
    todo.task.delete(id=todo.task.create(**shared).id)
    todo.comment.add(id=made["items"].id, body=text)
    return {plural: each.id for plural, each in made.items()} | {"members": "bob"}


def filled_in(path, key, ids):
    path = path.replace("{key:str}", key)
    return re.sub(r"(\w+)/\{id:str\}", lambda found: f"{found[1]}/{ids.get(found[1], 'x')}", path)


def declared(method):
    return [(path, each) for each in routes() if each.method == method for path in each.paths]


def every_page(key, ids):
    paths = [filled_in(path, key, ids) for path, _ in declared("GET") if path not in AT_GITHUB]
    return [
        *(f"{path}?q=pay" if path.startswith("/search") else path for path in paths),
        f"/projects/{key}/branch?parent={key}-1",
        f"/items/{key}-1",
    ]


def test_markup_stays_text_and_axe_finds_nothing_serious(page_as, axe, acme, todo, clock):
    ids = fill(todo, clock, MARKUP, "WEB")
    todo.enterprise.update(name=MARKUP)
    todo.api_key.create(name=MARKUP)
    todo.member.create(name=f"Team {MARKUP}", kind="team", members=["bob"])
    todo.member.create(name=MARKUP)
    acme.connect(MARKUP).task.create(title="Held", assignee="me", status="in_progress")
    todo.member.update(id="bob", role="admin")
    page, seen = page_as("bob"), set()
    for path in every_page("WEB", ids):
        answer = page.goto(path) if path != "/m/worker.js" else page.request.get(path)
        assert answer.ok, path
        assert "script-src 'self';" in answer.headers["content-security-policy"], path
        assert page.locator(INJECTED).count() == 0, path
        # Fragments and data have no title.
        if page.title() and page.url not in seen and not SAME_TEMPLATE.search(path):
            seen.add(page.url)
            axe(page)
    for path in ("/projects/WEB/gantt", "/projects/WEB/reports", "/m", "/m#WEB-3", "/items/WEB-5"):
        page.goto(path)
        page.locator("main").get_by_text(MARKUP).filter(visible=True).first.wait_for()
        assert page.locator(INJECTED).count() == 0, path


@pytest.fixture
def limited(http_as, todo):
    """An admin of WEB alone, who gets every page that there is."""
    todo.member.update(id="bob", projects=["WEB"], role="admin")
    return http_as("bob")


def test_another_project_changes_nothing_on_any_page(limited, acme, todo, clock):
    phone = ["/api/v1/members/inbox", "/api/v1/work-items/WEB-3"]
    paths = [*every_page("WEB", fill(todo, clock, "Open", "WEB")), *phone]

    def pages():
        texts = {path: limited.get(path, follow_redirects=True).raise_for_status().text for path in paths}
        # The journal's position and the time of day move on by themselves.
        return {path: re.sub(r"since=\d+|<time.*?</time>", "", text) for path, text in texts.items()}

    before = pages()
    todo.project.create(key="OPS")
    hidden = fill(acme.connect(scope="OPS"), clock, "Secret", "OPS")
    assert pages() == before

    todo.link.add(id="OPS-2", target="WEB-3", type="blocks")
    todo.link.add(id="WEB-2", target="OPS-3", type="blocks")
    todo.work_item.move(id=todo.task.create(title="Pay, moved in", scope="OPS").id, project="WEB")
    todo.work_item.move(id=todo.task.create(title="Pay, moved out").id, project="OPS")
    todo.member.create(name="carol", projects=["WEB", "OPS"])
    todo.api_key.create(name="Both", member="carol", projects=["WEB", "OPS"])
    paths += ["/items/WEB-6", "/admin/members/carol"]
    assert [path for path, text in pages().items() if re.search(r"Secret|\bOPS\b", text)] == []
    for path in {*every_page("OPS", hidden), "/items/OPS-5", "/items/WEB-7"} - set(paths):
        answer = limited.get(path)
        assert (answer.status_code, re.findall("Secret|deleted|moved out", answer.text)) == (404, []), path


def test_a_pages_stream_has_nothing_of_another_project(limited, acme, todo, clock):
    url = re.search(r'data-live="([^"]+)', limited.get("/live").text)[1]
    todo.project.create(key="OPS")
    fill(acme.connect(scope="OPS"), clock, "Secret", "OPS")
    todo.task.create(title="Waits", depends_on=["OPS-2"])
    todo.task.complete(id="OPS-2")
    todo.task.create(title="Last")
    heard = ""
    with limited.stream("GET", url) as stream:
        for text in stream.iter_text():
            if "Last" in (heard := heard + text):
                break
    assert ("Waits" in heard, re.findall(r"Secret|\bOPS\b", heard)) == (True, [])


def test_every_page_needs_a_sign_in_and_every_form_its_token(http, http_as):
    stranger = http_as(None)
    del http.headers["x-csrf-token"]
    for path in (filled_in(path, "WEB", {}) for path, each in declared("GET") if not each.public):
        assert stranger.get(path).headers["location"].startswith("/sign-in"), path
    for path in (filled_in(path, "WEB", {}) for path, each in declared("POST") if not each.public):
        assert "CSRF" in http.post(path, data={"name": "x"}).text, path
