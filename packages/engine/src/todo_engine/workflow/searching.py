"""Search across items, comments, documents, milestones and releases."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple

from attrs import frozen

from todo_engine.domain.errors import InvalidError, NotFoundError
from todo_engine.domain.items import CommentRecord, Item, ItemText, searched_body, split_item_id, subtree
from todo_engine.domain.planning import DocumentRecord, MilestoneRecord, ReleaseRecord
from todo_engine.domain.query import Among, Compare, Groups, Matches, one_of
from todo_engine.domain.records import Record, as_uuid
from todo_engine.domain.snippets import snippet
from todo_engine.domain.values import EXACT_TOTAL
from todo_engine.domain.words import DELETED, Term, in_title, kind_tag, project_tag, query_terms, title_tag
from todo_engine.runtime.paging import Page, PageCall, page_size
from todo_engine.runtime.work import Work

Kind = Literal["work_item", "comment", "document", "milestone", "release"]
# What a match may be, the likeliest first.
FOUND_AS: tuple[Any, ...] = (ItemText, CommentRecord, DocumentRecord, MilestoneRecord, ReleaseRecord)
# A hit's place: its rank from 0, and its pk.
Place = tuple[int, int]


class _Ranks(NamedTuple):
    """What a match of each rank has, from 1."""

    whole_title: Groups
    title_words: Groups
    title_starts: Groups
    anywhere: Groups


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


def terms_of(query: str, named: Item | None) -> tuple[Term, ...]:
    """An item's id is whole, so WEB-42 does not find what mentions WEB-421."""
    return tuple(Term(term.word) if named else term for term in query_terms(query))


def search(work: Work, query: str, kinds: Sequence[str], call: PageCall) -> Page[Hit]:
    """By rank (the id, the whole title, its words, their starts, anywhere), and then newest first."""
    size, offset, item = page_size(call), call.get("offset") or 0, item_by_id(work, query)
    terms, named = terms_of(query, item), item if not kinds or Item.KIND in kinds else None
    index, after, wanted = _Index(work, kinds), _position(call.get("cursor")), offset + size + 1
    ranks = _Ranks(
        whole_title=((Term(title_tag(query)),),),
        title_words=tuple((in_title(Term(term.word)),) for term in terms),
        title_starts=tuple((in_title(term),) for term in terms),
        anywhere=tuple((term,) for term in terms),
    )
    counted = index.some(ranks.anywhere) if terms else []
    found = (
        _ranked_outright(index, ranks, counted, after)
        if len(counted) <= EXACT_TOTAL
        else _ranked_by_index(index, ranks, after, wanted + 1)
    )
    places: list[Place] = [(0, named.pk)] if named and after[0] < 0 else []
    places += [place for place in found if not named or place[1] != named.pk]
    page, total = places[offset : offset + size], len(counted) + bool(named and named.pk not in counted)
    return Page(
        items=tuple(hits(work, [pk for _, pk in page], terms)),
        total=total,
        total_is_lower_bound=len(counted) > EXACT_TOTAL,
        next_cursor=f"{page[-1][0]}.{page[-1][1]}" if len(places) > offset + size else None,
    )


def _ranked_outright(index: _Index, ranks: _Ranks, matches: list[int], after: Place) -> list[Place]:
    """Every match is known, so the index is only asked which of them are in a title."""
    rank_of = dict.fromkeys(matches, len(ranks))
    in_any_title = tuple((*group, *ranks.whole_title[0]) for group in ranks.title_starts)
    few = partial(index.some, is_rare=True)
    if matches and (titled := few(in_any_title)):
        for rank, some in ((3, titled), (2, few(ranks.title_words)), (1, few(ranks.whole_title))):
            rank_of.update(dict.fromkeys(rank_of.keys() & some, rank))
    ordered = sorted((rank, -pk) for pk, rank in rank_of.items())
    return [(rank, -back) for rank, back in ordered if (rank, back) > (after[0], -after[1])]


def _ranked_by_index(index: _Index, ranks: _Ranks, after: Place, wanted: int) -> list[Place]:
    places: list[Place] = []
    for rank, groups in enumerate(ranks, 1):
        if rank >= after[0] and len(places) < wanted:
            # The ranks above are taken out. After the first, each holds all of the one before.
            above = (ranks[0], *ranks[1 : rank - 1][-1:]) if rank > 1 else ()
            found = index.newest(groups, above, wanted - len(places), after[1] if rank == after[0] else None)
            places += [(rank, pk) for pk in found]
    return places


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

    def some(self, groups: Groups, *, is_rare: bool = False) -> list[int]:
        """Enough matches to count them."""
        if self._work.focus.item:
            return self.newest(groups, (), EXACT_TOTAL + 1)
        return self._work.ledger.store.some_matches(
            Matches(groups + self._limits, (((DELETED,),),), is_rare=is_rare), EXACT_TOTAL + 1
        )

    def newest(
        self, groups: Groups, without: tuple[Groups, ...], limit: int, before: int | None = None
    ) -> list[int]:
        work, matches = self._work, Matches(groups + self._limits, (*without, ((DELETED,),)))
        if work.focus.item is None:
            return work.ledger.store.search(matches, limit, before)
        below, earlier = subtree(work.focus.item), [] if before is None else [Compare("pk", "<", before)]
        matches, found = matches._replace(by_row=True), []
        for kind, place in ((_ItemKey, below), (_CommentKey, Among("item", Item, "pk", (below,)))):
            # Unordered, or the store would read the enterprise from its newest row down.
            found += [each.pk for each in work.ledger.find(kind, place, matches, *earlier)]
        return sorted(found, reverse=True)[:limit]


def _position(cursor: str | int | None) -> Place:
    if cursor is None:
        return -1, 0
    rank, _, pk = str(cursor).partition(".")
    if not (str(cursor).isascii() and rank.isdigit() and pk.isdigit() and len(str(cursor)) < 13):
        raise InvalidError(
            "The cursor does not belong to this list.", "Pass next_cursor unchanged, or leave it out."
        )
    return int(rank), int(pk)


def hits(work: Work, pks: Sequence[int], terms: Sequence[Term]) -> Iterator[Hit]:
    found: dict[int, Any] = {}
    for kind in FOUND_AS:
        if missing := [pk for pk in pks if pk not in found]:
            found |= {each.pk: each for each in work.ledger.find(kind, one_of("pk", missing))}
    commented = {each.item for each in found.values() if isinstance(each, CommentRecord)}
    items = {each.pk: each for each in work.show.briefs(commented - found.keys())} | found
    for entity in map(found.__getitem__, pks):
        about = items[entity.item] if isinstance(entity, CommentRecord) else entity
        body = searched_body(entity) if isinstance(entity, ItemText) else entity.searchable().body
        yield Hit(
            kind=entity.KIND,
            id=getattr(about, "key", None) or entity.uuid,
            title=getattr(about, "title", None) or entity.label,
            status=getattr(about, "status", None),
            snippet=snippet(body, terms),
        )
