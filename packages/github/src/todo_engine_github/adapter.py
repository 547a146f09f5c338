"""GitHub Issues as a `Tracker`."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import Any, Self
from urllib.parse import quote

import httpx2

from todo_engine import ForbiddenError
from todo_engine_github.api import API_URL, Api
from todo_engine_github.polling import Poll
from todo_engine_github.reading import issue_from, marked, note_from
from todo_engine_github.repository import GoneError, Json, Repository
from todo_engine_github.syncing.tracker import (
    Delta,
    Issue,
    Note,
    RefusedError,
    RetryError,
    Step,
    Timer,
    Values,
)

TYPES = {"epic": "Epic", "story": "Feature", "task": "Task", "bug": "Bug"}
STATES: dict[str, Json] = {
    "open": {"state": "open"},
    "done": {"state": "closed", "state_reason": "completed"},
    "cancelled": {"state": "closed", "state_reason": "not_planned"},
}


class GitHubIssues:
    """One repository. Use it in a `with` block, in one thread, to keep its connection open."""

    name = "GitHub"

    def __init__(self, repo: str, token: str, *, api_url: str = API_URL, timer: Timer | None = None) -> None:
        self.timer = timer or Timer()
        self._api, self._given_name = Api(token, api_url, self.timer), repo
        self._repository = Repository(self._api, repo)
        self._connection = ExitStack()
        self._fetched: dict[str, Issue] = {}

    def __enter__(self) -> Self:
        self._connection.enter_context(self._api.client)
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def identify(self) -> tuple[str, Collection[str]]:
        repository = self._repository
        repository.look_up()
        marks = {f"github:{name.lower()}" for name in (self._given_name, repository.name)}
        return f"github:{self._api.base.host}:{repository.about['id']}", marks

    def changes(self, cursor: Any, also: Collection[str], expected: Collection[str] | None) -> Delta:
        return Poll(self._repository, cursor).changes(also, expected)

    def fetch(self, key: str, cursor: Any) -> Delta:
        delta = Poll(self._repository, cursor).one(int(key))
        self._fetched = delta.issues
        return delta

    def await_turn(self) -> None:
        self._api.await_turn()

    def create(self, values: Values, marker: str) -> Issue:
        body = {"title": values["title"], "body": marked(values["description"], marker)}
        return issue_from(self._send("POST", "issues", body | {"labels": values["labels"]}))

    def comment(self, key: str, body: str, marker: str) -> Note:
        return note_from(self._send("POST", f"issues/{key}/comments", {"body": marked(body, marker)}))

    def write(self, key: str, step: Step) -> Any:
        try:
            if step.field == "labels":
                self._label(key, step)
            elif step.field == "depends_on":
                self._block(key, step)
            elif step.field == "parent":
                self._place(key, step.value)
            else:
                return self._edit(key, step.field, step.value)
        except GoneError as error:
            raise RefusedError(error.args[1]) from None
        return step.value

    def _send(self, method: str, rest: str, body: Json | None = None) -> Any:
        reply = self._api.write(method, self._repository.path(rest), body)
        if reply.status_code in (httpx2.codes.BAD_REQUEST, httpx2.codes.UNPROCESSABLE_CONTENT):
            raise RefusedError(self._api.complaint(reply))
        # What was to be removed is not there. If that hides a lack of rights, the next pull brings it back.
        if method == "DELETE" and reply.status_code == httpx2.codes.NOT_FOUND:
            return None
        if not reply.is_success:
            raise ForbiddenError(
                f"{method} {rest} failed. {self._api.complaint(reply)}",
                f"The token needs to write to the issues of {self._repository.name}. Nothing is lost.",
            )
        return self._api.json(reply)

    def _label(self, key: str, step: Step) -> None:
        """One at a time, so that a label that someone else adds meanwhile stays."""
        if step.adds:
            self._send("POST", f"issues/{key}/labels", {"labels": [step.value]})
        else:
            self._send("DELETE", f"issues/{key}/labels/{quote(step.value, safe='').replace('.', '%2E')}")

    def _block(self, key: str, step: Step) -> None:
        blocker, path = self._repository.issue(step.value)["id"], f"issues/{key}/dependencies/blocked_by"
        if step.adds:
            self._send("POST", path, {"issue_id": blocker})
        else:
            self._send("DELETE", f"{path}/{blocker}")

    def _place(self, key: str, parent: str | None) -> None:
        child = {"sub_issue_id": self._repository.issue(key)["id"]}
        if parent:
            self._repository.issue(parent)
            self._send("POST", f"issues/{parent}/sub_issues", child | {"replace_parent": True})
        elif (reply := self._api.get(self._repository.path(f"issues/{key}/parent"))).is_success and (
            former := self._repository.number_in(self._api.json(reply)["url"])
        ):
            self._send("DELETE", f"issues/{former}/sub_issue", child)

    def _edit(self, key: str, field: str, value: Any) -> Any:
        if field == "assignee":
            value = value and self._login(value)
        milestone = self._milestone(value) if field == "milestone" and value else None
        raw = self._unchanged(key, field)
        body = {"milestone": milestone} if field == "milestone" else _body(raw, field, value)
        found = self._patched(key, body)[field]
        if field == "state" and "open" not in (found, value) and found != value:
            # GitHub ignores a reason unless the state changes.
            self._patched(key, STATES["open"])
            self.await_turn()
            found = self._patched(key, body)[field]
        # GitHub may trim a text, which the next pull brings here; and another assignee may now be first.
        if field in ("title", "description") or (field == "assignee" and (found or not value)):
            return value
        if str(found).casefold() != str(value).casefold():
            raise RefusedError("GitHub drops what the repository lacks, or the token may not set.")
        return found

    def _patched(self, key: str, body: Json) -> Values:
        return issue_from(self._send("PATCH", f"issues/{key}", body)).values

    def _unchanged(self, key: str, field: str) -> Json:
        """GitHub has no conditional writes, so this is the last request before one."""
        raw, fetched = self._repository.issue(key), self._fetched.get(key)
        if fetched and fetched.values[field] != issue_from(raw).values[field]:
            raise RetryError(f"The {field} of issue #{key} keeps changing.", may_land=False)
        return raw

    def _login(self, names: list[str]) -> str:
        """Matched here, so that the name of a member with no account is never sent."""
        logins: dict[str, str] = {
            each["login"].casefold(): each["login"] for each in self._repository.all("assignees")
        }
        for name in names:
            if name.casefold() in logins:
                return logins[name.casefold()]
        raise RefusedError(f"No name or alias of {names[0]} is a login that can be assigned there.")

    def _milestone(self, title: str) -> Any:
        for each in self._repository.all("milestones", state="all"):
            if each["title"].casefold() == title.casefold():
                return each["number"]
        return self._send("POST", "milestones", {"title": title})["number"]


def _body(raw: Json, field: str, value: Any) -> Json:
    if field == "state":
        return STATES[value]
    if field == "type":
        return {"type": TYPES[value]}
    if field == "assignee":
        # An item has only the first of an issue's assignees, and the others stay.
        others = [each["login"] for each in (raw.get("assignees") or ())[1:]]
        return {"assignees": [*dict.fromkeys(filter(None, [value, *others]))]}
    if field == "description":
        # The marker is what pairs the issue again after an export.
        marker = issue_from(raw).marker
        return {"body": marked(value, marker) if marker else value}
    return {field: value}
