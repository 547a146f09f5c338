"""A settings file that belongs to the user, and is changed only in the ways asked for."""

import os
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from todo_engine import InvalidError

BOM = "\ufeff"


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    # None where there is no file yet.
    stored: str | None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path, path.read_bytes().decode())
        except FileNotFoundError:
            return cls(path, None)
        except UnicodeDecodeError as error:
            raise InvalidError(f"{path} is not UTF-8: {error}.", "Save it as UTF-8.") from None
        except OSError as error:
            raise InvalidError(f"{path} cannot be read: {error.strerror}.", "Correct that first.") from None

    @property
    def _newline(self) -> str:
        # A file with both kinds keeps each line's own.
        stored = self.stored or ""
        return "\r\n" if stored.count("\r\n") == stored.count("\n") > 0 else "\n"

    @property
    def text(self) -> str:
        """The contents for an editor: without the byte-order mark and CRLF, which `save` puts back."""
        return (self.stored or "").removeprefix(BOM).replace(self._newline, "\n")

    def save(self, text: str) -> str:
        """Replace the contents all at once, and say whether the file was created, updated or unchanged."""
        if text == self.text:
            return "unchanged"
        mark = BOM if (self.stored or "").startswith(BOM) else ""
        try:
            _replace(self.path.resolve(), (mark + text.replace("\n", self._newline)).encode())
        except OSError as error:
            raise InvalidError(
                f"{self.path} cannot be written: {error.strerror}.", "Correct that, and run init again."
            ) from None
        return "created" if self.stored is None else "updated"


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as stream:
            # Before the contents, which may hold other servers' secrets.
            if path.exists():
                shutil.copymode(path, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
