"""Runs the MCP conformance suite's general scenarios, in both eras. docs/mcp.md lists the others."""

import asyncio
import json
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.mcp_host.serving import listening
from tests.support.acme import Acme, open_engine
from todo_engine_mcp import HttpApp
from todo_engine_rest import create_app

SCRATCH = Path(__file__).parents[2] / ".nox" / "conformance-suite"
BOTH = (
    "tools-list completion-complete resources-list resources-read-text prompts-list prompts-get-simple "
    "server-sse-multiple-streams dns-rebinding-protection"
)
# The suite's version, the revision, and the scenarios.
RUNS = [
    ("0.1.16", "2025-11-25", f"server-initialize ping resources-subscribe resources-unsubscribe {BOTH}"),
    ("0.2.0-alpha.12", "2025-11-25", "server-initialize server-session-lifecycle"),
    (
        "0.2.0-alpha.12",
        "2026-07-28",
        f"server-stateless caching http-header-validation sep-2164-resource-not-found {BOTH}",
    ),
]
EXCUSED = {
    "sep-2575-request-meta-client-info-optional": "a client must give an approved name",
    "sep-2575-server-rejects-undeclared-capability": "needs a test tool that samples",
    "sep-2575-missing-capability-http-400": "needs a test tool that samples",
}
CLIENTS = ("client", "test-client", "dns-rebinding-test", "session-id-test", "session-lifecycle-test")
# The suite asks for its own example server's prompts and resources.
OURS = {
    b"test_simple_prompt": b"stand_up",
    b"test_prompt_with_arguments": b"stand_up",
    b"test://static-text": b"project://current/spec",
    b"test://watched-resource": b"project://current/tasks",
}


def adapted(app, api_key):
    """Adds the API key, which the suite cannot send, and puts our names in place of its examples'."""

    def renamed(text):
        for theirs, ours in OURS.items():
            text = text.replace(theirs, ours)
        return text

    async def adapter(scope, receive, send):
        async def receive_renamed():
            message = await receive()
            return message | {"body": renamed(message.get("body", b""))}

        headers = [(name, renamed(value)) for name, value in scope["headers"]]
        headers.append((b"authorization", f"Bearer {api_key}".encode()))
        await app(scope | {"headers": headers}, receive_renamed, send)

    return adapter


def installed_suite(version):
    program = SCRATCH / version / "node_modules" / ".bin" / "conformance"
    if not program.exists():
        package = f"@modelcontextprotocol/conformance@{version}"
        subprocess.run(["npm", "install", "--silent", "--prefix", SCRATCH / version, package], check=True)
    return program


def passes(url, version, revision, scenario):
    with tempfile.TemporaryDirectory() as results:
        options = ["--url", url, "--scenario", scenario, "--spec-version", revision, "-o", results]
        run = subprocess.run([installed_suite(version), "server", *options], capture_output=True, timeout=120)
        checks = [
            each for path in Path(results).rglob("checks.json") for each in json.loads(path.read_text())
        ]
    passed = sum(each["status"] == "SUCCESS" for each in checks)
    failed = [each for each in checks if each["status"] == "FAILURE"]
    is_good = passed > 0 and all(each["id"] in EXCUSED for each in failed)
    print(f"{'ok  ' if is_good else 'FAIL'} {revision} {scenario}: {passed} passed, {len(failed)} failed")
    for each in failed:
        print(f"       {each['id']}: {EXCUSED.get(each['id']) or each.get('errorMessage')}")
    if not checks:
        print((run.stdout + run.stderr).decode())
    return is_good


async def main(chosen):
    runs = [
        (version, revision, scenario)
        for version, revision, scenarios in RUNS
        for scenario in scenarios.split()
        if not chosen or scenario in chosen
    ]
    if unknown := set(chosen) - {scenario for *_, scenario in runs}:
        sys.exit(f"These are not among the scenarios: {', '.join(sorted(unknown))}")
    # The suite sends bad requests on purpose.
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder, open_engine(f"sqlite:///{folder}/todo.db") as engine:
        admin = Acme.create(engine).connect()
        admin.member.update(id="cursor", aliases=[f"conformance-{name}" for name in CLIENTS])
        mcp = HttpApp(engine, single_process=True)
        app = adapted(create_app(engine, mounts={"/mcp": mcp}), admin.api_key.create(member="alice").key)
        async with mcp.lifespan(), listening(app) as url:
            results = [await asyncio.to_thread(passes, url, *run) for run in runs]
            mcp.end_streams()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1:])))
