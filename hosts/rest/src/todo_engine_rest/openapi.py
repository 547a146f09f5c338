"""The OpenAPI 3.1 document, from the catalog and the routes."""

from collections.abc import Mapping
from typing import Any

import msgspec

from todo_engine import CATALOG, GROUPS, RESOURCES, Change, ImportReport, Scope, TodoEngineError, __version__
from todo_engine_importers.writers import EXPORT_FORMATS
from todo_engine_rest.calls import Greeting
from todo_engine_rest.etags import ITEMS, VERSION
from todo_engine_rest.exchange import CORRELATION_ID, JSON, PROBLEM_JSON
from todo_engine_rest.routes import IN_PROJECT, Route, all_routes
from todo_engine_rest.transfers import ExportQuery, ImportQuery
from todo_engine_rest.uploads import LARGEST_UPLOAD

Json = dict[str, Any]

_TEXT: Json = {"type": "string"}
_DESCRIPTION = (
    "Send an API key as `Authorization: Bearer KEY`. Errors are application/problem+json, with a code, "
    "a message and a hint. The schemas show the usual form of a value; other spellings, such as "
    "`In Progress` or a number in quotes, are read too. An unknown field or parameter is an error."
)
_HEADERS = {
    "X-Context-Key": "The session that POST /initialize opened.",
    "X-Correlation-Id": "Journalled, logged and echoed. One is made up where it is missing.",
    "Idempotency-Key": "For a day, a repeat with this key gets the first result and writes nothing.",
    "If-Match": "The item's ETag. If its version has changed since, the answer is 409.",
    "If-None-Match": "An ETag. If the answer would be the same, it is 304.",
    "Last-Event-ID": "Resume after this event.",
}
_PATTERNS = {"X-Correlation-Id": CORRELATION_ID.pattern, "If-Match": rf'(\*|(W/)?"{VERSION.pattern}")'}
# They are accepted as arguments too, but described as headers.
_IN_HEADERS = {"correlation_id", "idempotency_key"}
_ERRORS = {kind.http_status: kind for kind in TodoEngineError.__subclasses__()}


def _ref(kind: str, name: str) -> Json:
    return {"$ref": f"#/components/{kind}/{name}"}


