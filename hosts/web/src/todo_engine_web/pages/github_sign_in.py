"""Sign-in with GitHub's web application flow. GitHub's token is used once, to ask who it is."""

import secrets
from urllib.parse import parse_qsl, urlencode

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client

from todo_engine import NotFoundError, UnauthorizedError
from todo_engine_web.routing import page
from todo_engine_web.visit import Fields, Reply, Visit, own_path

ATTEMPT_COOKIE, ATTEMPT_SECONDS = "todo_engine_attempt", 600
CALLBACK = "/sign-in/github/callback"


@page("/sign-in/github", public=True)
def start(visit: Visit) -> Reply:
    verifier = secrets.token_urlsafe(48)
    with _client(visit) as client:
        address = f"{visit.settings.github_url.rstrip('/')}/login/oauth/authorize"
        url, state = client.create_authorization_url(address, code_verifier=verifier)
    attempt = {"state": state, "verifier": verifier, "next": own_path(visit.query["next"])}
    attempt["enterprise"] = visit.query["enterprise"]
    visit.new_cookies[ATTEMPT_COOKIE] = urlencode(attempt).encode().hex(), ATTEMPT_SECONDS
    return Reply(status=303, headers={"location": url})


@page(CALLBACK, public=True)
def finish(visit: Visit) -> Reply:
    visit.new_cookies[ATTEMPT_COOKIE] = "", 0
    try:
        attempt = _attempt(visit)
        memberships = visit.engine.browser.memberships(_github_id(visit, attempt["verifier"]))
        choices = [each for each in memberships if attempt["enterprise"] in ("", each.enterprise)]
        if not choices:
            raise UnauthorizedError(
                "This GitHub account is not a member here.", "Ask an admin to invite you."
            )
    except UnauthorizedError as error:
        return visit.render("sign_in.html", http_status=401, error=error)
    if len(choices) > 1:
        return visit.render("sign_in.html", choices=choices, next=attempt["next"])
    visit.keep_token(visit.engine.browser.sign_in(choices[0]))
    return visit.redirect(attempt["next"])


def _client(visit: Visit) -> OAuth2Client:
    if not visit.settings.github_client_id:
        raise NotFoundError("Sign-in with GitHub is not set up here.", "Ask an admin for a sign-in link.")
    return OAuth2Client(
        visit.settings.github_client_id,
        visit.settings.github_client_secret,
        token_endpoint_auth_method="client_secret_post",
        redirect_uri=visit.site + CALLBACK,
        code_challenge_method="S256",
        timeout=10,
    )


def _attempt(visit: Visit) -> Fields:
    try:
        attempt = Fields(parse_qsl(bytes.fromhex(visit.cookies.get(ATTEMPT_COOKIE, "")).decode()))
    except ValueError:
        attempt = Fields()
    if not attempt["state"] or not secrets.compare_digest(
        attempt["state"].encode(), visit.query["state"].encode()
    ):
        raise UnauthorizedError("This sign-in was not begun in this browser, or has expired.", "Begin again.")
    return attempt


def _github_id(visit: Visit, verifier: str) -> int:
    if not visit.query["code"]:
        raise UnauthorizedError("The sign-in was cancelled at GitHub.", "Begin again.")
    try:
        with _client(visit) as client:
            address = f"{visit.settings.github_url.rstrip('/')}/login/oauth/access_token"
            client.fetch_token(address, code=visit.query["code"], code_verifier=verifier)
            return int(client.get(f"{visit.settings.github_api}/user").raise_for_status().json()["id"])
    except AuthlibBaseError, httpx2.HTTPError, ValueError, KeyError:
        raise UnauthorizedError("GitHub did not confirm who you are.", "Try again.") from None
