"""The OpenAPI document as one page, with no script and nothing from another host."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from html import escape
from typing import Any

from todo_engine_rest.exchange import Reply

Json = dict[str, Any]

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
nav a { margin-right: .8rem; display: inline-block }
details { border-top: 1px solid #8884; padding: .4rem 0 }
summary { cursor: pointer }
summary b { display: inline-block; min-width: 4.2rem }
table { border-collapse: collapse; width: 100%; margin: .5rem 0 }
th, td { text-align: left; vertical-align: top; padding: .2rem .8rem .2rem 0 }
p { white-space: pre-line }
"""
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
_POLICY = f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; frame-ancestors 'none'"


def _type(schema: Json) -> str:
    if "$ref" in schema:
        name = escape(schema["$ref"].rpartition("/")[2])
        return f'<a href="#schema-{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return escape(", ".join("null" if each is None else str(each) for each in schema["enum"]))
    if isinstance(schema.get("items"), dict):
        return f"list of {_type(schema['items'])}"
    if "properties" in schema:
        return _table(_fields(schema, ""))
    kind = schema.get("type", "any")
    return kind if isinstance(kind, str) else " or ".join(kind)


def _row(name: str, place: str, required: bool, schema: Json, about: str) -> str:
    notes = ", ".join(filter(None, (place, "required" if required else "")))
    return f"<tr><td><code>{escape(name)}</code><td>{notes}<td>{_type(schema)}<td>{escape(about)}"


def _fields(schema: Json, place: str) -> Iterator[str]:
    for name, each in schema.get("properties", {}).items():
        yield _row(name, place, name in schema.get("required", ()), each, each.get("description", ""))


def _table(rows: Iterable[str]) -> str:
    return f"<table>{''.join(rows)}</table>"


def _operation(method: str, path: str, operation: Json, components: Json) -> str:
    def resolved(value: Json) -> Json:
        if "$ref" not in value:
            return value
        *_, kind, name = value["$ref"].split("/")
        return dict(components[kind][name])

    rows = [
        _row(each["name"], each["in"], each["required"], each.get("schema", {}), each.get("description", ""))
        for each in map(resolved, operation["parameters"])
    ]
    if "requestBody" in operation:
        (body,) = operation["requestBody"]["content"].values()
        rows += _fields(resolved(body["schema"]), "body")
    status, response = next(iter(operation["responses"].items()))
    media_type, content = " or ".join(response["content"]), next(iter(response["content"].values()))
    name = operation["operationId"]
    return (
        f'<details id="{name}"><summary><b>{method.upper()}</b> <code>{escape(path)}</code> {name}</summary>'
        f"<p>{escape(operation['description'])}</p>{_table(rows)}"
        f"<div>{status}, {media_type}: {_type(content['schema'])}</div></details>"
    )


def render(document: Json, prefix: str) -> Reply:
    components, tags = document["components"], document["tags"]
    links = "".join(f'<a href="#tag-{tag["name"]}">{tag["name"]}</a>' for tag in tags)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>todo-engine API</title>'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style><h1>todo-engine API</h1>'
        f"<p>{escape(document['info']['description'])}</p>"
        f'<nav>{links}<a href="{escape(prefix)}/openapi.json">openapi.json</a></nav>'
    ]
    for tag in tags:
        parts.append(f'<h2 id="tag-{tag["name"]}">{tag["name"]}</h2><p>{escape(tag["description"])}</p>')
        parts += [
            _operation(method, path, operation, components)
            for path, item in document["paths"].items()
            for method, operation in item.items()
            if tag["name"] in operation["tags"]
        ]
    parts.append("<h2>Schemas</h2>")
    for name, schema in sorted(components["schemas"].items()):
        parts.append(f'<h3 id="schema-{escape(name)}">{escape(name)}</h3>{_type(schema)}')
    headers = {"content-security-policy": _POLICY}
    return Reply("".join(parts).encode(), headers=headers, media_type="text/html; charset=utf-8")
