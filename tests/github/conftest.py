import os

import pytest

from tests.github import description
from tests.github.stand_in import StandIn


@pytest.fixture
def github():
    if not description.is_available():
        if os.environ.get("CI") == "true":
            pytest.fail(f"CI must test the sync. {description.HOW_TO_INSTALL}")
        pytest.skip(description.HOW_TO_INSTALL)
    with StandIn() as server:
        yield server


@pytest.fixture
def repo(github):
    return github.repo


@pytest.fixture
def store_kind(request):
    """The sync has no code for any one store, so only the tests that ask for both run on PostgreSQL."""
    return getattr(request, "param", "sqlite")
