"""Operations on work items of every level."""

from collections.abc import Sequence
from typing import Annotated, Any, Unpack

from todo_engine.domain.errors import InvalidError
from todo_engine.domain.item_views import CreatedItem, Deletion, ItemDetail, ItemRow, Updated, WorkItem
from todo_engine.domain.values import LARGEST_PAGE, Name, Title
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page
from todo_engine.workflow import placement
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.inputs import Conditional, ItemEdit, ItemFilter, ItemId, NewItem, SharedEdit
from todo_engine.workflow.listing import list_items
from todo_engine.workflow.showing import item_detail, whole_item


class WorkItems(Group):
    """Epics, stories, tasks and bugs, in a hierarchy."""

    NAME = "work_item"

    @writes()
    def create(self, *, title: Title, **fields: Unpack[NewItem]) -> CreatedItem:
        """Create an epic, story, task or bug. Epics and stories group tasks, and finish with them."""
        return Editor(self._work).create({"title": title, **fields})

    @reads()
    def get(self, *, id: ItemId, **_: Unpack[ReadCall]) -> ItemDetail:
        """Get any item in full, with its blockers, children, links and latest comments."""
        return item_detail(self._work, self._work.item(id))

    @writes()
    def update(self, *, id: ItemId, **fields: Unpack[ItemEdit]) -> WorkItem:
        """Change only the named fields of any item. An empty string clears one."""
        editor = Editor(self._work)
        return whole_item(self._work, editor.update(self._work.item(id), fields), editor.graph)

    @writes()
    def update_many(
        self, *, ids: Annotated[Sequence[Name], "Up to 1,000 ids."], **fields: Unpack[SharedEdit]
    ) -> Updated:
        """Make the same change to many items: to all of them, or to none."""
        work, editor = self._work, Editor(self._work)
        pks = [*dict.fromkeys(each.pk for each in editor.graph.with_ancestors_read(work.items(ids)))]
        if fields.keys() & {"status", "stage", "priority"}:
            editor.graph.read_around(pks)
        for pk in editor.graph.in_working_order(pks) if "status" in fields else pks:
            editor.update(editor.graph.item(pk), fields)
        assert work.ledger.stamp is not None
        rows = work.show.all(ItemRow, editor.graph.items(pks[:LARGEST_PAGE]))
        return Updated(items=tuple(rows), total=len(pks), correlation_id=work.ledger.stamp.correlation_id)

    @reads()
    def list(self, **filters: Unpack[ItemFilter]) -> Page[ItemRow]:
        """List items of every level in the scope, unfinished first."""
        return list_items(self._work, filters)

    @writes()
    def move(
        self,
        *,
        id: ItemId,
        parent: Annotated[Name | None, "The new parent's id, or 'none' for the top level."] = None,
        project: Annotated[Name | None, "The key of another project."] = None,
        before: Annotated[Name | None, "Become the sibling just before this id."] = None,
        after: Annotated[Name | None, "Become the sibling just after this id."] = None,
        **call: Unpack[Conditional],
    ) -> WorkItem:
        """Move an item, with all below it, to another parent, position or project.

        In another project each item gets a new id; the old ids go on working.
        """
        work, editor = self._work, Editor(self._work)
        item = work.item(id)
        editor.guards.check_version(item, call.get("expected_version"))
        if (before and after) or not (parent or project or before or after):
            raise InvalidError(
                "The move needs one destination.", "Give parent, project, or one of before and after."
            )
        anchor = work.item(name) if (name := before or after) else None
        new_parent = editor.parent_named(parent) if parent or not anchor else editor.graph.parent(anchor)
        projects = {each.project for each in (anchor, new_parent) if each} | (
            {work.project(project).pk} if project else set()
        )
        if len(projects) > 1 or (anchor and anchor.parent != (new_parent and new_parent.pk)):
            raise InvalidError(
                "The destinations contradict each other.",
                "Give just one of parent, project, before and after.",
            )
        changes: dict[str, Any] = {}
        if (destination := projects.pop() if projects else item.project) != item.project:
            item = placement.move_to_project(editor, item, work.roster.projects[destination], new_parent)
        elif parent or anchor:
            changes["parent"] = new_parent and new_parent.key
        if anchor:
            changes["order"] = placement.order_beside(editor, item, anchor, before=bool(before))
        return whole_item(work, editor.update(editor.graph.item(item.pk), changes), editor.graph)

    @writes()
    def delete(self, *, id: ItemId, **call: Unpack[Conditional]) -> Deletion:
        """Delete an item and all below it. work_item_restore brings them back."""
        return placement.delete(Editor(self._work), self._work.item(id), call.get("expected_version"))

    @writes()
    def restore(self, *, id: ItemId, **_: Unpack[WriteCall]) -> WorkItem:
        """Bring back a deleted item, with what was deleted along with it."""
        editor = Editor(self._work)
        return whole_item(
            self._work, placement.restore(editor, self._work.item(id, or_deleted=True)), editor.graph
        )
