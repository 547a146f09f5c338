"""From a file that was uploaded to an import."""

import os
import re
from datetime import UTC, datetime
from pathlib import Path
from shutil import move
from tempfile import TemporaryDirectory
from typing import Any

from todo_engine import ImportReport, InvalidError, Todo, TodoEngineError
from todo_engine_importers import LARGEST_FILE, import_path

LARGEST_UPLOAD = LARGEST_FILE
LONGEST_NAME = 255


def import_upload(
    todo: Todo, file: Path, *, filename: str, saved_at: datetime | None = None, **options: Any
) -> ImportReport:
    """Import `file`, which this takes away, under the name that its sender gave. It blocks.

    `options` are those of `import_path`. The caller keeps the file within `LARGEST_UPLOAD` as it arrives.
    """
    name = re.split(r"[/\\:]", filename)[-1]
    if not (name.strip(". ") and name.isprintable() and len(name.encode()) <= LONGEST_NAME):
        raise InvalidError(f"{filename[:80]!r} is not a file's name.", "Give one such as tasks.json.")
    with TemporaryDirectory(prefix="todo-engine-upload-") as folder:
        # Readers go by the name and the time as well as the contents.
        path = Path(move(file, Path(folder, name)))
        if saved_at is not None:
            # A time to come would make every later file look older.
            seconds = min(saved_at.replace(tzinfo=saved_at.tzinfo or UTC), datetime.now(UTC)).timestamp()
            os.utime(path, (max(seconds, 0),) * 2)
        try:
            return import_path(todo, path, **options)
        except TodoEngineError as error:
            # The sender knows the file by its name, and has no business with the server's paths.
            fields = {key: text.replace(folder + os.sep, "") for key, text in error.as_json().items()}
            raise TodoEngineError.from_json(fields) from None
