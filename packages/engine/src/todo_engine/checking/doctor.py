"""Checks every enterprise, and can put right what is derived."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

from attrs import define, field, frozen

from todo_engine.checking.counters import Counters
from todo_engine.checking.recount import Recount
from todo_engine.checking.replay import OTHER_KINDS, Replay, name_of
from todo_engine.checking.times import wrong_time_marks
from todo_engine.domain.errors import NotFoundError, quoted
from todo_engine.domain.items import CommentRecord
from todo_engine.domain.query import equal, one_of
from todo_engine.domain.records import Entity
from todo_engine.store.interface import ProjectStore, Transaction

MOST_FINDINGS = 100


@frozen(kw_only=True)
class Diagnosis:
    enterprises: int
    items: int
    changes: int
    #: The number of faults. `findings` has a sentence for each of the first hundred.
    faults: int
    findings: tuple[str, ...]
    #: The faults that are in derived values, and so can be repaired; or with `repair`, were.
    repairable: int


@define
class _Notes:
    items: int = 0
    changes: int = 0
    faults: int = 0
    repairable: int = 0
    findings: list[str] = field(factory=list)

    def fault(self, finding: str) -> None:
        self.faults += 1
        if len(self.findings) < MOST_FINDINGS:
            self.findings.append(finding)


def examine(store: ProjectStore, today: date, *, repair: bool, only: str | None = None) -> Diagnosis:
    notes = _Notes()
    for finding in store.damage():
        notes.fault(finding)
    with store.directory() as directory:
        enterprises = directory.enterprises(*([] if only is None else [equal("slug", only.lower())]))
    if only is not None and not enterprises:
        raise NotFoundError(f"There is no enterprise {quoted(only)}.", "enterprise_list shows them.")
    # Nothing that a damaged file gives can be believed, and a write could make it worse.
    for enterprise in [] if notes.faults else enterprises:
        before = notes.repairable
        with store.read(enterprise.pk) as transaction:
            _check(transaction, today, notes)
        if repair and notes.repairable > before:
            with store.write(enterprise.pk) as transaction:
                _check(transaction, today, _Notes(), repair=True)
    return Diagnosis(
        enterprises=len(enterprises),
        items=notes.items,
        changes=notes.changes,
        faults=notes.faults,
        findings=tuple(notes.findings),
        repairable=notes.repairable,
    )


def _check(store: Transaction, today: date, notes: _Notes, *, repair: bool = False) -> None:
    def report(finding: str) -> None:
        notes.fault(f"{store.enterprise.slug}: {finding}")

    def mendable(finding: str, mend: Callable[[], None]) -> None:
        report(finding)
        notes.repairable += 1
        if repair:
            mend()

    def check_entities(entities: Sequence[Entity]) -> None:
        indexed = store.indexed([each.pk for each in entities])
        for each in entities:
            if each.SEARCHED and indexed.get(each.pk) != set(words := each.searchable().indexed()):
                finding = f"Search has the wrong words, or none, for the {name_of(each)}."
                mendable(finding, partial(store.index, {each.pk: words}))
            if each.pk > store.enterprise.last_pk:
                report(f"The {name_of(each)} has an internal number that will be given out again.")

    replay, counters = Replay(store, report), Counters(store, today)
    for batch in Recount(store, report).batches():
        items = [stored for stored, _ in batch]
        comments = store.find(CommentRecord, one_of("item", [each.pk for each in items]))
        replay.check_items(items, comments)
        check_entities([*items, *comments])
        for stored, right in batch:
            notes.items += 1
            counters.count(right)
            if wrong := {name: value for name, value in vars(right).items() if value != vars(stored)[name]}:
                details = ", ".join(f"{name} is {vars(stored)[name]}, not {wrong[name]}" for name in wrong)
                mendable(f"In {stored.key}, {details}.", partial(store.update, [(stored, wrong)]))
    for correction in counters.corrections():
        amounts = ", ".join(f"{getattr(correction, name):+g} in {name}" for name in correction.SUMMED)
        finding = f"A counter of {correction.status} items ({correction.KIND}) needs {amounts}."
        mendable(finding, partial(store.accumulate, [correction]))
    for finding, record, values in wrong_time_marks(store):
        mendable(finding, partial(store.update, [(record, values)]))
    others = [each for kind in OTHER_KINDS for each in store.find(kind)]
    check_entities(others)
    notes.changes += replay.check_the_rest(others)
