import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.server.conftest import cluster
from tests.support import postgres

__all__ = ["cluster"]


@pytest.fixture
def cluster_or_none(request, store_kind):
    return request.getfixturevalue("cluster") if store_kind == "postgres" else None


@pytest.fixture
def cluster_url(cluster):
    with postgres.database(cluster.url) as url:
        yield url


@pytest.fixture
def open_folder():
    """Unlike `tmp_path`, one that another user can reach."""
    with tempfile.TemporaryDirectory(prefix="todo-engine-faults-") as name:
        yield Path(name)


@pytest.fixture
def small_disk(open_folder):
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m,mode=700", "tmpfs", open_folder]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("no right to mount a small file system")
    yield open_folder
    subprocess.run(["umount", "--lazy", open_folder], check=True)
