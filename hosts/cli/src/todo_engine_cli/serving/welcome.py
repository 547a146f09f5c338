"""What `serve` prints: where it is, and how to get in."""

import logging
import os
import shlex
from contextlib import suppress

from todo_engine import Settings, TodoEngine, TodoEngineError, UnavailableError
from todo_engine_cli.installation import DATABASE_URL, embedded_url, is_default_store, own_command
from todo_engine_cli.parsing import PROGRAM
from todo_engine_cli.remote.address import API_KEY
from todo_engine_web import WebSettings, sign_in_link

# An empty embedded store makes this one when it is first asked for.
FIRST_ENTERPRISE = "local"

logger = logging.getLogger("todo_engine.serve")


def welcome(engine: TodoEngine, url: str) -> str:
    lines = [
        f"todo-engine is serving on {url}",
        f"  REST  {url}/api/v1",
        f"  Docs  {url}/api/v1/docs",
        f"  MCP   {url}/mcp",
    ]
    try:
        engine.ping()
    except UnavailableError as error:
        logger.warning("Not ready: %s %s", error.message, error.hint)
        return "\n".join([*lines, "It is not ready until it can use its database. The log has the cause."])
    return "\n".join([*lines, *_ways_in(engine, url)])


def _ways_in(engine: TodoEngine, url: str) -> list[str]:
    slugs: list[str] | None = None
    with suppress(TodoEngineError):
        slugs = [each.slug for each in engine.connect().enterprise.list(limit=2).items]
    need = "Requests need `Authorization: Bearer KEY`."
    if engine.embedded and slugs is not None and len(slugs) < 2:
        command = _key_command(slugs[0] if slugs else None)
        link = _sign_in(engine, url, slugs[0] if slugs else FIRST_ENTERPRISE)
        return [*link, f"{need} To make a key, run:", f"  {command}"]
    steps = [f"  {PROGRAM} enterprise create SLUG"] if slugs == [] else []
    return [
        f"For a link to the web app, run `{PROGRAM} sign-in` on this database.",
        f"{need} To make a key, run on this database:",
        *steps,
        f"  {PROGRAM} api-key create --scope SLUG",
    ]


def _sign_in(engine: TodoEngine, url: str, enterprise: str) -> list[str]:
    """Only for the personal store: a team server's output goes to logs that others read."""
    web = WebSettings.from_environment()
    if not web.github_client_id:
        with suppress(TodoEngineError):
            code = engine.browser.one_time_code(scope=enterprise)
            return [f"Sign in: {sign_in_link(web.public_url or url, code)}"]
    return []


def _key_command(enterprise: str | None) -> str:
    """It works in another terminal, which has neither our PATH, our variables nor our folder."""
    settings = Settings.load()
    variables = {} if is_default_store(settings) else {DATABASE_URL: embedded_url(settings) or ""}
    if os.environ.get(API_KEY):
        variables[API_KEY] = ""
    words = [*own_command(), "api-key", "create", "--scope", enterprise or FIRST_ENTERPRISE]
    if enterprise and settings.actor:
        words += ["--actor", settings.actor]
    return " ".join(
        [*(f"{name}={shlex.quote(value)}" for name, value in variables.items()), shlex.join(words)]
    )
