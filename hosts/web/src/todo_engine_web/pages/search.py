"""Search, as a page and in the palette."""

from todo_engine import Hit, Page
from todo_engine_web.routing import page
from todo_engine_web.visit import Reply, Visit

IN_THE_PALETTE, ON_THE_PAGE = 8, 25


@page("/search")
def search(visit: Visit) -> Reply:
    return visit.render("search.html", found=_found(visit, ON_THE_PAGE))


@page("/search/hits")
def hits(visit: Visit) -> Reply:
    return visit.render("hits.html", found=_found(visit, IN_THE_PALETTE))


def _found(visit: Visit, limit: int) -> Page[Hit] | None:
    if not visit.query["q"].strip():
        return None
    return visit.todo.scope.search(query=visit.query["q"], limit=limit, **visit.query.filled("cursor"))
