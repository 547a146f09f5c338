"""Runs any operation by name over REST. Both clients take an `httpx2.Client` and act like a `Todo`."""

import json
from urllib.parse import quote

from todo_engine import CATALOG, TodoEngineError
from todo_engine_rest.routes import routes_of

API = "/api/v1"


def result_of(response):
    """The JSON of a success. A problem is raised as the engine's error."""
    if response.is_error:
        raise TodoEngineError.from_json(response.json())
    return response.json()


class ToolClient:
    """Opens a session, and calls POST /tools/{name}."""

    def __init__(self, http, api_key, *, client="cursor", scope=None):
        self.http, self.headers = http, {"Authorization": f"Bearer {api_key}"}
        if client:
            greeting = {"client": {"name": client, "version": "1.0"}, "scope_slug": scope}
            self.offer = result_of(self.request("POST", "/initialize", json=greeting))
            self.context_key = self.headers["X-Context-Key"] = self.offer["context_key"]

    def request(self, method, path, *, headers=None, **options):
        return self.http.request(method, API + path, headers=self.headers | (headers or {}), **options)

    def call(self, name, arguments=None):
        return result_of(self.request("POST", f"/tools/{name}", json=arguments or {}))

    def read(self, uri):
        return result_of(self.request("GET", "/resources", params={"uri": uri}))


class RouteClient(ToolClient):
    """Calls the conventional routes. With `client=None` it opens no session."""

    def call(self, name, arguments=None):
        rest = dict(arguments or {})
        # The route that holds the most arguments in its path. A project's URL takes only a project.
        in_path = {each for each in rest if each != "scope" and isinstance(rest[each], str) and rest[each]}
        routes = [each for each in routes_of(CATALOG[name]) if set(each.parameters.values()) <= in_path]
        route = max(routes, key=lambda each: len(each.parameters))
        path = route.path.format(
            **{part: quote(rest.pop(argument), safe="") for part, argument in route.parameters.items()}
        )
        if route.has_body:
            return result_of(self.request(route.method, path, json=rest))
        query = {key: each if isinstance(each, str) else json.dumps(each) for key, each in rest.items()}
        return result_of(self.request(route.method, path, params=query))


def events(response):
    """The events of an open stream, each as its fields. A comment has the field ''."""
    fields = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            fields[name] = json.loads(value) if name == "data" else value
        else:
            yield fields
            fields = {}
