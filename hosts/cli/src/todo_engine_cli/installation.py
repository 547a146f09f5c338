"""How another program, or another terminal, reaches this installation and its embedded store."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from todo_engine import Settings
from todo_engine_cli.parsing import PROGRAM

MODULE = "todo_engine_cli"
DATABASE_URL = "TODO_ENGINE_DATABASE_URL"


def own_command() -> list[str]:
    """By its full path, as their PATH may not be ours."""
    if script := shutil.which(PROGRAM, path=sysconfig.get_path("scripts")):
        return [script]
    # Without -P, a folder called mcp in the user's project would be imported in place of the SDK.
    return [sys.executable, "-P", "-m", MODULE]


def is_default_store(settings: Settings) -> bool:
    # XDG_DATA_HOME moves the embedded store, and they may not have it.
    return not (settings.database_url or os.environ.get("XDG_DATA_HOME"))


def embedded_url(settings: Settings) -> str | None:
    """The store's URL from any folder; None for PostgreSQL, whose URL may hold a password."""
    scheme, _, file = settings.url().partition(":///")
    return f"sqlite:///{Path(file).expanduser().absolute()}" if scheme.startswith("sqlite") else None
