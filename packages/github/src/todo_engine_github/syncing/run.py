"""One sync from start to end, safe against crashes and against other runs.

No request is made while the store is locked. Each commit checks that no other run has committed since
this one last did, and each write to the tracker is announced by a commit before it. A run that finds such
an intent reads the tracker to learn what came of it, and never sends it again blindly.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from todo_engine import ForbiddenError, RateLimitedError, Todo, TodoEngineError, UnavailableError
from todo_engine_github.syncing.local import Local
from todo_engine_github.syncing.pull import Pull
from todo_engine_github.syncing.push import Write, writes_for
from todo_engine_github.syncing.report import Action, SyncReport
from todo_engine_github.syncing.tracker import WRITE_SECONDS, Delta, RefusedError, RetryError, Tracker

MOST_FAILURES = 5
LOOK_SECONDS = 4


class _OvertakenError(Exception):
    """Another run has committed, so what this one has read may be out of date."""


class _RehearsedError(Exception):
    """Rolls a dry run back."""


def sync(
    todo: Todo, tracker: Tracker, *, push: bool = False, dry_run: bool = False, full: bool = False
) -> SyncReport:
    """Sync the project in scope. Only `push` writes to the tracker; `full` reads every issue again."""
    return _Run(todo, tracker, push=push, dry_run=dry_run, full=full).complete()


def watch(
    once: Callable[[], SyncReport], pause: Callable[[], object]
) -> Iterator[SyncReport | TodoEngineError]:
    """The outcome of one sync after another. An outage, a limit or one locked issue does not end it."""
    while True:
        try:
            yield once()
        except (UnavailableError, RateLimitedError, ForbiddenError) as error:
            yield error
        pause()


class _Run:
    def __init__(self, todo: Todo, tracker: Tracker, *, push: bool, dry_run: bool, full: bool) -> None:
        self._todo, self._tracker, self._timer = todo, tracker, tracker.timer
        self._pushes, self._is_full = push, full
        self._report = SyncReport(project=todo.project.get().key, dry_run=dry_run)
        self._space, self._marks = tracker.identify()
        self._revision = self._failures = 0
        # By item, why the tracker would not let it be written. It stays to be pushed by a later run.
        self._denied: dict[str, ForbiddenError] = {}

    def _local(self, todo: Todo | None = None) -> Local:
        project, name = self._report.project, self._tracker.name
        return Local(todo or self._todo, project, self._space, name, [*self._marks])

    @contextmanager
    def _committing(self) -> Iterator[Local]:
        with self._todo.transaction() as todo:
            local = self._local(todo)
            head = local.state.head
            if head.revision != self._revision:
                raise _OvertakenError
            local.read_journal()
            yield local
            # The store is locked, so all that the journal has gained is the sync's own.
            head.journal = local.journal_end()
            local.state.save()
        self._revision = head.revision

    def complete(self) -> SyncReport:
        if self._report.dry_run:
            return self._rehearse()
        while True:
            try:
                if (wait := self._pull()) > 0 and self._pushes:
                    self._timer.sleep(min(wait, LOOK_SECONDS))
                elif not (self._pushes and self._push()):
                    break
            except _OvertakenError:
                self._timer.sleep(LOOK_SECONDS)
            except RetryError as error:
                self._failures += 1
                if self._failures >= MOST_FAILURES:
                    raise UnavailableError(str(error), "Nothing is lost. Run the sync again later.") from None
        if self._denied:
            raise next(iter(self._denied.values()))
        return self._report

    def _changes(self, local: Local) -> Delta:
        head = local.state.head
        self._revision = head.revision
        returned = {key for key in head.missed if local.item_of(key)}
        expected = local.state.live_keys() if self._is_full else None
        return self._tracker.changes(head.remote, head.touched | returned, expected)

    def _pull(self) -> float:
        """Gives how much longer an earlier write may still land."""
        began, before = self._timer.now(), self._local()
        delta, head = self._changes(before), before.state.head
        has_news = delta.issues or delta.notes or delta.gone or delta.cursor != head.remote
        has_lapsed = head.intent is not None and head.intent.until <= began
        if has_news or has_lapsed or (head.stuck and before.read_journal()):
            with self._committing() as local:
                Pull(local, delta, self._report).run()
                head = local.state.head
                if has_lapsed:
                    head.intent = None
                elif head.intent and head.intent.key:
                    head.touched.add(head.intent.key)
        self._is_full = False
        return 0 if head.intent is None else head.intent.until - began

    def _push(self) -> bool:
        """Says whether the tracker has to be read again, for what our writes have made of it."""
        local = self._local()
        local.read_journal()
        if not (names := local.state.head.dirty - self._denied.keys()):
            return False
        # Most changes are to items or fields that are not synced.
        idle = {name for name in names if not any(writes_for(local, name))}
        with self._committing() as now:
            # Whatever has changed since it was looked at may be idle no longer.
            idle -= local.read_journal()
            now.state.head.dirty -= idle
        for name in sorted(names - idle, key=lambda id: (len(id), id)):
            try:
                self._push_item(name)
            except ForbiddenError as error:
                self._denied[name] = error
        return bool(names - idle)

    def _push_item(self, name: str) -> None:
        while True:
            local = self._local()
            if write := next(writes_for(local, name), None):
                self._tracker.await_turn()
                # The tracker has no conditional writes, so the issue is read at the last moment.
                if write.action.issue:
                    delta = self._tracker.fetch(write.action.issue, local.state.head.remote)
                    with self._committing() as local:
                        Pull(local, delta, self._report).run()
            if not self._write_next(name):
                return
            self._failures = 0

    def _write_next(self, name: str) -> bool:
        with self._committing() as local:
            head = local.state.head
            if name not in head.dirty or (write := next(writes_for(local, name), None)) is None:
                head.dirty.discard(name)
                return False
            head.intent = write.begin(local, self._timer.now() + WRITE_SECONDS)
            head.touched |= {head.intent.key} if head.intent.key else set()
        self._send(write)
        return True

    def _send(self, write: Write) -> None:
        try:
            result = write.send(self._tracker)
        except RefusedError as error:
            with self._ending() as local:
                write.give_up(local)
                what = "issue" if write.action.issue is None else write.action.change
                text = f"{self._tracker.name} did not take the {what}, which stays here. {error}"
                if item := local.item(write.item.uuid):
                    local.remark(item, text)
            self._report.warnings.append(f"{write.item.id}: {text}")
        except (RetryError, ForbiddenError) as error:
            if not (isinstance(error, RetryError) and error.may_land):
                with self._ending():
                    pass
            raise
        else:
            action = write.action
            self._report.pushed.append(Action(action.item, action.issue or result.key, action.change))
            with self._ending() as local:
                write.record(local, result)

    @contextmanager
    def _ending(self) -> Iterator[Local]:
        with self._committing() as local:
            local.state.head.intent = None
            yield local

    def _rehearse(self) -> SyncReport:
        while True:
            delta = self._changes(self._local())
            with suppress(_OvertakenError):
                with suppress(_RehearsedError), self._committing() as local:
                    Pull(local, delta, self._report).run()
                    for name in sorted(local.state.head.dirty):
                        self._report.pushed += [write.action for write in writes_for(local, name)]
                    raise _RehearsedError
                return self._report
