"""What the engine needs from storage."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal, Protocol

from todo_engine.domain.enterprises import EnterpriseRecord
from todo_engine.domain.query import Condition, Matches
from todo_engine.domain.records import Record
from todo_engine.domain.words import Words

# One holds the enterprise's lock and one waits for it. More would only take threads and connections.
WRITERS_AT_THE_LOCK = 2


class Transaction(Protocol):
    """One consistent view of one enterprise. Nothing that it does can reach another."""

    @property
    def enterprise(self) -> EnterpriseRecord:
        """The enterprise, as the transaction found or last updated it."""

    def find[R: Record](
        self,
        kind: type[R],
        *where: Condition,
        order: tuple[str, ...] = (),
        limit: int | None = None,
        offset: int = 0,
    ) -> list[R]:
        """The records that meet every condition. A `-` before a field in `order` reverses it."""

    def values(
        self, kind: type[Record], fields: tuple[str, ...], *where: Condition, limit: int | None = None
    ) -> list[tuple[Any, ...]]:
        """Just these fields of the matching records, in no particular order."""

    def count(self, kind: type[Record], *where: Condition, most: int | None = None) -> int:
        """How many records meet every condition, counting no further than `most`."""

    def aggregate(
        self, kind: type[Record], function: Literal["max", "sum"], field: str, *where: Condition
    ) -> int | None:
        """The greatest or the sum of a number field; None where no record matches."""

    def sums(self, kind: type[Record], by: tuple[str, ...], *where: Condition) -> list[tuple[Any, ...]]:
        """For each combination of the fields in `by`: their values, then the sums of the `SUMMED` fields."""

    def search(self, matches: Matches, limit: int, before: int | None = None) -> list[int]:
        """The pks of the newest matching entities, of those with a pk below `before`."""

    def some_matches(self, matches: Matches, limit: int) -> list[int]:
        """The pks of any `limit` matching entities, or of all if there are fewer."""

    def suited(self, matches: Matches, some: Collection[int]) -> Matches:
        """`matches`, with the advice that suits a page of it, going by many results of `some_matches`."""

    def insert(self, records: Sequence[Record]) -> None:
        """Store new records of one kind."""

    def update(self, edits: Sequence[tuple[Record, Mapping[str, Any]]]) -> None:
        """Give each stored record the new values beside it."""

    def update_unlocked(self, kind: type[Record], values: Mapping[str, Any], *where: Condition) -> None:
        """Give `values` to the matching records, passing over any that a writer has locked."""

    def accumulate(self, records: Sequence[Record]) -> None:
        """Add the numbers in each record to those of the stored one with its key, or store it."""

    def delete(self, kind: type[Record], *where: Condition) -> None:
        """Remove the matching records for good."""

    def index(self, texts: Mapping[int, Words], *, are_new: bool = False) -> None:
        """Set what `Matches` finds each entity by."""

    def indexed(self, pks: Collection[int]) -> dict[int, set[str]]:
        """What `index` has set for those entities."""

    def chain(self, items: Collection[int], *, upstream: bool) -> list[int]:
        """The items, and all that `blocks` links reach from them: their prerequisites, or waiters."""


class Directory(Protocol):
    """The one view across enterprises: it finds the enterprise for a slug, id or key."""

    def enterprises(self, *where: Condition, limit: int | None = None) -> list[EnterpriseRecord]:
        """The matching enterprises, oldest first."""

    def owners(self, kind: type[Record], *where: Condition) -> list[int]:
        """The enterprise of each matching record."""


class ProjectStore(ABC):
    """Opens transactions. Leaving one's `with` block commits it, and an exception rolls it back.

    A failure of the database is raised as `UnavailableError`.
    """

    #: A personal store, which starts with an enterprise and gives each repository a project.
    embedded: bool
    #: It runs on a database engine that belongs to an app, where the OS user means nothing.
    borrowed: bool

    @abstractmethod
    def read(self, enterprise: int) -> AbstractContextManager[Transaction]:
        """A snapshot. It never waits for a writer."""

    @abstractmethod
    def write(self, enterprise: int) -> AbstractContextManager[Transaction]:
        """The enterprise's only writer until it ends, and durable once it has."""

    @abstractmethod
    def aside(self, enterprise: int, action: Callable[[Transaction], None]) -> Future[None]:
        """Bookkeeping outside the write lock: done now or, rather than wait for a writer, soon."""

    @abstractmethod
    def listening(self, enterprise: int, wake: Callable[[], None]) -> AbstractContextManager[None]:
        """Calls `wake`, on another thread, soon after any process commits a write; and maybe more often."""

    @abstractmethod
    def directory(self) -> AbstractContextManager[Directory]: ...

    @abstractmethod
    def found(self, enterprise: EnterpriseRecord) -> AbstractContextManager[tuple[Transaction, bool]]:
        """Write a new enterprise, under a pk of the store's choosing; also says if it is the first.

        Raises `ConflictError` if the slug is taken.
        """

    @abstractmethod
    def batch(self, enterprise: int) -> AbstractContextManager[ProjectStore]:
        """A store whose transactions are all part of one write, each undone alone if it fails."""

    @abstractmethod
    def joined(self, connection: object) -> ProjectStore:
        """A store whose transactions are part of the one that the caller has open on `connection`."""

    @abstractmethod
    def prepare(self) -> None:
        """Check that the schema is current, and set up an empty database if that is allowed."""

    @abstractmethod
    def upgrade(self) -> tuple[str | None, str]:
        """Bring the schema up to date, and give its version before and after."""

    @abstractmethod
    def backup(self, path: Path) -> None:
        """Copy everything, as it stands at one moment, to a new file. Others may go on writing."""

    @abstractmethod
    def damage(self) -> list[str]:
        """What the database's own check finds wrong with its files, if it has one that any user may run."""

    @abstractmethod
    def close(self) -> None: ...
