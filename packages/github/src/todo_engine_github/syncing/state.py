"""What the sync keeps between runs: the cursors, and each pair with its last synced values."""

from collections.abc import Iterable
from typing import Any

import msgspec

from todo_engine import Todo
from todo_engine_github.syncing.tracker import Step, Values

HEAD, PAIR, ITEM, BIRTH = "head", "pair:", "item:", "birth:"


class Pair(msgspec.Struct, omit_defaults=True):
    """An issue and its item.

    Each side is compared with its own last synced values. So a value that only one side can hold,
    such as an assignee with no account there, is not taken for a change again and again.
    """

    key: str
    item: str
    theirs: Values
    # Only where they differ from `theirs`.
    ours: Values = {}
    version: str = ""
    # The tracker's values that could not be applied here yet.
    unmerged: Values = {}
    # The digest of each comment there, by its id; and of each comment here that is not to be sent.
    notes: dict[str, str] = {}
    settled: list[str] = []
    gone: str | None = None

    def our(self, field: str) -> Any:
        return self.ours[field] if field in self.ours else self.theirs.get(field)

    def agree(self, field: str, ours: Any, theirs: Any) -> None:
        self.theirs[field] = theirs
        self.ours.pop(field, None)
        if ours != theirs:
            self.ours[field] = ours


class Birth(msgspec.Struct):
    """What a new issue was sent with, kept until it is paired."""

    values: Values
    settled: list[str]


class Intent(msgspec.Struct):
    """A write that may be under way. No other starts until it is seen to have landed, or `until`."""

    until: float
    item: str
    key: str | None = None
    step: Step | None = None
    comment: str | None = None


class Head(msgspec.Struct):
    # Counts the commits, by which a run learns that another has overtaken it.
    revision: int = 0
    remote: Any = None
    journal: int | None = None
    # Ids of items that may have something to push.
    dirty: set[str] = set()
    # Keys of issues to read again, and of those with unmerged values.
    touched: set[str] = set()
    stuck: set[str] = set()
    # Keys of issues that changed while their item was deleted, or in another project.
    missed: set[str] = set()
    intent: Intent | None = None


class State:
    """Read as it is needed, and so of use for only one transaction."""

    def __init__(self, todo: Todo, project: str, space: str) -> None:
        self._todo, self._project, self._space = todo, project, space
        self._stored: dict[str, Any] = {}
        self._values: dict[str, Any] = {}
        self.head: Head = self._get(HEAD, Head) or self._values.setdefault(HEAD, Head())

    def _read(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self._stored]:
            found = self._todo.transfer.recall(space=self._space, keys=missing, project=self._project)
            self._stored |= dict.fromkeys(missing) | found

    def _get(self, name: str, kind: type) -> Any:
        if name not in self._values:
            self._read([name])
            if self._stored[name] is None:
                return None
            # Through JSON, so that it shares no list with the stored value that `save` compares it to.
            self._values[name] = msgspec.json.decode(msgspec.json.encode(self._stored[name]), type=kind)
        return self._values[name]

    def read_pairs(self, keys: Iterable[str]) -> None:
        """Many at once, ahead of `pair`."""
        self._read(PAIR + key for key in keys)

    def live_keys(self) -> list[str]:
        everything = self._todo.transfer.recall(space=self._space, project=self._project)
        return [
            each["key"] for name, each in everything.items() if name.startswith(PAIR) and "gone" not in each
        ]

    def pair(self, key: str) -> Pair | None:
        found: Pair | None = self._get(PAIR + key, Pair)
        return found

    def pair_of(self, item: str) -> Pair | None:
        key = self._get(ITEM + item, str)
        return self.pair(key) if key else None

    def add(self, pair: Pair) -> Pair:
        self._values |= {PAIR + pair.key: pair, ITEM + pair.item: pair.key}
        return pair

    def birth(self, item: str) -> Birth | None:
        found: Birth | None = self._get(BIRTH + item, Birth)
        return found

    def set_birth(self, item: str, birth: Birth | None) -> None:
        self._read([BIRTH + item])
        self._values[BIRTH + item] = birth

    def save(self) -> None:
        self.head.revision += 1
        values = {name: msgspec.to_builtins(value) for name, value in self._values.items()}
        changed = {name: value for name, value in values.items() if value != self._stored.get(name)}
        self._todo.transfer.remember(space=self._space, values=changed, project=self._project)