def _object(**properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _parameter(name: str, place: str, schema: Json, *, required: bool = False) -> Json:
    about = {"description": schema["description"]} if "description" in schema else {}
    plain = {keyword: value for keyword, value in schema.items() if keyword != "description"}
    # An object in a query is JSON, and not spread over several parameters.
    value = {"content": {JSON: {"schema": plain}}} if schema["type"] == "object" else {"schema": plain}
    return {"name": name, "in": place, "required": required or place == "path", **about, **value}


def _header(name: str, *, required: bool = False) -> Json:
    pattern = {"pattern": f"^{_PATTERNS[name]}$"} if name in _PATTERNS else {}
    return _parameter(name, "header", _TEXT | pattern | {"description": _HEADERS[name]}, required=required)


def _headers(*names: str, session: bool = False) -> list[Json]:
    key = _header("X-Context-Key", required=True) if session else _ref("parameters", "X-Context-Key")
    return [key, *(_ref("parameters", name) for name in ("X-Correlation-Id", *names))]


def _strict(schema: Json) -> Json:
    """With what the catalog leaves out for the sake of MCP clients."""
    if "properties" in schema:
        properties = {name: _strict(each) for name, each in schema["properties"].items()}
        return schema | {"properties": properties, "additionalProperties": False}
    if "items" in schema:
        return schema | {"items": _strict(schema["items"])}
    return schema | {"minimum": 0} if schema["type"] in ("integer", "number") else schema


def _or_null(schema: Json) -> Json:
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return schema | {"type": [schema["type"], "null"]} | choices


def _body(schema: Json, *, required: bool) -> Json:
    return {"requestBody": {"required": required, "content": {JSON: {"schema": schema}}}}


def _responses(
    schema: Json, status: int = 200, headers: Mapping[str, str] = {}, media_type: str = JSON
) -> Json:
    described = {"X-Correlation-Id": "The request's correlation id.", **headers}
    success = {
        "description": "Created." if status == 201 else "The result.",
        "headers": {name: {"description": text, "schema": _TEXT} for name, text in described.items()},
        "content": {media_type: {"schema": schema}},
    }
    return {str(status): success} | {
        str(code): _ref("responses", kind.code) for code, kind in _ERRORS.items()
    }


_ETAG = {"ETag": "For If-None-Match and, on an item, If-Match."}
_NOT_MODIFIED = {"304": {"description": "It is as it was."}}
_PROJECT_KEY = _TEXT | {"description": "The project's key, such as WEB."}


def _operation(route: Route, result: Json) -> Json:
    operation, fields = route.operation, route.operation.fields
    given = {*route.parameters.values(), *_IN_HEADERS}
    if "scope" in given:
        given.add("project")
    rest = {name: shape for name, shape in fields.shapes.items() if name not in given}
    required = [name for name in fields.required if name in rest]
    parameters = [
        _parameter(name, "path", _PROJECT_KEY if name == "key" else fields.shapes[argument].schema)
        for name, argument in route.parameters.items()
    ]
    body: Json = {}
    if route.has_body:
        properties = {
            name: _or_null(_strict(shape.schema)) if shape.nullable else _strict(shape.schema)
            for name, shape in rest.items()
        }
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        body = _body(schema | ({"required": required} if required else {}), required=bool(required))
    else:
        parameters += [
            _parameter(name, "query", _strict(shape.schema), required=name in required)
            for name, shape in rest.items()
        ]
    is_get = route.method == "GET"
    takes = {
        "Idempotency-Key": "idempotency_key" in fields.shapes,
        "If-Match": "expected_version" in fields.shapes,
        "If-None-Match": is_get,
    }
    parameters += _headers(*(name for name in takes if takes[name]), session=route.needs_session)
    headers = _ETAG if is_get or operation.result_type in ITEMS else {}
    if route.locates:
        headers = headers | {"Location": "Where to read it."}
    access = (
        "Refused over HTTP: it needs the database." if operation.direct_only else f"Role: {operation.role}."
    )
    return {
        "operationId": route.operation_id,
        "tags": [operation.group],
        "summary": operation.summary,
        "description": f"{operation.description}\n\n{access}",
        "parameters": parameters,
        **body,
        "responses": _responses(result, route.status, headers) | (_NOT_MODIFIED if is_get else {}),
    }


def _session_paths(schemas: Mapping[Any, Json]) -> Json:
    def entry(name: str, summary: str, parameters: list[Json], responses: Json) -> Json:
        about = {"operationId": name, "tags": ["session"], "summary": summary, "description": summary}
        return about | {"parameters": parameters, "responses": responses}

    names, anything = {"type": "array", "items": _TEXT}, {"type": "object"}
    offer = _object(
        context_key=_TEXT,
        scope=schemas[Scope],
        capabilities=anything,
        tools=names,
        resources=names,
        instructions=_TEXT,
    )
    uris = ", ".join(resource.uri for resource in RESOURCES)
    uri = _parameter("uri", "query", _TEXT | {"description": f"One of {uris}."}, required=True)
    following = [
        _parameter("since", "query", CATALOG["change_list"].fields.shapes["since"].schema),
        *_headers("Last-Event-ID"),
    ]
    data = _TEXT | {"contentMediaType": JSON, "contentSchema": schemas[Change]}
    event = {"type": "object", "properties": {"id": _TEXT, "event": _TEXT, "data": data}}
    stream = _responses(event, media_type="text/event-stream")
    follow = "Follow the changes as server-sent events, by default from now on."
    scope = _parameter("scope", "query", _TEXT | {"description": "acme, WEB or WEB-42."})
    initialize = entry(
        "initialize",
        "Open a session for an approved client, which acts for the key's member.",
        [_ref("parameters", "X-Correlation-Id")],
        _responses(offer),
    )
    tool = entry(
        "tool_call",
        "Run any operation in a session, with its arguments as the body.",
        [
            _parameter("name", "path", _TEXT | {"enum": list(CATALOG)}),
            *_headers("Idempotency-Key", "If-Match", session=True),
        ],
        _responses(anything),
    )
    resource = entry(
        "resource_read",
        "Read a resource in a session.",
        [uri, *_headers("If-None-Match", session=True)],
        _responses(anything, headers=_ETAG) | _NOT_MODIFIED,
    )
    key = _parameter("key", "path", _PROJECT_KEY)
    return {
        "/initialize": {"post": initialize | _body(schemas[Greeting], required=True)},
        "/tools/{name}": {"post": tool | _body(anything, required=False)},
        "/resources": {"get": resource},
        "/events": {"get": entry("events", follow, [scope, *following], stream)},
        f"{IN_PROJECT}/events": {"get": entry("events_in_project", follow, [key, *following], stream)},
    }


def _transfer_paths(report: Json) -> Json:
    def entry(name: str, summary: str, more: str, query: type, responses: Json) -> Json:
        (schema,) = msgspec.json.schema_components([query])[1].values()
        parameters = [
            # A query has no null.
            _parameter(
                field,
                "query",
                {"type": "string", "description": each["description"]} | each.get("anyOf", [each])[0],
                required=field in schema["required"],
            )
            for field, each in schema["properties"].items()
        ]
        about = {"operationId": name, "tags": ["transfer"], "summary": summary}
        described = {"description": f"{summary}\n\n{more}", "parameters": [*parameters, *_headers()]}
        return about | described | {"responses": responses}

    upload = entry(
        "import",
        "Import another tracker's file, or our own export, all or nothing.",
        f"The body is the file, or a folder as a zip or tar, of up to {LARGEST_UPLOAD:,} bytes.",
        ImportQuery,
        _responses(report),
    )
    download = entry(
        "export",
        "Export the enterprise, or one project.",
        "The whole enterprise as jsonl needs an admin of every project.",
        ExportQuery,
        _responses(_TEXT),
    )
    download["responses"]["200"]["content"] = {
        each.media_type: {"schema": _TEXT} for each in EXPORT_FORMATS.values()
    }
    file = {"application/octet-stream": {"schema": _TEXT | {"format": "binary"}}}
    return {
        "/imports": {"post": upload | {"requestBody": {"required": True, "content": file}}},
        "/export": {"get": download},
    }


def document(prefix: str) -> Json:
    results = (each.result_type for each in CATALOG.values())
    kinds = list(dict.fromkeys([Scope, Change, Greeting, ImportReport, *results]))
    refs, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(kinds, refs, strict=True))
    paths = _session_paths(schemas) | _transfer_paths(schemas[ImportReport])
    for route in all_routes():
        described = _operation(route, schemas[route.operation.result_type])
        paths.setdefault(route.path, {})[route.method.lower()] = described
    components["Problem"] = _object(
        type=_TEXT,
        title=_TEXT,
        status={"type": "integer"},
        detail=_TEXT,
        code=_TEXT | {"enum": [kind.code for kind in _ERRORS.values()]},
        message=_TEXT,
        hint=_TEXT,
    )
    problem = {PROBLEM_JSON: {"schema": _ref("schemas", "Problem")}}
    tags = {
        "session": "The handshake, tools, resources and events.",
        **GROUPS,
        "transfer": "Files in and out.",
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "todo-engine", "version": __version__, "description": _DESCRIPTION},
        "security": [{"apiKey": []}],
        "tags": [{"name": name, "description": text} for name, text in tags.items()],
        "paths": {prefix + path: item for path, item in paths.items()},
        "components": {
            "schemas": components,
            "parameters": {name: _header(name) for name in _HEADERS},
            "responses": {
                kind.code: {"description": kind.__doc__, "content": problem} for kind in _ERRORS.values()
            },
            "securitySchemes": {"apiKey": {"type": "http", "scheme": "bearer"}},
        },
    }
