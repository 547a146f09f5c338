"""Operations on tasks: the view of the task level, and the loop of claiming and completing."""

from collections.abc import Sequence
from typing import Annotated, Any, Unpack

from todo_engine.domain.errors import ConflictError, InvalidError
from todo_engine.domain.item_views import (
    Completion,
    CreatedItem,
    Deletion,
    ItemDetail,
    ItemRow,
    NextTask,
    WorkItem,
)
from todo_engine.domain.items import Item
from todo_engine.domain.values import DEFAULT_PAGE, Body, ItemType, Line, Name, Title
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page
from todo_engine.workflow import placement
from todo_engine.workflow.briefing import DEFAULT_BUDGET
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.inputs import (
    ClaimNext,
    Conditional,
    Criteria,
    ItemId,
    NewTask,
    TaskEdit,
    TaskFilter,
)
from todo_engine.workflow.listing import list_items
from todo_engine.workflow.picking import next_task
from todo_engine.workflow.showing import item_detail, whole_item

Note = Annotated[Body | None, "Saved as a comment, for whoever comes next."]
TakeOver = Annotated[bool, "Break someone else's live claim."]


class Tasks(Group):
    """The items that agents and people claim and complete."""

    NAME = "task"

    def _task(self, name: str, instead: str) -> Item:
        item = self._work.item(name)
        if item.level != "task":
            raise InvalidError(f"{item.key} is not a task: it is a work-level {item.type}.", instead)
        return item

    @writes()
    def create(self, *, title: Title, **fields: Unpack[NewTask]) -> CreatedItem:
        """Create a task or bug. For an epic or story that groups tasks, use work_item_create."""
        return Editor(self._work).create({"title": title, "level": "task", **fields})

    @reads()
    def get(self, *, id: ItemId, **_: Unpack[ReadCall]) -> ItemDetail:
        """Get a task in full, with its blockers, children, links and latest comments."""
        return item_detail(self._work, self._task(id, "Use work_item_get."))

    @writes()
    def update(self, *, id: ItemId, **fields: Unpack[TaskEdit]) -> WorkItem:
        """Change only the named fields of a task. An empty string clears one; in_progress claims it."""
        editor = Editor(self._work)
        return whole_item(
            self._work, editor.update(self._task(id, "Use work_item_update."), fields), editor.graph
        )

    @reads()
    def list(self, **filters: Unpack[TaskFilter]) -> Page[ItemRow]:
        """List the tasks in the scope, unfinished first."""
        return list_items(self._work, {**filters, "level": "task"})

    @writes()
    def delete(self, *, id: ItemId, **call: Unpack[Conditional]) -> Deletion:
        """Delete a task and its subtasks. work_item_restore brings them back."""
        task = self._task(id, "Use work_item_delete.")
        return placement.delete(Editor(self._work), task, call.get("expected_version"))

    @writes(only_if="claim")
    def next(
        self,
        *,
        claim: Annotated[bool, "Also claim it, so that nobody else gets it."] = False,
        labels: Annotated[Name | Sequence[Name] | None, "Only tasks with any of these."] = None,
        type: ItemType | Sequence[ItemType] | None = None,
        sprint: Annotated[Name | None, "Only tasks in this sprint, or in 'current'."] = None,
        budget: Annotated[
            int, "The characters that the briefing's texts share. By default 10,000."
        ] = DEFAULT_BUDGET,
        **_: Unpack[WriteCall],
    ) -> NextTask:
        """Get the most urgent task that is ready for you, with a briefing; or the reason that none is.

        Your own lapsed work comes first. Then tasks come by priority, which a prerequisite inherits from
        what waits on it; by due date; by how many items wait on them; and by order. A claim is a lease,
        which your calls renew.
        """
        filters = {"labels": labels, "type": type, "sprint": sprint and (sprint,)}
        return next_task(
            Editor(self._work),
            {name: value for name, value in filters.items() if value},
            claim=claim,
            budget=budget,
        )

    @writes()
    def claim(
        self,
        *,
        id: ItemId,
        take_over: TakeOver = False,
        force: Annotated[bool, "Start it although it is blocked."] = False,
        **call: Unpack[Conditional],
    ) -> WorkItem:
        """Claim a particular task and start it. Refused while anyone, you included, holds it."""
        editor, task = Editor(self._work), self._task(id, "Claim one of the tasks under it.")
        if not task.open or task.status == "in_review":
            raise ConflictError(
                f"{task.key} is already {task.status}.",
                "To work on it again, set its status with task_update.",
            )
        task = editor.update(task, {"status": "in_progress", "take_over": take_over, "force": force, **call})
        return whole_item(self._work, task, editor.graph)

    @writes()
    def release(
        self, *, id: ItemId, note: Note = None, take_over: TakeOver = False, **call: Unpack[Conditional]
    ) -> WorkItem:
        """Give a claimed task back, so that it is offered again."""
        editor, task = Editor(self._work), self._task(id, "Use work_item_update.")
        if task.status != "in_progress":
            raise ConflictError(
                f"{task.key} is {task.status}, so there is no claim to release.", "Leave it as it is."
            )
        task = editor.update(task, {"status": "todo", "take_over": take_over, **call})
        if note:
            editor.comment(task, note)
        return whole_item(self._work, task, editor.graph)

    @writes()
    def complete(
        self,
        *,
        id: ItemId,
        note: Note = None,
        criteria_met: Criteria = (),
        commit: Line | None = None,
        pull_request: Line | None = None,
        in_review: Annotated[bool, "Stop at in_review, for someone to check."] = False,
        force: Annotated[bool, "Finish it although it is blocked or has open children or criteria."] = False,
        take_over: TakeOver = False,
        claim_next: ClaimNext = False,
        **call: Unpack[Conditional],
    ) -> Completion:
        """Mark a task done, and learn what that unblocked."""
        work, editor = self._work, Editor(self._work)
        task = self._task(id, "It finishes with its last task; or set its status with work_item_update.")
        if not task.open:
            raise ConflictError(f"{task.key} is already {task.status}.", "To add a note, use comment_add.")
        references = (("commit", commit), ("pull_request", pull_request))
        changes: dict[str, Any] = {
            "status": "in_review" if in_review else "done",
            "check_criteria": criteria_met,
            "add_references": [{"kind": kind, "value": value} for kind, value in references if value],
        }
        task = editor.update(task, {**changes, "force": force, "take_over": take_over, **call})
        if note:
            editor.comment(task, note)
        freed = editor.graph.items(editor.propagation.unblocked)
        freed = [
            each for each in freed if each.open and not each.blocked and work.identity.sees(each.project)
        ]
        return Completion(
            task=whole_item(work, task, editor.graph),
            unblocked=tuple(work.show.all(ItemRow, freed[:DEFAULT_PAGE])),
            unblocked_count=len(freed),
            next=next_task(editor, {}, claim=True) if claim_next else None,
        )
