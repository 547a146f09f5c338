"""The conventional routes, the tool routes and the resources."""

from uuid import uuid4

import pytest

from tests.rest.client import RouteClient, ToolClient
from tests.support.acme import Acme
from tests.support.borders import AFTER, CALLS, furnish
from todo_engine import CATALOG, RESOURCES, TodoEngineError, as_json


def test_the_url_names_the_project(api, todo):
    todo.project.create(key="APP")
    created = api.request("POST", "/projects/app/tasks", json={"title": "Fix login"})
    assert (created.status_code, created.headers["location"]) == (201, "/api/v1/tasks/APP-1")
    assert api.request("GET", "/tasks/APP-1/").json() == as_json(todo.task.get(id="APP-1"))
    assert [api.request("GET", f"/projects/{key}/tasks").json()["total"] for key in ("APP", "WEB")] == [1, 0]
    for other in ({"project": "WEB"}, {"scope": "WEB"}):
        assert api.request("POST", "/projects/APP/tasks", json={"title": "x", **other}).status_code == 400
    assert api.request("PATCH", "/tasks/APP-1", json={"id": "APP-2"}).status_code == 400


def test_only_a_project_stands_for_the_urls_key(api, todo):
    story = todo.work_item.create(title="Checkout", type="story")
    for key in ("%2F", story.id, todo.enterprise.get().slug):
        assert api.request("GET", f"/projects/{key}/tasks").status_code == 404, key


def test_a_project_may_have_its_enterprises_name(http, engine):
    slug = f"s{uuid4().hex[:7]}"
    todo = Acme.create(engine, slug).connect()
    todo.project.create(key=slug)
    todo.task.create(title="In WEB")
    api = RouteClient(http, todo.api_key.create().key, client=None)
    assert api.request("GET", f"/projects/{slug}/tasks").json()["total"] == 0


def test_what_is_created_is_at_its_location_and_a_name_may_hold_a_slash(api):
    for path, body in {
        "/projects": {"key": "APP"},
        "/members": {"name": "erin"},
        "/projects/WEB/work-items": {"title": "Epic", "type": "epic"},
        "/projects/WEB/documents": {"title": "Notes"},
        "/projects/WEB/sprints": {"name": "2027/start"},
    }.items():
        created = api.request("POST", path, json=body)
        assert (
            api.http.get(created.headers["location"], headers=api.headers).json()["id"]
            == created.json()["id"]
        )
    assert api.request("GET", "/projects/WEB/sprints/2027%2Fstart").json()["name"] == "2027/start"


def test_a_query_takes_lists_repeated_or_with_commas(api, todo):
    for label in ("a", "b", "a,b"):
        todo.task.create(title=label, labels=[label], metadata={"n": label})

    def titles(query):
        return [each["title"] for each in api.request("GET", f"/tasks?{query}").json()["items"]]

    assert titles("labels=a&labels=b") == titles("labels=a,b") == ["a", "b"]
    assert titles("labels=a%2Cb") == titles('metadata={"n":"a,b"}') == ["a,b"]
    assert titles("status=todo%2Cdone&ready=true&limit=1") == ["a"]
    for query, named in {"colour=red": "colour", "limit=1&limit=2": "limit", "text=%ff": "UTF-8"}.items():
        refused = api.request("GET", f"/tasks?{query}")
        assert refused.status_code == 400
        assert named in refused.json()["message"]


def test_if_match_makes_a_write_conditional(api, todo):
    tag = api.request("POST", "/projects/WEB/tasks", json={"title": "One"}).headers["etag"]
    first, second = (
        api.request("PATCH", "/tasks/WEB-1", json={"title": title}, headers={"If-Match": tag})
        for title in ("Two", "Three")
    )
    assert (first.status_code, second.status_code, second.json()["code"]) == (200, 409, "conflict")
    for method in ("GET", "DELETE"):
        assert api.request(method, "/tasks/WEB-1", headers={"If-Match": tag}).status_code == 409
    assert todo.task.get(id="WEB-1").title == "Two"
    for method in ("GET", "DELETE"):
        assert api.request(method, "/tasks/WEB-1", headers={"If-Match": first.headers["etag"]}).is_success


def test_a_condition_that_cannot_be_held_is_refused(api, todo):
    todo.task.create(title="One")
    for path, body, headers in [
        ("/projects/WEB", {"name": "New"}, {"If-Match": '"1"'}),
        ("/tasks/WEB-1", {"title": "New"}, {"If-Match": '"nonsense"'}),
        ("/tasks/WEB-1", {"title": "New"}, {"If-Match": '"1", "2"'}),
        ("/tasks/WEB-1", {"title": "New", "expected_version": 1}, {"If-Match": '"2"'}),
        ("/tasks/WEB-1", {"title": "New"}, {"If-None-Match": "*"}),
    ]:
        assert api.request("PATCH", path, json=body, headers=headers).status_code == 400
    assert (todo.task.get(id="WEB-1").title, todo.project.get().name) == ("One", "Web shop")


