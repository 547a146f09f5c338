"""Operations on comments."""

from typing import Annotated, Unpack

from todo_engine.domain.item_views import Comment
from todo_engine.domain.items import CommentRecord
from todo_engine.domain.query import equal
from todo_engine.domain.values import Body
from todo_engine.runtime.definition import Group, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall, read_page
from todo_engine.workflow.editing import Editor
from todo_engine.workflow.inputs import ItemId


class Comments(Group):
    """Notes on items."""

    NAME = "comment"

    @writes()
    def add(self, *, id: ItemId, body: Annotated[Body, "Markdown."], **_: Unpack[WriteCall]) -> Comment:
        """Comment on an item. Leave findings and hand-over notes here."""
        return self._work.show.one(Comment, Editor(self._work).comment(self._work.item(id), body))

    @reads()
    def list(self, *, id: ItemId, newest_first: bool = False, **call: Unpack[PageCall]) -> Page[Comment]:
        """List an item's comments, oldest first."""
        work, item = self._work, self._work.item(id)
        return read_page(
            work.ledger,
            CommentRecord,
            [equal("item", item.pk), equal("withdrawn", False)],
            ("-pk",) if newest_first else ("pk",),
            call,
            lambda comments: work.show.all(Comment, comments),
            total=item.comment_count,
        )
