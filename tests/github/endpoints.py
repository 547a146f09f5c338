"""The stand-in's operations, each named for its operationId in GitHub's description."""

from dataclasses import dataclass
from typing import Any

from tests.github.tracker import user


class AnswerError(Exception):
    """Its arguments are a status, a message and headers."""


@dataclass
class Listing:
    entries: list
    show: Any


class Endpoints:
    def __init__(self, repository, path, query, body):
        self.repo, self.path, self.query, self.body = repository, path, query, body

    @property
    def issue(self):
        number = int(self.path["issue_number"])
        if number in self.repo.issues:
            return self.repo.issues[number]
        raise AnswerError(410 if number in self.repo.gone else 404, "This issue was deleted", {})

    def _by_id(self, id):
        found = next((each for each in self.repo.issues.values() if each.id == int(id)), None)
        if found is None:
            raise AnswerError(404, "Not Found", {})
        return found

    def _recent(self, entries, time):
        assert self.query.get("sort", "updated") == "updated"
        assert self.query.get("direction", "desc") == "desc"
        return sorted((each for each in entries if time(each) >= self.query.get("since", "")), key=time)[::-1]

    def _issues(self, numbers):
        return 200, Listing([self.repo.issues[each] for each in sorted(numbers)], self.repo.shown_issue)

    def repos_get(self):
        return 200, self.repo.shown()

    def issues_list_for_repo(self):
        issues = (
            each
            for each in self.repo.issues.values()
            if self.query.get("state", "open") in ("all", each.state)
        )
        return 200, Listing(self._recent(issues, lambda each: each.updated_at), self.repo.shown_issue)

    def issues_list_comments_for_repo(self):
        comments = (each for issue in self.repo.issues.values() for each in issue.comments)
        recent = self._recent(comments, lambda each: each["updated_at"])
        return 200, Listing(recent[: self.repo.most_listed_comments], self.repo.shown_comment)

    def issues_list_events_for_repo(self):
        return 200, Listing(self.repo.events[::-1], self.repo.shown_event)

    def issues_get(self):
        to, issue = self.repo.gone.get(int(self.path["issue_number"]), (None, None))
        if to and to == "{owner}/{repo}".format(**self.path):
            return 200, self.repo.shown_issue(issue, to)
        if to:
            raise AnswerError(
                301,
                "Moved Permanently",
                {"Location": f"{self.repo.api_url}/repos/{to}/issues/{issue.number}"},
            )
        return 200, self.repo.shown_issue(self.issue)

    def issues_create(self):
        fields = self.body if self.repo.takes_labels else self.body | {"labels": []}
        return 201, self.repo.shown_issue(self.repo.open(**fields))

    def issues_update(self):
        fields, repo = dict(self.body), self.repo
        if len(fields.get("title", "")) > 256:
            raise AnswerError(422, "Validation Failed", {})
        if fields.get("state") == self.issue.state:
            fields.pop("state_reason", None)
        if fields.get("state") == "open":
            fields["state_reason"] = "reopened"
        if fields.get("milestone"):
            fields["milestone"] = repo.milestones[fields["milestone"] - 1]
        if fields.get("type") not in repo.types:
            fields.pop("type", None)
        return 200, repo.shown_issue(repo.edit(self.issue.number, **fields))

    def issues_list_comments(self):
        return 200, Listing(self.issue.comments, self.repo.shown_comment)

    def issues_create_comment(self):
        return 201, self.repo.shown_comment(self.repo.comment(self.issue.number, self.body["body"], "hubot"))

    def _labelled(self, labels):
        self.repo.edit(self.issue.number, labels=list(dict.fromkeys(labels)))
        return 200, [*map(self.repo.shown_label, self.issue.labels)]

    def issues_add_labels(self):
        return self._labelled([*self.issue.labels, *self.body["labels"]])

    def issues_remove_label(self):
        if self.path["name"] not in self.issue.labels:
            raise AnswerError(404, "Label does not exist", {})
        return self._labelled(each for each in self.issue.labels if each != self.path["name"])

    def issues_list_assignees(self):
        return 200, Listing(self.repo.logins, user)

    def issues_list_milestones(self):
        return 200, Listing(self.repo.milestones, self.repo.shown_milestone)

    def issues_create_milestone(self):
        assert self.body["title"] not in self.repo.milestones
        self.repo.milestones.append(self.body["title"])
        return 201, self.repo.shown_milestone(self.body["title"])

    def issues_list_sub_issues(self):
        return self._issues(self.issue.children)

    def issues_get_parent(self):
        if self.issue.parent is None:
            raise AnswerError(404, "No parent issue found", {})
        return 200, self.repo.shown_issue(self.repo.issues[self.issue.parent])

    def issues_add_sub_issue(self):
        self.repo.place(self._by_id(self.body["sub_issue_id"]).number, self.issue.number)
        return 201, self.repo.shown_issue(self.issue)

    def issues_remove_sub_issue(self):
        self.repo.place(self._by_id(self.body["sub_issue_id"]).number, None)
        return 200, self.repo.shown_issue(self.issue)

    def issues_list_dependencies_blocked_by(self):
        return self._issues(self.issue.blocked_by)

    def issues_add_blocked_by_dependency(self):
        self.repo.block(self.issue.number, self._by_id(self.body["issue_id"]).number)
        return 201, self.repo.shown_issue(self.issue)

    def issues_remove_dependency_blocked_by(self):
        self.repo.block(self.issue.number, self._by_id(self.path["issue_id"]).number, adds=False)
        return 200, self.repo.shown_issue(self.issue)
