import re

import pytest
from jsonschema import Draft202012Validator

from tests.rest.client import API
from tests.support.borders import CALLS, furnish
from todo_engine import CATALOG

pytestmark = pytest.mark.parametrize("store_kind", ["sqlite"])


def operations(document):
    return [(path, each) for path, item in document["paths"].items() for each in item.values()]


def test_the_document_needs_no_key_and_names_every_operation_once(http):
    response = http.get(f"{API}/openapi.json")
    document = response.json()
    names = [each["operationId"] for _, each in operations(document)]
    assert len(names) == len(set(names))
    assert set(CATALOG) <= set(names)
    assert document["paths"][f"{API}/projects/{{key}}/tasks"]["post"]["operationId"] == "task_create"
    for path, operation in operations(document):
        declared = [each["name"] for each in operation["parameters"] if each.get("in") == "path"]
        assert declared == re.findall(r"{(\w+)}", path)
    for kind, name in re.findall(r'"\$ref":"#/components/(\w+)/([^"]+)"', response.text):
        assert name in document["components"][kind]


def test_reads_give_what_the_document_says(api, acme):
    document, names = api.http.get(f"{API}/openapi.json").json(), furnish(acme, "WEB")
    for _, operation in operations(document):
        name = operation["operationId"]
        if name in CATALOG and not (CATALOG[name].writes or CATALOG[name].direct_only or name == "scope_set"):
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            validator = Draft202012Validator(schema | {"components": document["components"]})
            for arguments in CALLS[name](names):
                assert list(validator.iter_errors(api.call(name, arguments | {"scope": "WEB"}))) == [], name


def test_the_docs_page_shows_every_operation_and_loads_nothing(http):
    page = http.get(f"{API}/docs")
    assert all(f'id="{name}"' in page.text for name in CATALOG)
    assert re.findall(r'<script|src=|href="(?!#|/api)', page.text) == []
    assert page.headers["content-security-policy"].startswith("default-src 'none'")
