"""One repository's issues, read one at a time or as lists."""

import re
from collections.abc import Iterator
from typing import Any

import httpx2

from todo_engine import ForbiddenError, InvalidError, NotFoundError, UnavailableError
from todo_engine_github.api import LATER, Api

Json = dict[str, Any]
PER_PAGE = {"per_page": 100}


class GoneError(Exception):
    """Its arguments are "deleted" or "transferred", and a sentence."""


class Repository:
    def __init__(self, api: Api, name: str) -> None:
        if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", name, re.ASCII):
            raise InvalidError(
                "That is not the name of a repository.", "Give OWNER/NAME, such as octocat/hello."
            )
        self.api, self.name = api, name
        self.about: Json = {}

    def look_up(self) -> None:
        """After a renaming, requests go straight to the new name."""
        reply = self.api.get(f"repos/{self.name}")
        if reply.status_code == httpx2.codes.NOT_FOUND:
            raise NotFoundError(
                f"GitHub has no repository {self.name}, or the token cannot see it.",
                "Check the name, and that the token has access to the repository.",
            )
        self.about = self.api.json(self._permitted(reply))
        self.name = self.about["full_name"]

    def _permitted(self, reply: httpx2.Response) -> httpx2.Response:
        if reply.status_code == httpx2.codes.FORBIDDEN:
            raise ForbiddenError(
                self.api.complaint(reply), f"The token needs to read the issues of {self.name}."
            )
        return reply

    def path(self, rest: str) -> str:
        return f"repos/{self.name}/{rest}"

    def page(self, rest: str, etag: str | None = None, **query: Any) -> httpx2.Response:
        return self._permitted(self.api.get(self.path(rest), PER_PAGE | query, etag))

    def all(self, rest: str, **query: Any) -> Iterator[Json]:
        return self.api.entries(self.page(rest, **query))

    def under(self, number: int | str, rest: str) -> list[Json]:
        """A list that belongs to an issue. It is empty if the issue has just gone."""
        reply = self.page(f"issues/{number}/{rest}")
        return [] if reply.status_code in (404, 410) else list(self.api.entries(reply))

    def number_in(self, url: str | None) -> int | None:
        """From the API's URL of an issue, if that is in this repository."""
        match = re.search(rf"/repos/{re.escape(self.name)}/issues/(\d+)$", url or "", re.IGNORECASE)
        return int(match[1]) if match else None

    def issue(self, number: int | str) -> Json:
        reply, name = self._permitted(self.api.get(self.path(f"issues/{number}"))), self.name
        raw: Json = {} if reply.status_code in (404, 410) else self.api.json(reply)
        if self.number_in(raw.get("url")) == int(number):
            return raw
        # It would look the same if the whole repository had been renamed or hidden.
        self.look_up()
        if self.name != name or not self.about.get("has_issues", True):
            raise UnavailableError(f"{name} has been renamed, or its issues turned off.", LATER)
        if raw:
            raise GoneError("transferred", f"Issue #{number} was transferred to {raw['html_url']}.")
        how = "deleted" if reply.status_code == 410 else "deleted, or transferred out of the token's sight"
        raise GoneError("deleted", f"Issue #{number} of {name} was {how}.")
