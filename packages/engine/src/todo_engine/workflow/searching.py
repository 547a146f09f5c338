"""Search across items, comments, documents, milestones and releases."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Literal

from attrs import frozen

from todo_engine.domain.errors import InvalidError, NotFoundError
from todo_engine.domain.items import CommentRecord, Item, split_item_id, subtree
from todo_engine.domain.planning import PLAIN_KINDS
from todo_engine.domain.query import Among, Compare, Groups, Matches
from todo_engine.domain.records import Entity, Record, as_uuid
from todo_engine.domain.snippets import snippet
from todo_engine.domain.values import EXACT_TOTAL
from todo_engine.domain.words import DELETED, Term, in_title, kind_tag, project_tag, query_terms, title_tag
from todo_engine.runtime.paging import Page, PageCall, page_size
from todo_engine.runtime.work import Work

Kind = Literal["work_item", "comment", "document", "milestone", "release"]
KINDS: dict[str, type[Entity]] = {Item.KIND: Item, CommentRecord.KIND: CommentRecord, **PLAIN_KINDS}
# A hit's place: its rank from 0, its pk and its kind.
Place = tuple[int, int, str]


@frozen(slots=False, kw_only=True)
class Hit:
    SPARSE: ClassVar[tuple[str, ...]] = ("status", "snippet")

    kind: Kind
    # For a comment, the id, title and status are its item's.
    id: str
    title: str
    status: str | None = None
    snippet: str = ""


@frozen(slots=False, kw_only=True)
class _ItemKey(Record):
    KIND = Item.KIND

    pk: int


@frozen(slots=False, kw_only=True)
class _CommentKey(_ItemKey):
    KIND = CommentRecord.KIND


def item_by_id(work: Work, query: str) -> Item | None:
    if split_item_id(query) or as_uuid(query):
        with suppress(NotFoundError):
            return work.item(query)
    return None


def search(work: Work, query: str, kinds: Sequence[str], call: PageCall) -> Page[Hit]:
    """By rank (the id, the whole title, its words, their starts, anywhere), and then newest first."""
    size, offset, terms = page_size(call), call.get("offset") or 0, query_terms(query)
    named = item_by_id(work, query) if not kinds or Item.KIND in kinds else None
    index = _Index(work, kinds)
    anywhere = tuple((term,) for term in terms)
    counted = [pk for pk in index.some(anywhere) if not named or pk != named.pk] if terms else []
    ranks: list[Groups] = [
        ((Term(title_tag(query)),),),
        tuple((in_title(Term(term.word)),) for term in terms),
        tuple((in_title(term),) for term in terms),
        anywhere,
    ]
    after_rank, after_pk = _position(call.get("cursor"))
    places: list[Place] = [(0, named.pk, Item.KIND)] if named and after_rank < 0 else []
    wanted = offset + size + 1
    for rank, groups in enumerate(ranks if counted else (), 1):
        if rank >= after_rank and len(places) < wanted:
            before = after_pk if rank == after_rank else None
            # The ranks above are taken out. After the first, each holds all of the one before.
            above = (ranks[0], *ranks[1 : rank - 1][-1:]) if rank > 1 else ()
            found = index.newest(groups, above, wanted + 1, before)
            places += [(rank, pk, kind) for pk, kind in found if not named or pk != named.pk]
    page, total = places[offset : offset + size], len(counted) + bool(named)
    return Page(
        items=tuple(hits(work, [place[1:] for place in page], terms)),
        total=total,
        total_is_lower_bound=total > EXACT_TOTAL,
        next_cursor=f"{page[-1][0]}.{page[-1][1]}" if len(places) > offset + size else None,
    )


class _Index:
    """The full-text index, held to the scope and to what the caller may see."""

    def __init__(self, work: Work, kinds: Sequence[str]) -> None:
        self._work = work
        focus = work.focus
        projects = [focus.project.pk] if focus.project else work.identity.projects
        limits = (
            [kind_tag(kind) for kind in kinds],
            [] if projects is None else map(project_tag, (*projects, None)),
        )
        self._limits: Groups = tuple(filter(None, (tuple(map(Term, tags)) for tags in limits)))

    def some(self, groups: Groups) -> list[int]:
        """Enough matches to count them."""
        if self._work.focus.item:
            return [pk for pk, _ in self.newest(groups, (), EXACT_TOTAL + 1)]
        return self._work.ledger.store.some_matches(
            Matches(groups + self._limits, (((DELETED,),),)), EXACT_TOTAL + 1
        )

    def newest(
        self, groups: Groups, without: tuple[Groups, ...], limit: int, before: int | None = None
    ) -> list[tuple[int, str]]:
        work, matches = self._work, Matches(groups + self._limits, (*without, ((DELETED,),)))
        if work.focus.item is None:
            return work.ledger.store.search(matches, limit, before)
        below, earlier = subtree(work.focus.item), [] if before is None else [Compare("pk", "<", before)]
        matches, found = matches._replace(by_row=True), []
        for kind, place in ((_ItemKey, below), (_CommentKey, Among("item", Item, "pk", (below,)))):
            # Unordered, or the store would read the enterprise from its newest row down.
            found += [(each.pk, kind.KIND) for each in work.ledger.find(kind, place, matches, *earlier)]
        return sorted(found, reverse=True)[:limit]


def _position(cursor: str | int | None) -> tuple[int, int]:
    if cursor is None:
        return -1, 0
    rank, _, pk = str(cursor).partition(".")
    if not (str(cursor).isascii() and rank.isdigit() and pk.isdigit() and len(str(cursor)) < 13):
        raise InvalidError(
            "The cursor does not belong to this list.", "Pass next_cursor unchanged, or leave it out."
        )
    return int(rank), int(pk)


def hits(work: Work, places: list[tuple[int, str]], terms: Sequence[Term]) -> Iterator[Hit]:
    by_kind = defaultdict(list)
    for pk, kind in places:
        by_kind[kind].append(pk)
    found = {each.pk: each for kind, pks in by_kind.items() for each in work.ledger.many(KINDS[kind], pks)}
    commented = {each.item for each in found.values() if isinstance(each, CommentRecord)}
    items = {each.pk: each for each in work.show.briefs(commented)}
    for pk, _ in places:
        entity = found[pk]
        about: Any = items[entity.item] if isinstance(entity, CommentRecord) else entity
        text = entity.searchable()
        yield Hit(
            kind=text.kind,  # type: ignore[arg-type]
            id=getattr(about, "key", None) or entity.uuid,
            title=getattr(about, "title", None) or entity.label,
            status=getattr(about, "status", None),
            snippet=snippet(text.body, terms),
        )