def test_not_modified_lasts_only_while_the_whole_answer_does(api, todo):
    todo.task.create(title="One")
    head = api.request("HEAD", "/tasks/WEB-1")
    known = {"If-None-Match": head.headers["etag"]}
    assert (head.content, api.request("GET", "/tasks/WEB-1", headers=known).status_code) == (b"", 304)
    todo.comment.add(id="WEB-1", body="News")
    assert api.request("GET", "/tasks/WEB-1", headers=known).json()["comment_count"] == 1


def test_an_idempotency_key_makes_a_write_once(api, todo):
    first, again, other = (
        api.request("POST", "/projects/WEB/tasks", json={"title": title}, headers={"Idempotency-Key": "k"})
        for title in ("One", "One", "Two")
    )
    assert (again.status_code, again.json(), other.status_code) == (201, first.json(), 409)
    assert again.headers["etag"] == first.headers["etag"]
    assert todo.task.list().total == 1


def test_the_correlation_id_is_echoed_and_journalled(api, todo):
    for body, headers, expected in [
        ({}, {"X-Correlation-Id": "run 7"}, "run 7"),
        ({"correlation_id": "own"}, {"X-Correlation-Id": "proxy"}, "own"),
        ({}, {"X-Correlation-Id": ""}, None),
    ]:
        response = api.request("POST", "/tasks", json={"title": "One", **body}, headers=headers)
        echoed = response.headers["x-correlation-id"]
        assert echoed == (expected or echoed)
        assert todo.change.list(id=response.json()["id"]).items[0].correlation_id == echoed
    assert api.request("GET", "/tasks", headers={"X-Correlation-Id": "x" * 201}).status_code == 400


def test_a_session_remembers_its_scope_for_tools_routes_and_resources(http, key, todo, api):
    todo.project.create(key="APP")
    session = ToolClient(http, key.key, scope="WEB")
    assert (session.offer["scope"]["actor"], session.offer["scope"]["acting_for"]) == ("cursor", "alice")
    assert "task_next" in session.offer["tools"]
    assert session.offer["resources"] == [each.uri for each in RESOURCES]
    session.request("PUT", "/scope", json={"scope_slug": "APP"})
    assert session.call("task_create", {"title": "One"})["id"] == "APP-1"
    assert session.read("project://current/tasks?status=todo")["items"][0]["id"] == "APP-1"
    in_body = {"context_key": session.context_key}
    assert api.request("POST", "/tools/scope_get", json=in_body).json()["project"] == "APP"
    assert ToolClient(http, key.key).request("POST", "/tools/scope_get", json=in_body).status_code == 400
    assert (
        session.request("POST", "/tools/task_crate").json()["hint"].startswith("Did you mean 'task_create'")
    )
    assert session.request("GET", "/resources").status_code == 400


def test_a_handshake_needs_an_approved_client(api):
    refused = api.request("POST", "/initialize", json={"client": {"name": "stranger"}})
    assert refused.status_code == 401
    assert refused.json()["message"] == "Unauthorized. Agent not approved for Enterprise"
    assert api.request("POST", "/initialize", json={"client": "cursor"}).status_code == 400


def test_every_operation_does_the_same_by_library_tool_and_route(http, engine):
    def outcomes(connect):
        acme = Acme.create(engine)
        names, found = furnish(acme, "WEB"), {}
        caller = connect(acme.connect().api_key.create().key)
        # What deletes comes last, so that most calls find what they name.
        for name in sorted(CATALOG, key=lambda each: each.endswith(("_delete", "_revoke"))):
            for place, arguments in enumerate(CALLS[name](names)):
                try:
                    if name in AFTER:
                        caller.call(AFTER[name])
                    result = as_json(caller.call(name, arguments))
                    found[name, place] = sorted(result), result.get("total")
                except TodoEngineError as error:
                    found[name, place] = error.code
        return found

    expected = outcomes(lambda key: engine.handshake("alice", scope="WEB", api_key=key))
    for kind in (ToolClient, RouteClient):
        assert outcomes(lambda key, kind=kind: kind(http, key, client="alice", scope="WEB")) == expected


@pytest.mark.parametrize("store_kind", ["sqlite"])
def test_every_error_is_a_problem(api, engine, monkeypatch):
    def problem(response):
        assert response.headers["content-type"] == "application/problem+json"
        assert response.headers["x-correlation-id"]
        assert response.json()["status"] == response.status_code
        assert response.json()["hint"]
        return response.status_code, response.json()["code"]

    for path in ("/nothing", "/tasks/WEB-1/nothing", "/tasks/WEB-9", "/tools"):
        assert problem(api.request("GET", path)) == (404, "not_found")
    assert problem(api.http.get("/")) == (404, "not_found")
    assert problem(api.request("PUT", "/tasks")) == problem(api.http.post("/healthz")) == (405, "invalid")
    assert api.request("PUT", "/tasks").headers["allow"] == "POST, GET, HEAD"
    for body in (b"{", b"[]", b'{"title": "\xff"}', b"[" * 100_000):
        assert problem(api.request("POST", "/tasks", content=body)) == (400, "invalid")
    assert problem(api.request("GET", "/enterprises")) == (403, "forbidden")
    monkeypatch.setattr(engine, "authenticate", lambda *_: 1 / 0)
    assert problem(failed := api.request("GET", "/tasks")) == (500, "internal")
    assert "division" not in failed.text
