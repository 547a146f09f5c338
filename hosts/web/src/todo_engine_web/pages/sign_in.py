"""Getting in and out."""

from contextlib import suppress

from todo_engine import UnauthorizedError
from todo_engine_web.routing import action, page
from todo_engine_web.settings import LINK_PATH
from todo_engine_web.visit import Reply, Visit


@page("/sign-in", public=True)
def door(visit: Visit) -> Reply:
    return visit.render("sign_in.html")


@page(LINK_PATH, public=True)
def offer_link(visit: Visit) -> Reply:
    """Mail scanners and chat previews fetch links, so only the button spends the code."""
    return visit.render("sign_in.html", code=visit.query["code"])


@action(LINK_PATH, public=True)
def redeem_link(visit: Visit) -> Reply:
    try:
        visit.keep_token(visit.engine.browser.redeem(visit.form["code"]))
    except UnauthorizedError as error:
        return visit.render("sign_in.html", http_status=401, error=error)
    return visit.redirect(visit.form["next"])


@action("/sign-out")
def sign_out(visit: Visit) -> Reply:
    # Someone who has lost access must still be able to clear their browser.
    with suppress(UnauthorizedError):
        visit.engine.browser.sign_out(visit.token)
    visit.keep_token("")
    reply = visit.redirect("/sign-in")
    # The phone app keeps its queue and drafts in the browser.
    reply.headers["clear-site-data"] = '"storage"'
    return reply
