"""GitHub's published OpenAPI description, fetched with npm into a cache, and checks against it."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

PACKAGE, VERSION = "@octokit/openapi", "24.0.0"
HOW_TO_INSTALL = f"Install npm, with which the tests fetch {PACKAGE}."
KEPT_PATHS = re.compile(r"/repos/\{owner\}/\{repo\}(/issues.*|/milestones|/assignees)?")
# Read on import, before a test has been given a home of its own.
ENVIRONMENT = dict(os.environ)
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "todo-engine-tests"
FILE = CACHE / f"github-issues-{VERSION}.json"


def is_available():
    return FILE.exists() or shutil.which("npm") is not None


def _fetch():
    """The whole has 13 MB, so only the paths for issues are kept, with what they refer to."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        command = [shutil.which("npm"), "pack", "--silent", "--ignore-scripts", f"{PACKAGE}@{VERSION}"]
        subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(folder).glob("*.tgz")), "r|gz") as archive:
            member = next(each for each in archive if each.name == "package/generated/api.github.com.json")
            whole = json.load(archive.extractfile(member))
        paths = {
            path: _inlined(each, whole) for path, each in whole["paths"].items() if KEPT_PATHS.fullmatch(path)
        }
        (Path(folder) / "kept").write_text(json.dumps(paths))
        (Path(folder) / "kept").replace(FILE)


def _inlined(node, whole):
    """As plain JSON Schema, with no references and no `nullable`."""
    if isinstance(node, list):
        return [_inlined(each, whole) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, section, kind, name = node["$ref"].split("/")
        return _inlined(whole[section][kind][name], whole)
    plain = {
        key: _inlined(value, whole)
        for key, value in node.items()
        if key not in ("example", "examples") and not (key == "description" and isinstance(value, str))
    }
    return {"anyOf": [{"type": "null"}, plain]} if plain.pop("nullable", False) else plain


class Operation:
    def __init__(self, method, template, described):
        self.name, self._described = described["operationId"], described
        self.method, self.pattern = (
            method.upper(),
            re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)),
        )
        self._checked = set()

    def reply_schema(self, status):
        return (
            self._described["responses"][str(status)]
            .get("content", {})
            .get("application/json", {})
            .get("schema")
        )

    def check_request(self, path_values, query, body):
        parameters = {(each["in"], each["name"]): each["schema"] for each in self._described["parameters"]}
        for place, given in (("path", path_values), ("query", query)):
            for name, text in given.items():
                schema = parameters[place, name]
                Draft4Validator(schema).validate(int(text) if schema.get("type") == "integer" else text)
        if "requestBody" not in self._described:
            assert body is None
            return
        schema = self._described["requestBody"]["content"]["application/json"]["schema"]
        Draft4Validator(schema).validate(body)
        assert "properties" not in schema or body.keys() <= schema["properties"].keys()

    def check_reply(self, status, body):
        schema = self.reply_schema(status)
        if schema is None:
            return
        is_list = schema.get("type") == "array"
        assert is_list == isinstance(body, list)
        for entry in body if is_list else [body]:
            # Validating is slow, and most entries differ from an earlier one only in a number or a time.
            if (text := (status, re.sub(r"\d+", "0", json.dumps(entry)))) not in self._checked:
                Draft4Validator(schema["items"] if is_list else schema).validate(entry)
                self._checked.add(text)


@cache
def operations():
    if not FILE.exists():
        _fetch()
    # A fixed segment, such as issues/comments, goes before a variable one.
    paths = sorted(json.loads(FILE.read_text()).items(), key=lambda each: each[0].count("{"))
    return [Operation(method, path, each) for path, methods in paths for method, each in methods.items()]


def blank(schema):
    """The least that a schema accepts."""
    if "anyOf" in schema:
        return None
    if schema["type"] == "object":
        return {name: blank(schema["properties"][name]) for name in schema.get("required", ())}
    return {"string": "", "integer": 0, "boolean": False, "array": []}[schema["type"]]
