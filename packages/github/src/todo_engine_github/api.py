"""Requests to GitHub's REST API: paging, conditional requests, redirects, rate limits and errors.

githubkit sends them. Replies are read as plain JSON, so its generated models are never imported.
"""

import ipaddress
import logging
import re
from collections.abc import Iterator, Mapping
from typing import Any

import httpx2
import msgspec
from githubkit import GitHubCore
from githubkit.exception import RequestError, RequestFailed, RequestTimeout

from todo_engine import InvalidError, RateLimitedError, UnauthorizedError, UnavailableError
from todo_engine_github.syncing.tracker import RetryError, Timer

API_URL, API_VERSION = "https://api.github.com", "2022-11-28"
MOST_ATTEMPTS, MOST_REDIRECTS = 5, 5
# Both are from GitHub's best practices.
SECONDS_BETWEEN_WRITES, SECONDARY_LIMIT_SECONDS = 1, 60
# GitHub ends a request after ten seconds.
TIMEOUT = httpx2.Timeout(30, connect=4, write=4)
LATER = "Nothing is lost. Run the sync again later."

logger = logging.getLogger("todo_engine_github")


class Api:
    def __init__(self, token: str, url: str, timer: Timer) -> None:
        if not re.fullmatch(r"[!-~]+", token):
            raise UnauthorizedError(
                "The GitHub token is missing or malformed.",
                "Put one in GITHUB_TOKEN; `gh auth token` prints yours.",
            )
        self.base, self._token, self.timer = _base_url(url), token, timer
        # Redirects and retries are ours: githubkit would repeat a POST, and follow to any host.
        self.client = GitHubCore(
            token,
            user_agent="todo-engine",
            timeout=TIMEOUT,
            follow_redirects=False,
            http_cache=False,
            auto_retry=False,
        )
        self._limited_until = self._next_write = 0.0
        self._strikes = 0

    def get(
        self, path: str, query: Mapping[str, Any] | None = None, etag: str | None = None
    ) -> httpx2.Response:
        """A reply of any status below 500 but for a bad token, a rate limit and a redirect."""
        url = self._url(path, query)
        for _ in range(MOST_REDIRECTS):
            reply = self._get(url, {"If-None-Match": etag} if etag else {})
            if not reply.has_redirect_location:
                return reply
            url = self._on_our_host(url.join(reply.headers["location"]))
        raise UnavailableError("GitHub redirects a request again and again.", LATER)

    def _get(self, url: httpx2.URL, headers: Mapping[str, str]) -> httpx2.Response:
        attempts = 0
        while True:
            try:
                return self._send("GET", url, headers, None)
            except RetryError as error:
                if (attempts := attempts + 1) >= MOST_ATTEMPTS:
                    raise (UnavailableError if error.may_land else RateLimitedError)(
                        str(error), LATER
                    ) from None
                self.timer.sleep(2 ** (attempts - 1) if error.may_land else 0)

    def json(self, reply: httpx2.Response) -> Any:
        if not reply.is_success:
            raise UnavailableError(self.complaint(reply), LATER)
        try:
            return msgspec.json.decode(reply.content)
        except msgspec.DecodeError:
            raise UnavailableError(
                f"The reply from {self.base.host} is not JSON.", "Check the API's URL."
            ) from None

    def entries(self, reply: httpx2.Response) -> Iterator[Any]:
        """All in a list, from its first page on."""
        yield from self.json(reply)
        while following := reply.links.get("next"):
            reply = self.get(following["url"])
            yield from self.json(reply)

    def await_turn(self) -> None:
        self._wait_until(max(self._limited_until, self._next_write))

    def write(self, method: str, path: str, body: Any = None) -> httpx2.Response:
        """Sent once. Its redirect is not followed, which could put it in another repository."""
        # After a long wait, what was read for it would be stale, and another run would think it lost.
        if self._limited_until > self.timer.now():
            raise RetryError("GitHub's rate limit is used up.", may_land=False)
        self.await_turn()
        try:
            return self._send(method, self._url(path, None), {}, body)
        finally:
            self._next_write = self.timer.now() + SECONDS_BETWEEN_WRITES

    def complaint(self, reply: httpx2.Response) -> str:
        try:
            error = reply.json()
            details = [
                each.get("message") or f"{each.get('field')} is {each.get('code')}"
                for each in error.get("errors", ())
            ]
            text = "; ".join([error["message"], *details])
        except ValueError, TypeError, KeyError, AttributeError:
            text = reply.reason_phrase
        text = text.replace(self._token, "[token]")[:500].rstrip(".")
        return f"GitHub answered {reply.status_code}: {text}."

    def _url(self, path: str, query: Mapping[str, Any] | None) -> httpx2.URL:
        url = self._on_our_host(self.base.join(path))
        return url.copy_merge_params(query) if query else url

    def _on_our_host(self, url: httpx2.URL) -> httpx2.URL:
        if (url.scheme, url.netloc) != (self.base.scheme, self.base.netloc):
            raise InvalidError(
                f"GitHub points to another host, {url.scheme}://{url.netloc.decode()}, which is refused.",
                "If the API has moved there, give that as its URL.",
            )
        return url

    def _wait_until(self, moment: float) -> None:
        if (seconds := moment - self.timer.now()) > 0:
            if seconds > SECONDS_BETWEEN_WRITES:
                logger.warning("Waiting %d s for GitHub's rate limit.", seconds)
            self.timer.sleep(seconds)

    def _send(self, method: str, url: httpx2.URL, headers: Mapping[str, str], body: Any) -> httpx2.Response:
        self._wait_until(self._limited_until)
        headers = {"X-GitHub-Api-Version": API_VERSION, **headers}
        try:
            reply = self.client.request(method, url, headers=dict(headers), json=body).raw_response
        except RequestFailed as error:
            reply = error.response.raw_response
        except (RequestError, RequestTimeout) as error:
            cause = type(error.__cause__).__name__
            raise RetryError(f"{self.base.host} cannot be reached ({cause}).", may_land=True) from None
        if self._is_limited(reply):
            raise RetryError(self.complaint(reply), may_land=False)
        if reply.is_server_error:
            raise RetryError(self.complaint(reply), may_land=True)
        if reply.status_code == httpx2.codes.UNAUTHORIZED:
            raise UnauthorizedError(
                self.complaint(reply), "Check that GITHUB_TOKEN holds a token that is still valid."
            )
        return reply

    def _is_limited(self, reply: httpx2.Response) -> bool:
        """Also notes how long to hold back, which the last reply within a limit says too."""
        headers, now = reply.headers, self.timer.now()
        is_spent, after = headers.get("x-ratelimit-remaining") == "0", headers.get("retry-after", "")
        is_limited = reply.status_code == 429 or (
            reply.status_code == 403 and (is_spent or after != "" or "rate limit" in reply.text.lower())
        )
        if after.isdigit():
            self._limited_until = now + int(after)
        elif is_spent and headers.get("x-ratelimit-reset", "").isdigit():
            self._limited_until = max(now, int(headers["x-ratelimit-reset"])) + 1
        elif is_limited:
            self._limited_until = now + SECONDARY_LIMIT_SECONDS * 2**self._strikes
        self._strikes = min(self._strikes + 1, MOST_ATTEMPTS) if is_limited else 0
        return is_limited


def _base_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.rstrip("/") + "/")
        is_safe = url.scheme == "https" or (
            url.scheme == "http" and (url.host == "localhost" or ipaddress.ip_address(url.host).is_loopback)
        )
    except httpx2.InvalidURL, ValueError:
        is_safe = False
    if not is_safe or not url.host or url.userinfo or url.query:
        raise InvalidError(
            "The API's URL must start with https://, and hold no credentials or query.",
            f"By default it is {API_URL}; on GitHub Enterprise Server, https://HOST/api/v3.",
        )
    return url
