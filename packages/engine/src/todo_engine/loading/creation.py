"""Creates many items at once. What follows from their places is worked out for all before any is written."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from todo_engine.domain.counts import count_changes, counted_as
from todo_engine.domain.errors import TodoEngineError, quoted
from todo_engine.domain.items import (
    FORMER_ID_SPACE,
    SOURCE_ID_SPACE,
    CommentRecord,
    Item,
    LinkRecord,
    default_level,
)
from todo_engine.domain.network import Network
from todo_engine.domain.projects import ProjectRecord
from todo_engine.domain.query import equal, one_of
from todo_engine.domain.readiness import derive
from todo_engine.domain.records import Alias, Record, evolve, pk_of
from todo_engine.domain.transitions import has_started
from todo_engine.domain.values import DEEPEST_HIERARCHY, FINISHED, NOT_STARTED, Level, Status
from todo_engine.loading.entries import Entry, History, Outcome, PastComment
from todo_engine.runtime.work import Work
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.item_fields import edited
from todo_engine.workflow.numbering import next_number

# Items are sent and forgotten this many at a time, so that memory holds the source and little more.
BATCH = 4_000
MOST_NAMED_IN_A_CYCLE = 12
# Bare numbers are left out: too many trackers share them.
SOURCE_ID = re.compile(r"[A-Za-z]\w*-[\w.-]+")
NO_HISTORY = History()


def first_status(entry: Entry) -> Status:
    """Another tracker's status stands as it is. A plan's item gets any later one under the rules."""
    status: Status = entry.fields.get("status", "todo")
    return status if entry.history or status in NOT_STARTED else "todo"


class Creation:
    """`outer` gives the item that a name stands for, where that is not one of `entries`."""

    def __init__(
        self, editor: Editor, entries: Sequence[Entry], outer: Callable[[str], Item], outcome: Outcome
    ) -> None:
        self._editor, self._work, self._outcome = editor, editor.work, outcome
        self._entries = entries
        self._uncounted: dict[object, list[Item]] = defaultdict(list)
        self._places = {entry.ref: place for place, entry in enumerate(entries)}
        self._outer_parents = {
            place: outer(name)
            for place, entry in enumerate(entries)
            if (name := entry.fields.get("parent")) is not None and name not in self._places
        }
        self._parents = [self._places.get(entry.fields.get("parent") or "") for entry in entries]
        self._levels: list[Level] = [
            entry.fields.get("level") or default_level(entry.fields.get("type", "task")) for entry in entries
        ]
        self._top_down = self._settle_hierarchy()
        inner = (
            (self._places[name], place)
            for place, entry in enumerate(entries)
            for name in entry.fields.get("depends_on", ())
            if name in self._places
        )
        self._network = Network(self._parents, inner)
        self._order = self._network.order(self._report_cycle)

    @property
    def in_working_order(self) -> list[Entry]:
        return [self._entries[event // 2] for event in self._order if event % 2]

    def _problem(self, place: int, message: str) -> None:
        self._outcome.problems.append((self._entries[place].ref, message))

    def _settle_hierarchy(self) -> list[int]:
        """Each place after its parent's. A parent that breaks a rule is reported and dropped."""
        depths: dict[int, int] = {}
        for start in range(len(self._entries)):
            line: dict[int, None] = {}
            place: int | None = start
            while place is not None and place not in depths and place not in line:
                line[place] = None
                place = self._parents[place]
            if place in line:
                ring = list(line)[list(line).index(place) :]
                self._problem(ring[-1], f"Its parent is below it, in a cycle: {self._path([*ring, place])}.")
                self._parents[ring[-1]] = None
            for place in reversed(line):
                depths[place] = self._depth(place, depths)
        return list(depths)

    def _depth(self, place: int, depths: Mapping[int, int]) -> int:
        inner, outer, project = (
            self._parents[place],
            self._outer_parents.get(place),
            self._entries[place].project,
        )
        if inner is not None:
            depth, level, parents_project = (
                depths[inner],
                self._levels[inner],
                self._entries[inner].project.pk,
            )
        elif outer is not None:
            depth, level, parents_project = outer.depth, outer.level, outer.project
        else:
            return 1
        if level == "task" and self._entries[place].history:
            self._levels[place] = "task"
        if parents_project != project.pk:
            self._problem(place, "Its parent is in another project.")
        elif depth >= DEEPEST_HIERARCHY:
            self._problem(place, f"It would be deeper than the limit of {DEEPEST_HIERARCHY} levels.")
        elif level == "task" and self._levels[place] == "work":
            self._problem(
                place, "It is at the work level, and its parent is a task, which has only tasks under it."
            )
        else:
            return depth + 1
        self._parents[place] = None
        self._outer_parents.pop(place, None)
        return 1

    def _path(self, places: Sequence[int]) -> str:
        refs = [self._entries[place].ref for place in places]
        if len(refs) > MOST_NAMED_IN_A_CYCLE:
            refs[MOST_NAMED_IN_A_CYCLE - 2 : -1] = [f"({len(refs) - MOST_NAMED_IN_A_CYCLE + 1:,} more)"]
        return " → ".join(refs)

    def _report_cycle(self, places: list[int]) -> None:
        prerequisite = quoted(self._entries[places[1]].ref)
        self._problem(
            places[0], f"It cannot depend on {prerequisite}: that closes a cycle, {self._path(places)}."
        )

    def write(self, after_each: Callable[[Entry, Item], None]) -> None:
        work, entries, network = self._work, self._entries, self._network
        ledger, propagation = work.ledger, self._editor.propagation
        pks, numbers = ledger.reserve(len(entries)), _numbers(work, entries)
        statuses = [first_status(entry) for entry in entries]
        is_open = [status not in FINISHED for status in statuses]
        demands = network.demands(
            self._order,
            [
                entry.fields.get("priority", "medium") if is_open[n] else None
                for n, entry in enumerate(entries)
            ],
            [self._outer_parents[n].pull if n in self._outer_parents else "low" for n in range(len(entries))],
        )
        # The parents that have children still to be written, and how many.
        parents: dict[int, tuple[Item, int]] = {}
        arrivals = []
        for count, place in enumerate(self._top_down, 1):
            entry, inner = entries[place], self._parents[place]
            parent = self._outer_parents.get(place) if inner is None else parents[inner][0]
            if inner is not None and (left := parents.pop(inner)[1] - 1):
                assert parent is not None
                parents[inner] = parent, left
            children, prerequisites = network.children(place), network.prerequisites(place)
            waiters = network.waiters(place)
            blank = Item(
                **ledger.identity(pks[place]),
                project=entry.project.pk,
                number=numbers[place],
                key=f"{entry.project.key}-{numbers[place]}",
                title=entry.fields.get("title", ""),
                order=float(numbers[place]),
                parent=pk_of(parent),
                status=statuses[place],
                demand=demands[place],
                child_count=len(children),
                open_children=sum(is_open[child] for child in children),
                done_children=sum(statuses[child] == "done" for child in children),
                links_in=len(prerequisites),
                links_out=len(waiters),
                open_prerequisites=sum(is_open[each] for each in prerequisites),
                waiters=sum(is_open[each] for each in waiters),
            )
            item = self._store(entry, derive(self._filled(place, blank), parent))
            after_each(entry, item)
            if children:
                parents[place] = item, len(children)
            # Under an existing parent it counts; under a blocked ancestor, its urgency may too.
            if place in self._outer_parents or (self._outer_parents and parent and parent.blocked):
                arrivals.append((item.pk, place in self._outer_parents))
            if count % BATCH == 0:
                self._count()
                ledger.release()
        self._count()
        self._write_links()
        self._write_source_ids()
        for item, (_, is_root) in zip(
            self._editor.graph.items([pk for pk, _ in arrivals]), arrivals, strict=True
        ):
            propagation.note_arrival(item, is_root=is_root)

    def _filled(self, place: int, blank: Item) -> Item:
        work, entry = self._work, self._entries[place]
        try:
            item = edited(work, blank, entry.fields, is_history=entry.history is not None)
        except TodoEngineError as error:
            self._problem(place, f"{error.message} {error.hint}")
            item = blank
        past = entry.history or NO_HISTORY
        updated_at = past.updated_at or past.finished_at or past.created_at or work.now
        finished_at = (past.finished_at or updated_at) if item.status in FINISHED else None
        return evolve(
            item,
            level=self._levels[place],
            source=past.source,
            uuid=past.uuid or item.uuid,
            stage=entry.fields.get("stage") if entry.history else None,
            creator=work.member(past.creator).pk if past.creator else work.identity.actor.pk,
            created_at=past.created_at or updated_at,
            updated_at=updated_at,
            started_at=past.started_at or ((finished_at or updated_at) if has_started(item.status) else None),
            finished_at=finished_at,
        )

    def _store(self, entry: Entry, item: Item) -> Item:
        ledger = self._work.ledger
        comments = [past_comment(self._work, item, each) for each in entry.fields.get("comments", ())]
        if comments:
            item = evolve(item, comment_count=len(comments), last_note=comments[-1].pk)
        ledger.put(None, item)
        ledger.journal_edit(None, item, "created", item=item.pk, project=item.project)
        for comment in comments:
            self._editor.store_comment(item, comment)
        sort = counted_as(item), item.created_at.date(), item.finished_at and item.finished_at.date()
        self._uncounted[sort].append(item)
        self._outcome.items[entry.ref] = item.pk, item.key
        self._outcome.created.append(entry.ref)
        return item

    def _count(self) -> None:
        ledger = self._work.ledger
        for alike in self._uncounted.values():
            for counter in _counts_over_time(alike[0], ledger.now.date()):
                ledger.accumulate(counter, len(alike))
        self._uncounted.clear()

    def _write_source_ids(self) -> None:
        """An id from another tracker goes on finding its item, unless an earlier import has it."""
        ledger, items = self._work.ledger, self._outcome.items
        names = {
            entry.ref.upper(): items[entry.ref][0]
            for entry in reversed(self._entries)
            if entry.history and SOURCE_ID.fullmatch(entry.ref) and entry.ref.upper() != items[entry.ref][1]
        }
        if names:
            taken = ledger.store.values(
                Alias, ("name",), equal("space", SOURCE_ID_SPACE), one_of("name", names)
            )
            for count, name in enumerate(sorted(names.keys() - {name for (name,) in taken}), 1):
                ledger.add(Alias(space=SOURCE_ID_SPACE, name=name, target=names[name]))
                if count % BATCH == 0:
                    ledger.release()

    def _write_links(self) -> None:
        ledger, items = self._work.ledger, self._outcome.items
        for place, entry in enumerate(self._entries):
            for prerequisite in map(self._entries.__getitem__, self._network.prerequisites(place)):
                (source, _), (target, key) = items[prerequisite.ref], items[entry.ref]
                link = LinkRecord(source=source, type="blocks", target=target)
                ledger.add(link)
                ledger.journal_link(link, key, entry.project.pk, prerequisite.project.pk, exists=True)
            if place % BATCH == BATCH - 1:
                ledger.release()


