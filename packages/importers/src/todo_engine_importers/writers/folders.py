"""A tracker's folder as one file, to send to a server."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from todo_engine_importers.importing import find_in
from todo_engine_importers.readers import backlogmd


@contextmanager
def as_one_file(path: Path, format: str | None = None) -> Iterator[Path]:
    """The tracker's own file, or an archive of its Markdown. The rest of a repository stays behind."""
    if path.is_dir():
        _, path = find_in(path, format)
    if not path.is_dir():
        yield path
        return
    with TemporaryDirectory(prefix="todo-engine-upload-") as folder:
        packed = Path(folder, "backlog.tar.gz")
        with tarfile.open(packed, "w:gz", dereference=True) as archive:
            if config := backlogmd.config_of(path):
                archive.add(config, "backlog/config.yml")
            for file in backlogmd.files_in(path):
                archive.add(file, Path("backlog", file.relative_to(path)))
        yield packed
