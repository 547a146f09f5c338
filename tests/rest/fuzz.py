"""Runs Schemathesis against a server of its own: `python -m tests.rest.fuzz [its options]`."""

import json
import logging
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rest.serving import serving
from tests.support.acme import Acme, open_engine
from tests.support.borders import furnish
from todo_engine_rest import ServerSettings, create_app

CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
    "ignored_auth",
)


def configuration(names, api_key, context_key):
    """Real names in the paths, as made-up ones would only ever be not found."""
    real = {
        "tasks": names.item,
        "work-items": names.other,
        "sprints": names.sprint,
        "milestones": names.milestone,
        "releases": names.release,
        "documents": names.document,
        "members": names.member,
        "api-keys": names.api_key,
        "enterprises": names.enterprise,
    }
    everywhere = '"path.key" = "WEB", "query.uri" = "project://current/tasks", "header.If-Match" = "*"'
    lines = [
        f'headers = {{ Authorization = "Bearer {api_key}", X-Context-Key = "{context_key}" }}',
        f"parameters = {{ {everywhere} }}",
    ]
    for collection, name in real.items():
        lines += [
            "[[operations]]",
            f'include-path-regex = "/{collection}/[{{]id"',
            # Deleting it would leave nothing for the other routes.
            'exclude-method = "DELETE"',
            f'parameters = {{ {everywhere}, "path.id" = {json.dumps(name)} }}',
        ]
    return "\n".join(lines)


def main(options):
    logging.basicConfig(level=logging.ERROR)
    with TemporaryDirectory() as folder, open_engine(f"sqlite:///{folder}/fuzz.db") as engine:
        acme = Acme.create(engine)
        names, key = furnish(acme, "WEB"), acme.connect().api_key.create().key
        session = engine.handshake("alice", scope="WEB", api_key=key)
        Path(folder, "schemathesis.toml").write_text(configuration(names, key, session.context_key))
        app = create_app(engine, ServerSettings(rate_limit_per_minute=0))
        # A stream then ends as soon as it has begun.
        app.end_streams()
        with serving(app) as url:
            command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/api/v1/openapi.json"]
            defaults = ["--checks", ",".join(CHECKS), "--max-examples", "10", "--phases", "coverage,fuzzing"]
            return subprocess.run([*command, *defaults, *options], cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
