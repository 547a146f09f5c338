"""Learns what has changed in a repository, with as few requests as GitHub allows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from hashlib import blake2b
from itertools import takewhile
from typing import Any

import httpx2
import msgspec

from todo_engine_github.reading import issue_from, note_from
from todo_engine_github.repository import GoneError, Json, Repository
from todo_engine_github.syncing.tracker import Delta

# A change can show up in a list later than others with a later time, so each list starts this far back.
OVERLAP = timedelta(seconds=60)
# With the newest first, an edit while we page repeats an entry and skips none, and changes the first ETag.
NEWEST_FIRST: Json = {"sort": "updated", "direction": "desc"}
ON_A_PULL_REQUEST = re.compile(r"/pull/\d+#")
LINK_EVENTS = ("parent_issue_", "blocked_by_")


class Cursor(msgspec.Struct):
    since: str | None = None
    etag: str | None = None
    # A digest of each issue in the overlap, by which one that has not changed again is passed over.
    recent: dict[int, str] = {}
    highest: int = 0
    comments_since: str | None = None
    last_event: int = 0
    events_etag: str | None = None
    # The open issues and pull requests, and how many more the repository counts than the token can list.
    open: list[int] = []
    unlisted: int = 0
    parents: dict[int, int] = {}


def _digest(raw: Json) -> str:
    return blake2b(msgspec.json.encode(raw, order="sorted"), digest_size=8).hexdigest()


def _advanced(since: str | None, raws: Iterable[Json]) -> str | None:
    if (newest := max((raw["updated_at"] for raw in raws), default=None)) is None:
        return since
    return max(since or "", f"{datetime.fromisoformat(newest) - OVERLAP:%Y-%m-%dT%H:%M:%SZ}")


def _since(since: str | None) -> Json:
    return NEWEST_FIRST | ({"since": since} if since else {})


class Poll:
    def __init__(self, repository: Repository, cursor: Any) -> None:
        self._repository, self._api = repository, repository.api
        self._cursor = msgspec.convert(cursor or {}, Cursor, str_keys=True)
        self._raws: dict[int, Json] = {}
        # By their issue's URL, and then their id.
        self._comments: dict[str, dict[int, Json]] = {}
        self._delta = Delta(cursor=cursor)

    def one(self, number: int) -> Delta:
        self._read_each([number])
        return self._complete()

    def changes(self, also: Collection[str], expected: Collection[str] | None) -> Delta:
        is_whole = self._delta.cursor is None or expected is not None
        if is_whole:
            self._cursor = Cursor()
        cursor = self._cursor
        relinked = self._relinked(is_whole=is_whole)
        self._read_issues()
        # A comment changes its issue, so where no issue has changed there is none to ask for.
        if self._raws or also:
            self._read_comments()
        commented = {self._repository.number_in(url) or 0 for url in self._comments}
        # The list of comments ends at 30,000, and an issue that is transferred here has older ones.
        for number, raw in self._raws.items():
            if number > cursor.highest:
                self._read_comments_of(raw)
        unseen = {n for n in commented if n > cursor.highest} | {*map(int, expected or ())}
        self._read_each({*map(int, also), *relinked} | (unseen - self._raws.keys()))
        self._check_open(is_whole=is_whole)
        delta = self._complete()
        cursor.highest = max([cursor.highest, *self._raws])
        delta.cursor = msgspec.to_builtins(cursor, str_keys=True)
        return delta

    def _relinked(self, *, is_whole: bool) -> set[int]:
        """GitHub does not promise that a new or removed link changes an issue's time, but it is an event."""
        cursor = self._cursor
        reply = self._repository.page("issues/events", cursor.events_etag)
        if reply.status_code in (httpx2.codes.NOT_MODIFIED, httpx2.codes.NOT_FOUND):
            return set()
        listed = self._api.json(reply) if is_whole else self._api.entries(reply)
        events = list(takewhile(lambda event: event["id"] > cursor.last_event, listed))
        if events:
            cursor.last_event, cursor.events_etag = (
                max(each["id"] for each in events),
                reply.headers.get("etag"),
            )
        links = (each for each in events if each["event"].startswith(LINK_EVENTS) and each.get("issue"))
        return set() if is_whole else {each["issue"]["number"] for each in links}

    def _read_issues(self) -> None:
        cursor = self._cursor
        reply = self._repository.page("issues", cursor.etag, state="all", **_since(cursor.since))
        if reply.status_code == httpx2.codes.NOT_MODIFIED:
            return
        if self._is_all_from_this_second(reply):
            # Another edit within it could sort onto the second page, and leave the first one's ETag as it is.
            self._api.timer.sleep(1)
            reply = self._repository.page("issues", state="all", **_since(cursor.since))
        listed: dict[int, Json] = {}
        for raw in self._api.entries(reply):
            listed.setdefault(raw["number"], raw)
        digests = {number: _digest(raw) for number, raw in listed.items()}
        self._raws = {n: raw for n, raw in listed.items() if digests[n] != cursor.recent.get(n)}
        if not self._raws and cursor.etag:
            return
        # Only as far as the first page reaches: whatever was edited while we paged is later than that.
        since = _advanced(cursor.since, self._api.json(reply))
        cursor.recent = {n: digests[n] for n, raw in listed.items() if raw["updated_at"] >= (since or "")}
        if since != cursor.since:
            # An ETag is of use only for the same URL.
            reply = self._repository.page("issues", state="all", **_since(since))
        is_seen = all(_digest(raw) == digests.get(raw["number"]) for raw in self._api.json(reply))
        cursor.since, cursor.etag = since, reply.headers.get("etag") if is_seen else None

    def _is_all_from_this_second(self, reply: httpx2.Response) -> bool:
        if "next" not in reply.links or not (raws := self._api.json(reply)):
            return False
        return datetime.fromisoformat(raws[-1]["updated_at"]).timestamp() == int(self._api.timer.now())

    def _read_comments(self) -> None:
        raws = list(self._repository.all("issues/comments", **_since(self._cursor.comments_since)))
        self._keep_comments(raw for raw in reversed(raws) if not ON_A_PULL_REQUEST.search(raw["html_url"]))
        # Comments that are older than every change yet to be seen need not be listed again.
        self._cursor.comments_since = _advanced(self._cursor.comments_since, raws[:1]) or self._cursor.since

    def _read_comments_of(self, raw: Json) -> None:
        if raw["comments"] > len(self._comments.get(raw["url"], ())) and "pull_request" not in raw:
            self._keep_comments(self._repository.under(raw["number"], "comments"))

    def _keep_comments(self, raws: Iterable[Json]) -> None:
        for raw in raws:
            self._comments.setdefault(raw["issue_url"], {})[raw["id"]] = raw

    def _read_each(self, numbers: Iterable[int]) -> None:
        for number in sorted(numbers):
            try:
                self._raws[number] = self._repository.issue(number)
            except GoneError as error:
                self._raws.pop(number, None)
                self._delta.gone[str(number)] = error.args
            else:
                self._read_comments_of(self._raws[number])

    def _open(self, earlier: Iterable[int]) -> list[int]:
        rest = {*earlier} - self._raws.keys() - {*map(int, self._delta.gone)}
        return sorted(rest | {number for number, raw in self._raws.items() if raw["state"] == "open"})

    def _check_open(self, *, is_whole: bool) -> None:
        """No list shows what was deleted or transferred, but the count of open issues gives it away."""
        cursor, counted = self._cursor, self._repository.about["open_issues_count"]
        before, cursor.open = cursor.open, self._open(cursor.open)
        if counted - len(cursor.open) == cursor.unlisted:
            return
        if not is_whole:
            if before != cursor.open:
                # The count may be older than the list.
                self._repository.look_up()
                counted = self._repository.about["open_issues_count"]
            if counted - len(cursor.open) != cursor.unlisted:
                listed = {raw["number"] for raw in self._repository.all("issues", state="open")}
                self._read_each(listed ^ {*cursor.open})
                cursor.open = self._open(cursor.open)
        cursor.unlisted = max(0, counted - len(cursor.open))

    def _read_parents(self) -> None:
        """An issue names its parent. A parent's list is read only where that leaves a doubt."""
        repository, parents = self._repository, self._cursor.parents
        doubtful = set()
        for number, raw in self._raws.items():
            if (former := parents.pop(number, None)) and "parent_issue_url" not in raw:
                doubtful.add(former)
            if parent := repository.number_in(raw.get("parent_issue_url")):
                parents[number] = parent
        children = Counter(parents.values())
        doubtful |= {
            number
            for number, raw in self._raws.items()
            if (raw.get("sub_issues_summary") or {}).get("total", 0) > children[number]
        }
        for parent in sorted(doubtful):
            for raw in repository.under(parent, "sub_issues"):
                if (child := repository.number_in(raw["url"])) and parents.get(child) != parent:
                    parents[child] = parent
                    if child not in self._raws:
                        self._raws[child] = raw
                        self._read_comments_of(raw)

    def _complete(self) -> Delta:
        repository, delta = self._repository, self._delta
        self._read_parents()
        for number, raw in sorted(self._raws.items()):
            if "pull_request" not in raw:
                is_blocked = (raw.get("issue_dependencies_summary") or {}).get("total_blocked_by")
                listed = repository.under(number, "dependencies/blocked_by") if is_blocked else ()
                blockers = filter(None, (repository.number_in(each["url"]) for each in listed))
                delta.issues[str(number)] = issue_from(raw, self._cursor.parents.get(number), blockers)
        for url, comments in self._comments.items():
            delta.notes[url.rpartition("/")[2]] = [note_from(comments[id]) for id in sorted(comments)]
        return delta
