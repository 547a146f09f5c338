"""What the owner of a server can set."""

import os
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from todo_engine import InvalidError

VARIABLES = {
    "public_url": "TODO_ENGINE_PUBLIC_URL",
    "github_client_id": "TODO_ENGINE_GITHUB_CLIENT_ID",
    "github_client_secret": "TODO_ENGINE_GITHUB_CLIENT_SECRET",
    "github_url": "TODO_ENGINE_GITHUB_URL",
    "github_api_url": "TODO_ENGINE_GITHUB_API_URL",
}
GITHUB = "https://github.com"
LINK_PATH = "/sign-in/link"


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    # Where people reach the server, if a proxy hides that from it.
    public_url: str | None = None
    github_client_id: str | None = None
    github_client_secret: str | None = field(default=None, repr=False)
    github_url: str = GITHUB
    # By default it follows from github_url.
    github_api_url: str | None = None

    def __post_init__(self) -> None:
        if bool(self.github_client_id) != bool(self.github_client_secret):
            raise InvalidError(
                "Only half of the GitHub OAuth app is set.",
                f"Set both {VARIABLES['github_client_id']} and {VARIABLES['github_client_secret']}.",
            )
        for name in ("public_url", "github_url", "github_api_url"):
            if (url := getattr(self, name)) and not url.startswith(("http://", "https://")):
                raise InvalidError(f"{VARIABLES[name]} is {url!r}.", "Give a URL that starts with https://.")
        if self.public_url and urlsplit(self.public_url).path.strip("/"):
            raise InvalidError(
                f"{VARIABLES['public_url']} has a path.", "The web app needs the root of its host."
            )

    @classmethod
    def from_environment(cls) -> Self:
        given = {name: os.environ.get(variable, "").strip() for name, variable in VARIABLES.items()}
        return cls(**{name: value for name, value in given.items() if value})

    @property
    def github_api(self) -> str:
        site = self.github_url.rstrip("/")
        usual = "https://api.github.com" if site == GITHUB else f"{site}/api/v3"
        return (self.github_api_url or usual).rstrip("/")


def sign_in_link(server_url: str, code: str) -> str:
    return f"{server_url.rstrip('/')}{LINK_PATH}?code={code}"
