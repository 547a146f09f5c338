"""`Transfers` through a team's server."""

import io
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from todo_engine import InvalidError, TooLargeError
from todo_engine_cli.progress import ProgressBar
from todo_engine_cli.remote.gateway import RemoteGateway
from todo_engine_cli.remote.routes import with_query
from todo_engine_importers import LARGEST_FILE
from todo_engine_importers.writers import Write
from todo_engine_importers.writers.folders import as_one_file

CHUNK = 256 * 1024


class RemoteTransfers(RemoteGateway):
    def load(self, path: Path, options: Mapping[str, Any], bar: ProgressBar) -> dict[str, Any]:
        # A server that refuses a key or a size hangs up, and a client that is still sending misses why.
        scope = self._default_scope
        self("scope_get", scope=scope)
        try:
            with (
                as_one_file(path, options.get("format")) as file,
                _Upload(file, bar.counting("Uploading", then="Importing")) as body,
            ):
                if body.size > LARGEST_FILE:
                    raise TooLargeError(
                        f"{path} has {body.size:,} bytes; the limit is {LARGEST_FILE:,}.",
                        "Split it.",
                    )
                saved_at = datetime.fromtimestamp(file.stat().st_mtime, UTC).isoformat()
                query = {"filename": file.name, "saved_at": saved_at, "scope": scope, **options}
                length = {"Content-Length": str(body.size)}
                return self._transport.json("POST", with_query("/imports", query), body, length)
        except OSError as error:
            raise InvalidError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from None

    def export(self, write: Write, format: str, project: str | None) -> None:
        for chunk in self._download(with_query("/export", {"format": format, "project": project})):
            write(chunk)

    def _download(self, path: str) -> Iterator[bytes]:
        """Apart from the writing, so that a full disk or a closed pipe is not blamed on the server."""
        with self._transport.open("GET", path) as response:
            if not response.getheader("Content-Disposition"):
                raise self._transport.foreign(response)
            while chunk := response.read(CHUNK):
                yield chunk
            # http.client notices a cut by itself only where the answer comes in chunks.
            if response.length:
                raise ConnectionError("the export was cut short")


class _Upload(io.FileIO):
    def __init__(self, path: Path, progress: Callable[[int, int], None]) -> None:
        super().__init__(path)
        self.size, self._progress = path.stat().st_size, progress

    def read(self, size: int | None = -1, /) -> bytes:
        self._progress(self.tell(), self.size)
        return super().read(size)
