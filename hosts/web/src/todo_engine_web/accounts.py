"""From a GitHub login, which can change hands, to the account's id, which cannot."""

import re
from typing import NamedTuple

import httpx2

from todo_engine import InvalidError, NotFoundError
from todo_engine_web.settings import WebSettings


class Account(NamedTuple):
    id: int
    login: str


def find_account(settings: WebSettings, login: str) -> Account:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", login := login.strip().removeprefix("@")):
        raise InvalidError("That is not a GitHub login.", "It has only letters, digits, - and _.")
    try:
        answer = httpx2.get(f"{settings.github_api}/users/{login}", timeout=10)
        if answer.status_code == 404:
            raise NotFoundError(f"GitHub has no account {login!r}.", "Check the spelling.")
        found = answer.raise_for_status().json()
        if found.get("type") == "Organization":
            raise InvalidError(f"{login!r} is an organisation, which cannot sign in.", "Invite a person.")
        return Account(int(found["id"]), found["login"])
    except httpx2.HTTPError, ValueError, KeyError:
        raise InvalidError(
            f"GitHub did not say who {login!r} is.",
            "Try again in a moment. If your GitHub hides its accounts, run: "
            "todo-engine member create NAME --github-id NUMBER.",
        ) from None
