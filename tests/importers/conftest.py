import json

import pytest

from todo_engine_importers import read_source


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes or JSON to a file, and gives its path."""

    def save(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda name, content, **options: read_source(saved(name, content), **options)
