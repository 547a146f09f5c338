import logging

import pytest

from tests.github.sides import items, stored
from tests.github.stand_in import TOKEN, Fault, StandIn
from todo_engine import InvalidError, NotFoundError, UnauthorizedError, UnavailableError
from todo_engine_github import GitHubIssues, sync, watch


def test_a_bad_token_and_a_missing_repository_are_named(github, todo):
    with pytest.raises(UnauthorizedError, match=r"Bad credentials[\s\S]*GITHUB_TOKEN"):
        sync(todo, github.tracker(token="wrong"))
    with pytest.raises(NotFoundError, match="no repository acme/none"):
        sync(todo, github.tracker("acme/none"))


@pytest.mark.parametrize(
    "url", ["http://github.example", "https://user:pw@github.example", "github.example", "https://"]
)
def test_an_address_that_would_expose_the_token_is_refused(url):
    with pytest.raises(InvalidError, match="https://"):
        GitHubIssues("acme/shop", TOKEN, api_url=url)


@pytest.mark.parametrize("name", ["shop", "acme/..", "acme/shop/issues", "acme/shop?x"])
def test_a_repository_is_an_owner_and_a_name(name):
    with pytest.raises(InvalidError, match="OWNER/NAME"):
        GitHubIssues(name, TOKEN)


def test_the_token_is_neither_stored_nor_logged_nor_sent_elsewhere(github, repo, todo, caplog):
    caplog.set_level(logging.DEBUG)
    repo.open("One")
    github.sync(todo)
    with StandIn() as other:
        github.fail_once("GET", Fault(301, {"Location": f"{other.url}/repos/acme/shop"}))
        with pytest.raises(InvalidError, match="another host"):
            github.sync(todo)
        assert not other.requests
    github.fail_once("GET", Fault(401, message=f"Bad {TOKEN}"))
    with pytest.raises(UnauthorizedError) as caught:
        github.sync(todo)
    assert TOKEN not in f"{caplog.text} {stored(todo)} {caught.value}"


def test_a_renamed_repository_keeps_its_pairs_under_either_name(github, repo, todo):
    repo.open("One")
    github.sync(todo)
    github.former_names.add(repo.name)
    repo.name = "acme/store"
    repo.edit(1, title="Renamed")
    github.sync(todo)
    sync(todo, github.tracker("acme/store"))
    assert [each.title for each in items(todo)] == ["Renamed"]


def test_each_rate_limit_is_waited_out(github, todo):
    reset = int(github.timer.now()) + 900
    for fault, seconds in (
        (Fault(403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset}), 901),
        (Fault(429, {"retry-after": 7}), 7),
        (Fault(403, message="You have exceeded a secondary rate limit"), 60),
    ):
        github.fail_once("GET", fault)
        github.sync(todo)
        assert github.timer.slept.pop() == seconds


def test_watching_outlasts_an_outage(github, repo, todo):
    repo.open("One")
    github.meddle = lambda request: Fault(500)
    outcomes = watch(lambda: github.sync(todo), lambda: github.timer.sleep(60))
    assert isinstance(next(outcomes), UnavailableError)
    assert github.timer.slept == [1, 2, 4, 8]
    github.meddle = lambda request: None
    assert len(next(outcomes).pulled) == 1
