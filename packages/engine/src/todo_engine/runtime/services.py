"""What all the sessions of one engine share."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property

from attrs import Factory, define

from todo_engine.domain.sessions import Session
from todo_engine.runtime.folder import Folder
from todo_engine.runtime.keys import KnownKey
from todo_engine.runtime.roster import RosterCopy
from todo_engine.runtime.settings import Settings
from todo_engine.store.interface import ProjectStore

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


@define(slots=False)
class Services:
    store: ProjectStore
    settings: Settings
    clock: Clock
    closed: bool = False
    rosters: dict[int, RosterCopy] = Factory(dict)
    api_keys: dict[str, KnownKey] = Factory(dict)
    signing_secrets: dict[str, tuple[int, str]] = Factory(dict)
    # By key hash, the enterprise and state of each session that the store has yet to take.
    unsaved_sessions: dict[str, tuple[int, Session]] = Factory(dict)

    @cached_property
    def lease(self) -> timedelta:
        return timedelta(seconds=self.settings.lease_seconds)

    @cached_property
    def folder(self) -> Folder | None:
        """None inside an app with its own database, whose working folder is nobody's project."""
        return None if self.store.borrowed else Folder.at(self.settings.project_root)

    def now(self) -> datetime:
        return self.clock().astimezone(UTC)
