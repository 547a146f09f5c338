"""The catalog's isolation test, over the tool routes, the conventional routes and the events."""

import json

import pytest

from tests.engine.test_isolation import ACROSS_ENTERPRISES, GUESS, crossings
from tests.rest.client import API, RouteClient, ToolClient, events
from tests.support.acme import Acme
from tests.support.borders import CALLS, REFUSALS, SECRET, furnish
from todo_engine import CATALOG, RESOURCES, TodoEngineError


def outcome(client, name, arguments):
    try:
        return GUESS.sub("", json.dumps(client.call(name, arguments)))
    except TodoEngineError as error:
        return GUESS.sub("", json.dumps(error.as_json()))


@pytest.fixture
def carols_key(acme):
    acme.connect().member.create(name="carol", role="admin", projects=["WEB"])
    return acme.connect().api_key.create(member="carol").key


@pytest.mark.parametrize("border", ["enterprise", "project"])
def test_what_is_across_a_border_is_as_if_absent(http, engine, acme, key, carols_key, border):
    foreign = border == "enterprise"
    other = Acme.create(engine) if foreign else acme
    own, far = furnish(acme, "WEB"), furnish(other, "FAR", SECRET, by_uuid=foreign)
    before = other.connect(scope=None).change.list().cursor
    for kind in (ToolClient, RouteClient):
        client = kind(
            http, key.key if foreign else carols_key, client="alice" if foreign else "carol", scope="WEB"
        )
        for name in ACROSS_ENTERPRISES:
            for across, missing, _, absent in crossings(name, own, far, members=foreign):
                seen = outcome(client, name, across)
                assert json.loads(seen).get("code") in REFUSALS.get(name, ("not_found", "forbidden")), (
                    name,
                    across,
                    seen,
                )
                assert far.renamed(seen, absent) == outcome(client, name, missing), (name, across)
    for path in ("tasks", "events", "changes", "plan"):
        client = RouteClient(http, key.key if foreign else carols_key, client=None)
        assert client.request("GET", f"/projects/{far.project}/{path}").status_code == 404
    assert other.connect(scope=None).change.list().cursor == before


def test_no_read_or_event_shows_a_trace_of_what_is_hidden(http, engine, acme, todo, carols_key):
    furnish(Acme.create(engine), "FAR", SECRET)
    own, far = furnish(acme, "WEB"), furnish(acme, "FAR", SECRET)
    todo.link.add(id=far.item, target=own.waiter)
    tools, routes = ToolClient(http, carols_key, client="carol"), RouteClient(http, carols_key, client=None)
    seen = [
        outcome(client, name, call)
        for client in (tools, routes)
        for name in ACROSS_ENTERPRISES
        for call in CALLS[name](own)
        if not CATALOG[name].writes
    ]
    seen += [tools.read(resource.uri) for resource in RESOURCES if resource.is_concrete]
    with http.stream("GET", f"{API}/events?since=0&scope={acme.slug}", headers=routes.headers) as stream:
        todo.task.complete(id=far.item, correlation_id=SECRET)
        todo.task.create(title="The last")
        for event in events(stream):
            seen.append(event)
            if "The last" in str(event):
                break
    assert "The last" in str(seen[-1])
    assert [each for each in map(str, seen) if "FAR" in each or SECRET in each] == []
