"""The open items whose titles nearly match a new one."""

from todo_engine.domain.items import LIVE, UNFINISHED, ItemBrief
from todo_engine.domain.query import Matches, one_of
from todo_engine.domain.similarity import likeness_tags, nearly_match
from todo_engine.domain.words import Term
from todo_engine.runtime.work import Work

CANDIDATES = 100
COMPARED = 10
MOST_NAMED = 3


def similar_items(work: Work, project: int, title: str) -> list[ItemBrief]:
    tags = tuple(map(Term, likeness_tags(title, project)))
    candidates = work.ledger.store.some_matches(Matches((tags,), is_rare=True), CANDIDATES) if tags else []
    if not candidates:
        return []
    found = work.ledger.find(
        ItemBrief, one_of("pk", candidates), LIVE, UNFINISHED, order=("-pk",), limit=COMPARED
    )
    return [each for each in found if each.project == project and nearly_match(title, each.title)][
        :MOST_NAMED
    ]
