"""`todo-engine export`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from todo_engine import InvalidError
from todo_engine_cli.parsing import STDIN, Line, Parser
from todo_engine_cli.rendering import show
from todo_engine_cli.terminal import harmless
from todo_engine_cli.transfers import open_transfers
from todo_engine_importers.writers import EXPORT_FORMATS

ABOUT = """\
Write out the whole enterprise, or one project. jsonl has everything but secrets, and
`todo-engine import` restores it. csv is for spreadsheets, and markdown for reading."""
EXAMPLES = ("export -o acme.jsonl", "export --project WEB -o web.csv", "export --format markdown")


def run(line: Line) -> None:
    parser = Parser("export", "", ABOUT, EXAMPLES)
    parser.add_argument("--format", choices=EXPORT_FORMATS, help="By default FILE's ending, or else jsonl.")
    parser.add_argument("-o", "--output", metavar="FILE", help="Write this file, not standard output.")
    parser.add_argument("--project", metavar="KEY", help="Only this project.")
    options, _ = line.read(parser)
    path, project = Path(options.get("output", STDIN)), options.get("project")
    by_suffix = {each.suffix: name for name, each in EXPORT_FORMATS.items()}
    format = options.get("format") or by_suffix.get(path.suffix.lower(), "jsonl")
    with open_transfers(line) as transfers:
        if options.get("output", STDIN) == STDIN:
            return transfers.export(sys.stdout.buffer.write, format, project)
        if path.is_fifo() or path.is_char_device():
            with path.open("wb") as device:
                return transfers.export(device.write, format, project)
        with _replacing(path) as stream:
            transfers.export(stream.write, format, project)
    size = path.stat().st_size
    if line.wants_json:
        return show({"path": str(path.absolute()), "format": format, "bytes": size}, as_json=True)
    return print(harmless(f"Exported to {path} ({size:,} bytes)."))


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """An owner-only file, which takes the place of `path` once it is whole."""
    target = path.resolve()
    if target.is_dir():
        raise InvalidError(f"{path} is a folder.", "Name a file.")
    try:
        handle, draft = tempfile.mkstemp(".tmp", ".todo-engine-", target.parent)
        try:
            with os.fdopen(handle, "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(handle)
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidError(f"{path} cannot be written: {error.strerror}.", "Name another file.") from None
