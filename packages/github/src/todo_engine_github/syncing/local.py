"""The project's side: its items as synced values, its comments, and what its journal says has changed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from todo_engine import Comment, NotFoundError, Page, SourceComment, Todo, WorkItem
from todo_engine_github.syncing.merge import digest, shows, without
from todo_engine_github.syncing.state import Pair, State
from todo_engine_github.syncing.tracker import Issue, Step, Values

PAGE = 100
# A comment that starts with this is never sent. The sync's own do.
PRIVATE = "[local]"


def every[T](read: Callable[..., Page[T]], **filters: Any) -> Iterator[T]:
    page = read(limit=PAGE, **filters)
    yield from page.items
    while page.next_cursor:
        page = read(limit=PAGE, cursor=page.next_cursor, **filters)
        yield from page.items


class Local:
    """It keeps what it has read, and so is of use for only one transaction."""

    def __init__(self, todo: Todo, project: str, space: str, tracker: str, marks: Sequence[str]) -> None:
        self.todo, self.project, self.tracker, self.marks = todo, project, tracker, marks
        self.state = State(todo, project, space)
        # Labels with this prefix speak to or for the sync, and stay here.
        self.prefix = f"{tracker.lower()}:"
        self._items: dict[str, WorkItem | None] = {}

    def _keep(self, item: WorkItem) -> WorkItem:
        self._items[item.id] = self._items[item.uuid] = item
        return item

    def find(self, **filters: Any) -> Iterator[WorkItem]:
        found = every(self.todo.work_item.list, project=self.project, full=True, sort="created", **filters)
        return (self._keep(cast(WorkItem, each)) for each in found)

    def item(self, name: str) -> WorkItem | None:
        """None if it is deleted, or in another project."""
        if name not in self._items:
            try:
                self._items[name] = next(self.find(id=[name]), None)
            except NotFoundError:
                self._items[name] = None
        return self._items[name]

    def item_of(self, key: str) -> WorkItem | None:
        pair = self.state.pair(key)
        return self.item(pair.item) if pair else None

    def _key(self, name: str | None) -> str | None:
        item = self.item(name) if name else None
        pair = self.state.pair_of(item.uuid) if item else None
        return pair.key if pair else None

    def shared_labels(self, labels: Sequence[str]) -> list[str]:
        return sorted(each for each in labels if not each.casefold().startswith(self.prefix))

    def is_marked(self, labels: Sequence[str]) -> bool:
        return len(without(labels, self.marks)) < len(labels)

    def is_imported(self, item: WorkItem) -> bool:
        return (item.source or "").startswith(self.prefix)

    def keep_from_imports(self, issues: Sequence[Issue]) -> None:
        """An import passes over the records with these URLs, of which it would make second copies."""
        if urls := dict.fromkeys((each.url.casefold() for each in issues), True):
            self.todo.transfer.remember(
                space=f"synced:{self.tracker.lower()}", values=urls, project=self.project
            )

    def values(self, item: WorkItem) -> Values:
        """Links to items that have no issue are left out."""
        return {
            "title": item.title,
            "description": item.description,
            "type": item.type,
            "assignee": item.assignee,
            "milestone": item.milestone,
            "parent": self._key(item.parent),
            "state": item.status if item.status in ("done", "cancelled") else "open",
            "labels": self.shared_labels(item.labels),
            "depends_on": sorted(filter(None, map(self._key, item.depends_on))),
        }

    def names(self, person: str) -> list[str]:
        """A member's name, and then its aliases."""
        try:
            member = self.todo.member.get(id=person)
        except NotFoundError:
            return [person]
        return [member.name, *member.aliases]

    def has(self, values: Values, step: Step) -> bool:
        """`shows`, where a person may go by another name."""
        if step.field == "assignee" and step.value and values["assignee"]:
            return self.names(step.value)[0] == self.names(values["assignee"])[0]
        return shows(values, step)

    def amend(self, item: WorkItem, comments: Sequence[SourceComment] = (), **fields: Any) -> WorkItem:
        return self._keep(self.todo.transfer.amend(id=item.uuid, fields=fields, comments=comments))

    def remark(self, item: WorkItem, text: str) -> None:
        self.amend(item, [SourceComment(f"{PRIVATE} {text}")])

    def comments(self, item: WorkItem) -> list[Comment]:
        return list(every(self.todo.comment.list, id=item.uuid))

    def unsent(self, item: WorkItem, settled: Sequence[str]) -> list[Comment]:
        left, found = Counter(settled), []
        for comment in self.comments(item):
            left[each := digest(comment.body)] -= 1
            if left[each] < 0 and not comment.body.lstrip().lower().startswith(PRIVATE):
                found.append(comment)
        return found

    def written_before_marking(self, item: WorkItem) -> list[str]:
        """The digests of the comments whose authors could not know that the item would be published."""
        before: list[str] = []
        written: list[str] = []
        for change in every(self.todo.change.list, id=item.uuid, full=True):
            if change.entity == "comment" and "body" in change.new:
                written.append(digest(change.new["body"]))
            elif self.is_marked(change.new.get("labels", ())) and not self.is_marked(
                change.old.get("labels", ())
            ):
                before = written[:]
        # Those that came in with the item, as from a restored export, may have no entry in the journal.
        unjournalled = Counter(digest(each.body) for each in self.comments(item)) - Counter(written)
        return [*before, *unjournalled.elements()]

    def note_neighbours(self, pair: Pair) -> None:
        """Links to a newly paired item can now be pushed."""
        if item := self.item(pair.item):
            waiting = (*self.find(parent=item.id), *self.find(depends_on=item.id))
            self.state.head.dirty |= {each.id for each in (item, *waiting)}

    def journal_end(self) -> int:
        return self.todo.change.list(limit=1, newest_first=True, scope=self.project).cursor

    def read_journal(self) -> set[str]:
        """The ids of the items that have changed since the head last looked. They are noted in it."""
        head, changed = self.state.head, set[str]()
        if head.journal is None:
            head.journal, changed = self.journal_end(), {each.id for each in self.find(labels=self.marks)}
        while True:
            page = self.todo.change.list(since=head.journal, limit=PAGE, scope=self.project)
            changed |= {each.id for each in page.items if each.entity in ("work_item", "comment", "link")}
            head.journal = page.cursor
            if not page.next_cursor:
                head.dirty |= changed
                return changed
