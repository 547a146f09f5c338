"""What the sync asks of another tracker. Supporting one takes only a `Tracker`."""

import time
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol

from attrs import Factory, define, frozen

from todo_engine import SourceComment, SourceItem

# An issue's synced fields, as JSON. `state` is open, done or cancelled; links hold the tracker's keys.
Values = dict[str, Any]
# It may also have `metadata`, which only ever comes in.
SCALARS = ("title", "description", "type", "assignee", "milestone", "parent", "state")
SETS = ("labels", "depends_on")
# A write that has not landed this long after it was begun never will.
WRITE_SECONDS = 20


@frozen
class Timer:
    now: Callable[[], float] = time.time
    sleep: Callable[[float], object] = time.sleep


@frozen(kw_only=True)
class Note:
    id: str
    comment: SourceComment
    # The id of our comment, if it was made from one.
    marker: str | None = None


@frozen(kw_only=True)
class Issue:
    key: str
    url: str
    values: Values
    # The whole of it, for making an item. The sync fills in its links and comments.
    record: SourceItem
    # What `milestone_create` takes, for when its milestone has to be made.
    milestone: Values | None = None
    # Sorts by age, so that a late copy of an older version can be told.
    version: str
    # The UUID of our item, if it was made from one.
    marker: str | None = None


@define(kw_only=True)
class Delta:
    """What has changed in the tracker. It may repeat what an earlier one had."""

    cursor: Any
    issues: dict[str, Issue] = Factory(dict)
    notes: dict[str, list[Note]] = Factory(dict)
    # By key, "deleted" or "transferred", and a sentence that says so.
    gone: dict[str, tuple[str, str]] = Factory(dict)


class Step(NamedTuple):
    """One write: a field's new value, or an entry that joins or leaves a set."""

    field: str
    value: Any
    adds: bool = True


class RefusedError(Exception):
    """The tracker will not take this value, now or later."""


class RetryError(Exception):
    """A write has failed for now. The sync reads the tracker before it tries again."""

    def __init__(self, message: str, *, may_land: bool) -> None:
        super().__init__(message)
        self.may_land = may_land


class Tracker(Protocol):
    # As people write it. In lower case it is the format of sources, and the prefix of the sync's labels.
    name: str
    timer: Timer

    def identify(self) -> tuple[str, Collection[str]]:
        """A name that outlasts renaming, and the labels that mark an item to be published."""

    def changes(self, cursor: Any, also: Collection[str], expected: Collection[str] | None) -> Delta:
        """What has changed since the cursor, and the issues `also`.

        With `expected`, or with no cursor, it is every issue; those expected and not found are gone.
        """

    def fetch(self, key: str, cursor: Any) -> Delta:
        """One issue as it is now, with the cursor as it was."""

    def await_turn(self) -> None:
        """Wait until a write would be sent at once."""

    def create(self, values: Values, marker: str) -> Issue:
        """Make an issue from a title, a description and labels."""

    def write(self, key: str, step: Step) -> Any:
        """Gives the value as the tracker has it. An assignee comes as a list of the person's names."""

    def comment(self, key: str, body: str, marker: str) -> Note: ...
