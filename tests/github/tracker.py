"""The stand-in's state: one repository, what people do to it, and how GitHub shows it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

from tests.github import description

USER_URLS = (
    "avatar html followers following gists starred subscriptions organizations repos events received_events"
)


class FakeTimer:
    """Time that passes only when someone sleeps."""

    def __init__(self):
        self.seconds, self.slept = 1_800_000_000.0, []

    def now(self):
        return self.seconds

    def sleep(self, seconds):
        self.slept.append(seconds)
        self.seconds += seconds


@dataclass
class Issue:
    number: int
    title: str
    created_at: str
    updated_at: str
    body: str | None = None
    state: str = "open"
    state_reason: str | None = None
    type: str | None = None
    milestone: str | None = None
    labels: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    parent: int | None = None
    children: set = field(default_factory=set)
    blocked_by: set = field(default_factory=set)
    is_pull: bool = False

    @property
    def id(self):
        return 7_000_000 + self.number


def user(login):
    urls = {f"{name}_url": "" for name in USER_URLS.split()}
    return urls | {
        "login": login,
        "id": 1,
        "node_id": "U",
        "gravatar_id": None,
        "url": "",
        "type": "User",
        "site_admin": False,
    }


class Repository:
    """Links change no issue's time here, which is the harder case."""

    def __init__(self, timer, api_url):
        self.timer, self.api_url, self.name = timer, api_url, "acme/shop"
        self.issues, self.gone, self.events, self.milestones = {}, {}, [], []
        self.logins, self.types = ["octocat", "hubot", "bob"], ["Task", "Bug", "Feature"]
        self.names_parents = True
        # GitHub drops a new issue's labels without push access, and ends its list of all comments.
        self.takes_labels, self.most_listed_comments = True, 30_000
        self._numbers, self._ids = count(1), count(1)

    def _now(self):
        return f"{datetime.fromtimestamp(self.timer.now(), UTC):%Y-%m-%dT%H:%M:%SZ}"

    def open(self, title, **fields):
        number = next(self._numbers)
        self.issues[number] = Issue(number, title, self._now(), self._now())
        return self.edit(number, **fields)

    def edit(self, number, **fields):
        issue = self.issues[number]
        vars(issue).update(fields, updated_at=self._now())
        if issue.milestone and issue.milestone not in self.milestones:
            self.milestones.append(issue.milestone)
        return issue

    def comment(self, number, body, author="octocat"):
        comment = {"id": next(self._ids), "number": number, "author": author, "created_at": self._now()}
        self.issues[number].comments.append(comment)
        return self.edit_comment(comment, body)

    def edit_comment(self, comment, body):
        comment.update(body=body, updated_at=self.edit(comment["number"]).updated_at)
        return comment

    def _event(self, number, name):
        self.events.append(
            {"id": next(self._ids), "event": name, "number": number, "created_at": self._now()}
        )

    def place(self, number, parent):
        issue = self.issues[number]
        if issue.parent:
            self.issues[issue.parent].children.discard(number)
        if parent:
            self.issues[parent].children.add(number)
        issue.parent = parent
        self._event(number, "parent_issue_added" if parent else "parent_issue_removed")

    def block(self, number, by, *, adds=True):
        (self.issues[number].blocked_by.add if adds else self.issues[number].blocked_by.discard)(by)
        self._event(number, "blocked_by_added" if adds else "blocked_by_removed")

    def remove(self, number, *, to=None):
        """Delete it, or transfer it to the repository `to`."""
        self.place(number, None)
        for other in self.issues.values():
            if other.parent == number:
                self.place(other.number, None)
            if number in other.blocked_by:
                self.block(other.number, number, adds=False)
        self.gone[number] = to, self.issues.pop(number)

    def _url(self, number, name=None):
        return f"{self.api_url}/repos/{name or self.name}/issues/{number}"

    def shown(self):
        schema = next(each for each in description.operations() if each.name == "repos/get").reply_schema(200)
        open_count = sum(each.state == "open" for each in self.issues.values())
        return description.blank(schema) | {
            "id": 42,
            "full_name": self.name,
            "has_issues": True,
            "open_issues_count": open_count,
        }

    def shown_label(self, name):
        return {
            "id": 1,
            "node_id": "L",
            "url": "",
            "name": name,
            "description": None,
            "color": "ffffff",
            "default": False,
            "archived_at": None,
            "archived_by": None,
        }

    def shown_milestone(self, title):
        at = "2027-01-01T00:00:00Z"
        return {
            **dict.fromkeys(("url", "html_url", "labels_url", "node_id"), ""),
            **dict.fromkeys(("id", "number"), self.milestones.index(title) + 1),
            **dict.fromkeys(("description", "creator", "closed_at")),
            **dict.fromkeys(("open_issues", "closed_issues"), 0),
            **dict.fromkeys(("created_at", "updated_at"), at),
            "state": "open",
            "title": title,
            "due_on": "2027-06-01T07:00:00Z",
        }

    def _page(self, issue, name=None):
        return (
            f"https://github.com/{name or self.name}/{'pull' if issue.is_pull else 'issues'}/{issue.number}"
        )

    def shown_issue(self, issue, name=None):
        assignees, blockers = [*map(user, issue.assignees)], len(issue.blocked_by)
        plain = ("id", "number", "title", "body", "state", "state_reason", "created_at", "updated_at")
        shown = {
            **{key: getattr(issue, key) for key in plain},
            **dict.fromkeys(("node_id", "repository_url", "labels_url", "comments_url", "events_url"), ""),
            "url": self._url(issue.number, name),
            "html_url": self._page(issue, name),
            "user": user("octocat"),
            "labels": [*map(self.shown_label, issue.labels)],
            "assignee": next(iter(assignees), None),
            "assignees": assignees,
            "milestone": issue.milestone and self.shown_milestone(issue.milestone),
            "type": issue.type and {"id": 1, "node_id": "T", "name": issue.type, "description": None},
            "locked": False,
            "comments": len(issue.comments),
            "closed_at": issue.updated_at if issue.state == "closed" else None,
            "sub_issues_summary": {"total": len(issue.children), "completed": 0, "percent_completed": 0},
            "issue_dependencies_summary": {
                "blocked_by": blockers,
                "total_blocked_by": blockers,
                "blocking": 0,
                "total_blocking": 0,
            },
        }
        if issue.parent and self.names_parents:
            shown["parent_issue_url"] = self._url(issue.parent)
        if issue.is_pull:
            shown["pull_request"] = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), "")
        return shown

    def shown_comment(self, comment):
        return {
            **{key: comment[key] for key in ("id", "body", "created_at", "updated_at")},
            **dict.fromkeys(("node_id", "url"), ""),
            "html_url": f"{self._page(self.issues[comment['number']])}#issuecomment-{comment['id']}",
            "issue_url": self._url(comment["number"]),
            "user": user(comment["author"]),
        }

    def shown_event(self, event):
        issue = self.issues.get(event["number"])
        return {
            **{key: event[key] for key in ("id", "event", "created_at")},
            **dict.fromkeys(("node_id", "url"), ""),
            **dict.fromkeys(("actor", "commit_id", "commit_url")),
            "issue": issue and self.shown_issue(issue),
        }
