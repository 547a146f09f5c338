"""A refusal, as a page or for a script."""

from contextlib import suppress
from urllib.parse import urlencode

from todo_engine import ConflictError, TodoEngineError, UnauthorizedError, UnavailableError
from todo_engine_web.advice import for_people
from todo_engine_web.visit import Reply, Visit

# What a person may have spent time on. Without scripts, the error page is where it survives.
TYPED = ("title", "description", "body", "goal")
# The arguments that a refusal's hint may name, each with the button that repeats the form with it.
OVERRIDES = {"take_over": "Take it over", "force": "Do it anyway", "overwrite": "Save mine"}


def refusal(visit: Visit, error: TodoEngineError) -> Reply:
    if isinstance(error, UnavailableError):
        # Anyone may ask, and the cause can name the database's host and user.
        error = UnavailableError("The server cannot answer just now.", "Try again in a moment.")
    offers = [{"field": name, "offer": text} for name, text in OVERRIDES.items() if name in error.hint]
    error = for_people(error)
    if visit.by_script:
        override = {"override": offers[0]} if offers and isinstance(error, ConflictError) else {}
        return visit.json(error.as_json() | override, error.http_status)
    if isinstance(error, UnauthorizedError) and not visit.form:
        wanted = visit.url()
        return visit.redirect("/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'next': wanted})}")
    with suppress(TodoEngineError):
        return _page(visit, error, "layout.html")
    return signed_out_page(visit, error)


def signed_out_page(visit: Visit, error: TodoEngineError) -> Reply:
    """It reads nothing from the engine."""
    return _page(visit, error, "door.html")


def _page(visit: Visit, error: TodoEngineError, frame: str) -> Reply:
    typed = visit.form.filled(*TYPED)
    return visit.render("error.html", http_status=error.http_status, error=error, frame=frame, typed=typed)
