import pytest

from todo_engine import RESOURCES, InvalidError

CHECKS = {}


def content_of(uri):
    return lambda check: CHECKS.setdefault(uri, check)


@pytest.fixture
def shop(todo, agent):
    todo.project.update(tech_stack=["Python"])
    todo.project.create(key="API")
    todo.document.create(title="Style", kind="standard", body="Tabs.")
    todo.milestone.create(name="Beta")
    todo.release.create(name="Spring")
    todo.sprint.start(id=todo.sprint.create(name="Sprint 5").id)
    todo.work_item.create(title="Checkout", type="story", assignee="bob", metadata={"my_key": {"a_b": 1}})
    todo.task.create(title="Form", parent="WEB-1", status="done", sprint="current", milestone="Beta")
    todo.task.create(title="Crash", type="bug", priority="high", sprint="current")
    todo.task.create(title="Outage", type="bug", priority="critical", project="API")
    todo.work_item.update(id="WEB-1", status="in_progress")
    todo.work_item.move(id="WEB-3", parent="WEB-1")
    agent.task.claim(id="WEB-3")
    return todo


@content_of("project://current/spec")
def spec(read):
    found = read()
    assert (found["key"], found["tech_stack"], found["requirements"]) == ("WEB", ["Python"], [])
    assert found["standards"][0]["body"] == "Tabs."


@content_of("project://current/tasks")
def tasks(read):
    assert [row["id"] for row in read()["items"]] == ["WEB-3", "WEB-2"]
    assert [row["id"] for row in read(query="milestone=Beta&status=Done")["items"]] == ["WEB-2"]


@content_of("project://current/plan")
def plan(read):
    percents = [read()[kind][0]["progress"]["percent"] for kind in ("milestones", "releases", "sprints")]
    assert percents == [100, 0, 50]


@content_of("work-item://{id}")
def work_item(read):
    assert (read("web-3")["claim"]["acting_for"], read("WEB-1")["child_count"]) == ("alice", 2)


@content_of("colaflow://projects.list")
def projects(read):
    api, web = read()["projects"]
    assert {"id", "name", "key", "status", "createdAt"} <= web.keys()
    assert (api["key"], web["issueCount"], web["memberCount"]) == ("API", 3, 3)
    assert (web["owner"].keys(), web["owner"]["name"]) == ({"id", "name"}, "alice")
    assert read(query="status=Archived")["projects"] == []


@content_of("colaflow://projects.get/{id}")
def project(read):
    found = read("web")
    assert (found["techStack"], found["counts"]["inProgress"]) == (["Python"], 2)
    assert read(found["id"]) == found


@content_of("colaflow://issues.search")
def issues(read):
    found = read(query="limit=2&offset=1")
    assert (len(found["issues"]), found["total"], found["limit"], found["offset"]) == (2, 4, 2, 1)
    assert read(query="limit=500")["limit"] == 100


@content_of("colaflow://issues.get/{id}")
def issue(read):
    story = read("WEB-1")
    assert (story["assignee"], story["metadata"]) == ("bob", {"my_key": {"a_b": 1}})
    assert [child["id"] for child in story["children"]] == ["WEB-2", "WEB-3"]
    assert read("WEB-2")["parent"] == "WEB-1"


@content_of("colaflow://sprints.current")
def current_sprint(read):
    statistics = read()["sprint"]["statistics"]
    assert [statistics[f"{name}Issues"] for name in ("total", "completed", "inProgress")] == [2, 1, 1]
    assert read(query="project=API")["sprint"] is None


@content_of("colaflow://sprints.get/{id}")
def sprint(read):
    assert read("Sprint%205") == read("sprint 5", "project=WEB") == read("current")
    assert read("current")["sprint"]["statistics"]["percentComplete"] == 50


@content_of("colaflow://users.list")
def users(read):
    assert [user["name"] for user in read()["users"]] == ["alice", "bob", "cursor"]
    (admin,) = read(query="role=Admin&project=WEB")["users"]
    assert {"id", "name", "email", "avatarUrl", "role"} <= admin.keys()


@pytest.mark.parametrize("uri", [each.uri for each in RESOURCES])
def test_each_resource_has_its_content(shop, uri):
    CHECKS[uri](lambda id="", query="": shop.read(f"{uri.format(id=id)}?{query}"))


def test_issues_are_filtered_as_people_and_templates_write_it(shop):
    expected = {
        "status=InProgress&priority=High": ["WEB-3"],
        "type=Bug&priority=High&priority=Critical": ["WEB-3", "API-1"],
        "type=Bug&priority=High,Critical": ["WEB-3", "API-1"],
        "project=api,web&type=bug&status=&q=": ["WEB-3", "API-1"],
        "project=API": ["API-1"],
        "assignee=bob": ["WEB-1"],
        "q=check": ["WEB-1"],
        "q=crash,+form": [],
        "sprint=Sprint+5": ["WEB-3", "WEB-2"],
        "claimedBy=cursor": ["WEB-3"],
    }
    read = {query: shop.read(f"colaflow://issues.search?{query}")["issues"] for query in expected}
    assert {query: [row["id"] for row in rows] for query, rows in read.items()} == expected


def test_an_encoded_comma_is_part_of_a_name(todo):
    todo.task.create(title="x", labels=["a,b"])
    totals = [todo.read(f"project://current/tasks?labels={text}")["total"] for text in ("a%2Cb", "a,b")]
    assert totals == [1, 0]


def test_one_read_says_who_holds_a_storys_tasks(shop):
    (held,) = shop.read("colaflow://issues.search?parent=WEB-1&status=InProgress&full=true")["issues"]
    assert (held["claim"]["holder"], held["claim"]["actingFor"]) == ("cursor", "alice")


def test_suggestions_complete_ids_names_and_choices(shop):
    shop.project.update(stages=[{"name": "QA", "status": "in_review"}])
    shop.sprint.create(name="Sprint 9", project="API")
    search, tasks, item = "colaflow://issues.search", "project://current/tasks", "work-item://{id}"
    expected = {
        (search, "status", "InP"): ("in_progress",),
        (search, "assignee", "B"): ("bob",),
        (search, "project", "a"): ("API",),
        (search, "sprint", "spr"): ("Sprint 5", "Sprint 9"),
        (tasks, "sprint", "spr"): ("Sprint 5",),
        (tasks, "stage", "q"): ("QA",),
        (tasks, "documents", "s"): ("Style",),
        (item, "id", "web-2"): ("WEB-2",),
        (item, "id", "api"): ("API-1",),
        (item, "id", "cras"): ("WEB-3",),
        (item, "id", "WEB-999999999"): (),
    }
    assert {call: shop.suggest(*call) for call in expected} == expected
    with pytest.raises(InvalidError):
        shop.suggest(search, "colour")
