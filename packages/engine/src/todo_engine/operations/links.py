"""Operations on the links between items."""

from typing import Annotated, Unpack

from todo_engine.domain.errors import NotFoundError
from todo_engine.domain.item_views import Link
from todo_engine.domain.items import LinkRecord
from todo_engine.domain.values import LinkType, Name
from todo_engine.runtime.definition import Group, WriteCall, writes
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.inputs import ItemId

Target = Annotated[Name, "The other item's id."]
Kind = Annotated[LinkType, "Reads as: id blocks target. By default blocks."]


class Links(Group):
    """Dependencies and other links between items."""

    NAME = "link"

    @writes()
    def add(self, *, id: ItemId, target: Target, type: Kind = "blocks", **_: Unpack[WriteCall]) -> Link:
        """Link two items. With blocks, target waits until id is finished."""
        source, other = self._work.item(id), self._work.item(target)
        Editor(self._work).try_link(LinkRecord(source=source.pk, type=type, target=other.pk), exists=True)
        return Link(id=source.key, type=type, target=other.key)

    @writes()
    def remove(self, *, id: ItemId, target: Target, type: Kind = "blocks", **_: Unpack[WriteCall]) -> Link:
        """Remove a link between two items."""
        # A link to a deleted item can stand in the way of restoring it.
        source, other = self._work.item(id, or_deleted=True), self._work.item(target, or_deleted=True)
        editor = Editor(self._work)
        link = editor.stored_link(LinkRecord(source=source.pk, type=type, target=other.pk))
        if link is None:
            raise NotFoundError(
                f"There is no link '{source.key} {type} {other.key}'.", "work_item_get shows an item's links."
            )
        editor.set_link(link, exists=False)
        return Link(id=source.key, type=type, target=other.key)
