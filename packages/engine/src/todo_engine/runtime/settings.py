"""What can be configured: by the container's `config`, or else by the environment."""

import getpass
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from attrs import field, fields_dict, frozen
lazy from platformdirs import user_data_path

from todo_engine.domain.errors import InvalidError, choices_hint, quoted

VARIABLES = {
    "database_url": "TODO_ENGINE_DATABASE_URL",
    "scope": "TODO_ENGINE_SCOPE",
    "actor": "TODO_ENGINE_ACTOR",
    "lease_seconds": "TODO_ENGINE_LEASE_SECONDS",
    "lock_timeout_seconds": "TODO_ENGINE_LOCK_TIMEOUT_SECONDS",
    "project_root": "PROJECT_MCP_ROOT",
}
LONGEST_LEASE_SECONDS = 365 * 24 * 3600
LONGEST_LOCK_TIMEOUT_SECONDS = 24 * 3600


@frozen(kw_only=True)
class Settings:
    # It may hold a password, so it stays out of the repr.
    database_url: str | None = field(default=None, repr=False)
    scope: str | None = None
    actor: str | None = None
    lease_seconds: float = 3600
    lock_timeout_seconds: float = 30
    project_root: str | None = None
    migrate: bool = True

    @classmethod
    def load(cls, config: Mapping[str, Any] | None = None) -> Settings:
        given = {name: value for name, value in (config or {}).items() if value is not None}
        for name in given.keys() - fields_dict(cls).keys():
            raise InvalidError(f"There is no setting {quoted(name)}.", choices_hint(fields_dict(cls), name))
        values = {
            name: os.environ[variable] for name, variable in VARIABLES.items() if os.environ.get(variable)
        }
        values |= {name: os.fspath(v) if isinstance(v, Path) else v for name, v in given.items()}
        for name, most in (
            ("lease_seconds", LONGEST_LEASE_SECONDS),
            ("lock_timeout_seconds", LONGEST_LOCK_TIMEOUT_SECONDS),
        ):
            if name in values:
                values[name] = _seconds(name, values[name], most)
        try:
            return msgspec.convert(values, cls, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidError(
                f"A setting is not valid: {error}", "Correct the container's config."
            ) from None

    def url(self) -> str:
        """The configured database, or else the embedded store in the user's data folder."""
        if self.database_url:
            return self.database_url
        return f"sqlite:///{user_data_path('todo-engine', appauthor=False) / 'todo.db'}"


def _seconds(name: str, value: Any, most: int) -> Any:
    try:
        seconds = float(value)
    except TypeError, ValueError:
        seconds = math.nan
    if not 0 < seconds <= most:
        raise InvalidError(
            f"{VARIABLES[name]} ({name}) is {quoted(value)}.",
            f"Give a number of seconds above 0, up to {most:,}.",
        )
    return seconds


def os_user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        # A container may run under a user id that has no name.
        return f"user{os.getuid()}"
