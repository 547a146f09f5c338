"""Operations on the session's scope."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from todo_engine.domain.claims import has_lapsed
from todo_engine.domain.item_views import ItemRow
from todo_engine.domain.items import LIVE, Item
from todo_engine.domain.query import equal
from todo_engine.domain.sessions import Scope
from todo_engine.domain.values import LARGEST_PAGE, Line, Name, several
from todo_engine.runtime.definition import Group, ReadCall, reads
from todo_engine.runtime.paging import Page, PageCall
from todo_engine.runtime.work import Focus
from todo_engine.workflow.searching import Hit, Kind, search


class Scopes(Group):
    """Where the session looks: an enterprise, a project, or an item and all below it."""

    NAME = "scope"

    @reads()
    def get(self, **_: Unpack[ReadCall]) -> Scope:
        """Show the current scope, who you are, and the tasks that this session has claimed."""
        return self._describe(self._work.focus)

    @reads()
    def set(
        self,
        *,
        scope_slug: Annotated[Name, "acme, acme/WEB, WEB, or an item such as WEB-42."],
        **_: Unpack[ReadCall],
    ) -> Scope:
        """Focus the session on an enterprise, project or item. Lists, task_next and new items follow it."""
        focus = self._work.moved_to = self._work.focus_named(scope_slug)
        return self._describe(focus)

    @reads()
    def search(
        self,
        *,
        query: Annotated[Line, "An id, or words; each may be just the start of one."],
        kind: Kind | Sequence[Kind] | None = None,
        **call: Unpack[PageCall],
    ) -> Page[Hit]:
        """Search the scope's items, comments, documents, milestones and releases, best match first."""
        return search(self._work, query, several(kind) if kind else (), call)

    def _describe(self, focus: Focus) -> Scope:
        work, enterprise = self._work, self._work.ledger.enterprise.slug
        own = equal("claim_session", work.session.uuid)
        claims = work.ledger.find(Item, own, LIVE, *work.visible(), order=("claimed_at",), limit=LARGEST_PAGE)
        narrowest = focus.item or focus.project
        return Scope(
            slug=f"{enterprise}/{narrowest.key}" if narrowest else enterprise,
            enterprise=enterprise,
            project=focus.project.key if focus.project else None,
            project_id=focus.project.uuid if focus.project else None,
            work_item=focus.item.key if focus.item else None,
            actor=work.identity.actor.name,
            acting_for=work.identity.acting_for.name if work.identity.acting_for else None,
            role=work.identity.role,
            session=work.session.uuid,
            claims=tuple(work.show.all(ItemRow, [each for each in claims if not has_lapsed(each, work.now)])),
            lapsed_claims=tuple(
                work.show.all(ItemRow, [each for each in claims if has_lapsed(each, work.now)])
            ),
        )
