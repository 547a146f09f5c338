"""A bad key gets 401 on the next request, whatever else is wrong with it."""

from datetime import timedelta

import pytest

from tests.rest.client import API, RouteClient, ToolClient, events

REQUESTS = [
    ("GET", "/projects/WEB/tasks", {}),
    ("GET", "/tasks?colour=red", {}),
    ("POST", "/tasks", {"content": b"{"}),
    ("POST", "/tasks", {"json": {"title": 1}}),
    ("POST", "/tools/scope_get", {}),
    ("POST", "/tools/nothing", {}),
    ("GET", "/resources?uri=nothing", {}),
    ("GET", "/events", {}),
]
HANDSHAKES = [("POST", "/initialize", {"json": body}) for body in ({}, {"client": {"name": "cursor"}})]


def assert_refused(client, requests=REQUESTS):
    for method, path, options in requests:
        response = client.request(method, path, **options)
        assert (response.status_code, response.json()["code"]) == (401, "unauthorized"), path
        assert response.headers["www-authenticate"].startswith("Bearer")


def test_a_missing_or_wrong_api_key(api):
    for headers in ({}, {"Authorization": "Basic abc"}, {"Authorization": "Bearer tek_wrong"}):
        api.headers = headers
        assert_refused(api, REQUESTS + HANDSHAKES)


def test_a_missing_wrong_or_borrowed_context_key(api, http, todo):
    assert_refused(api, [*REQUESTS[4:7], ("PUT", "/scope", {"json": {"scope_slug": "WEB"}})])
    bobs = ToolClient(http, todo.api_key.create(member="bob").key)
    for context_key in ("tec_wrong", bobs.context_key):
        api.headers.pop("X-Context-Key", None)
        assert_refused(api, [("POST", "/tools/scope_get", {"json": {"context_key": context_key}})])
        api.headers["X-Context-Key"] = context_key
        assert_refused(api)
    assert api.request("POST", "/initialize", json={"client": {"name": "cursor"}}).is_success


@pytest.mark.parametrize("end", ["key revoked", "key expired", "agent revoked", "session expired"])
def test_a_key_that_ends_also_ends_its_stream(http, todo, clock, end):
    key = todo.api_key.create(expires_at=clock.now + timedelta(days=1) if end == "key expired" else None)
    session = RouteClient(http, key.key, scope="WEB")
    with http.stream("GET", f"{API}/events", headers=session.headers) as stream:
        if end == "key revoked":
            todo.api_key.revoke(id=key.id)
        elif end == "agent revoked":
            todo.member.revoke(name="cursor")
        else:
            clock.advance(days=31)
        todo.task.create(title="Too late")
        sent = [(each.get("event"), each["data"].get("code")) for each in events(stream) if "data" in each]
    assert sent == [("problem", "unauthorized")]
    assert_refused(session, REQUESTS + (HANDSHAKES if end.startswith("key") else []))
