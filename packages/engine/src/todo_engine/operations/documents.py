"""Operations on documents."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from todo_engine.domain.item_views import Deletion
from todo_engine.domain.planning import Document, DocumentKind, DocumentRecord, DocumentRow
from todo_engine.domain.values import Markdown, Name, Title
from todo_engine.runtime.definition import Group, ReadCall, WriteCall, reads, writes
from todo_engine.runtime.paging import Page, PageCall
from todo_engine.workflow.inputs import InProject
from todo_engine.workflow.plain import Plain, Revised

DocumentId = Annotated[Title, "A document's title or id."]
DOCUMENTS = Plain(DocumentRecord, DocumentRow, Document)


class DocumentEdit(WriteCall, total=False):
    kind: DocumentKind
    body: Markdown


class DocumentUpdate(DocumentEdit, Revised, total=False):
    title: Title


class Documents(Group):
    """Requirements, standards, decisions and notes, which items can cite."""

    NAME = "document"

    @writes()
    def create(
        self,
        *,
        title: Title,
        project: Annotated[Name | None, "A project key, or 'none' for the enterprise."] = None,
        **fields: Unpack[DocumentEdit],
    ) -> Document:
        """Write a document for the project in scope, or for the whole enterprise."""
        return DOCUMENTS.create(self._work, {"title": title, "project": project, **fields})

    @reads()
    def get(self, *, id: DocumentId, **_: Unpack[ReadCall]) -> Document:
        """Get a document with its text."""
        return DOCUMENTS.get(self._work, id)

    @writes()
    def update(self, *, id: DocumentId, **fields: Unpack[DocumentUpdate]) -> Document:
        """Change only the named fields of a document."""
        return DOCUMENTS.update(self._work, id, fields)

    @reads()
    def list(
        self,
        *,
        kind: DocumentKind | Sequence[DocumentKind] | None = None,
        project: InProject = None,
        **call: Unpack[PageCall],
    ) -> Page[DocumentRow]:
        """List the documents in the scope, and the enterprise's, without their text."""
        return DOCUMENTS.list(self._work, project, call, kind=kind)

    @writes()
    def delete(self, *, id: DocumentId, **call: Unpack[Revised]) -> Deletion:
        """Delete a document. The items that cite it stay."""
        return DOCUMENTS.delete(self._work, id, call.get("expected_revision"))
