"""What is waiting for one member."""

from attrs import frozen

from todo_engine.domain.item_views import WorkItem
from todo_engine.domain.items import LIVE, UNFINISHED, Item
from todo_engine.domain.query import EachOf, Matches, equal
from todo_engine.domain.readiness import WORKING_ORDER
from todo_engine.domain.values import DEFAULT_PAGE, EXACT_TOTAL, LARGEST_PAGE
from todo_engine.domain.words import DELETED, Term, mention_tag, project_tag, query_terms
from todo_engine.runtime.work import Work
from todo_engine.workflow.searching import Hit, hits
from todo_engine.workflow.showing import whole_items


@frozen(kw_only=True)
class Inbox:
    # The first unfinished items of the member and its teams: those under way, then in working order.
    assigned: tuple[WorkItem, ...]
    assigned_count: int
    # The latest 25 descriptions, comments and documents that have @name, of the member or one of its teams.
    mentions: tuple[Hit, ...]


def inbox(work: Work, limit: int) -> Inbox:
    own = [*work.own_members, *work.own_teams]
    where = [
        EachOf(tuple(equal("assignee", pk) for pk in dict.fromkeys(own))),
        LIVE,
        UNFINISHED,
        *work.visible(),
    ]
    items = work.ledger.find(
        Item, *where, order=("status", "blocked", *WORKING_ORDER), limit=min(limit, LARGEST_PAGE)
    )
    names = [name for member in work.roster.members(own).values() for name in (member.name, *member.aliases)]
    groups = [tuple(Term(mention_tag(name)) for name in names)]
    if work.identity.projects is not None:
        groups.append(tuple(Term(project_tag(pk)) for pk in (*work.identity.projects, None)))
    found = work.ledger.store.search(Matches(tuple(groups), (((DELETED,),),)), DEFAULT_PAGE)
    return Inbox(
        assigned=tuple(whole_items(work, items)),
        assigned_count=work.ledger.store.count(Item, *where, most=EXACT_TOTAL),
        mentions=tuple(hits(work, found, query_terms(work.member("me").name))),
    )