def past_comment(work: Work, item: Item, past: PastComment) -> CommentRecord:
    at = past.at or item.updated_at
    identity: dict[str, Any] = work.ledger.identity() | {"created_at": at, "updated_at": at}
    author = work.member(past.author).pk if past.author else work.identity.actor.pk
    return CommentRecord(**identity, item=item.pk, project=item.project, author=author, body=past.body)


def _counts_over_time(item: Item, today: date) -> Iterator[Record]:
    """An item from another tracker counts from the day that it was created, and as finished from its own."""
    born = min(item.created_at.date(), today)
    if item.finished_at is None or item.finished_at.date() <= born:
        yield from count_changes(None, item, born)
        return
    unfinished = evolve(item, status="todo", finished_at=None)
    yield from count_changes(None, unfinished, born)
    yield from count_changes(unfinished, item, min(item.finished_at.date(), today))


def _numbers(work: Work, entries: Sequence[Entry]) -> list[int]:
    """The number that each had before, where that is free; for the rest, new ones in their order."""
    by_project: dict[int, list[int]] = defaultdict(list)
    for place, entry in enumerate(entries):
        by_project[entry.project.pk].append(place)
    numbers = [0] * len(entries)
    for pk, places in by_project.items():
        project, fresh = work.roster.projects[pk], next_number(work.ledger, work.roster.projects[pk])
        wanted = {
            place: number for place in places if (number := (entries[place].history or NO_HISTORY).number)
        }
        taken = _taken(work, project, [number for number in wanted.values() if number < fresh])
        for place, number in wanted.items():
            if number not in taken:
                numbers[place], fresh = number, max(fresh, number + 1)
                taken.add(number)
        for number, place in enumerate((place for place in places if not numbers[place]), fresh):
            numbers[place] = number
    return numbers


def _taken(work: Work, project: ProjectRecord, numbers: list[int]) -> set[int]:
    if not numbers:
        return set()
    in_use = work.ledger.store.values(
        Item, ("number",), equal("project", project.pk), one_of("number", numbers)
    )
    keys = one_of("name", [f"{project.key}-{number}" for number in numbers])
    former = work.ledger.find(Alias, equal("space", FORMER_ID_SPACE), keys)
    return {number for (number,) in in_use} | {int(alias.name.rpartition("-")[2]) for alias in former}
