"""Unpacks a folder that came as a zip or a tar: only plain files, only inside it, and within limits."""

import gzip
import io
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from todo_engine import InvalidError, TooLargeError
from todo_engine_importers.files import LARGEST_FILE

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
MOST_ENTRIES, DEEPEST = 100_000, 20
LARGEST_LISTING = 16 * 2**20
HINT = "Pack only the tracker's own folder, as a zip or a tar.gz of plain files."
# zipfile raises RuntimeError for a password.
_FAULTS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, ValueError, RuntimeError)


class _Entry(NamedTuple):
    name: str
    size: int
    # None for a folder.
    open: Callable[[], Any] | None


class _Bounded:
    """Both libraries read a listing or a header in one piece, of whatever size the archive claims."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1) -> bytes:
        _check(size, LARGEST_LISTING, "bytes in its listing")
        _check(self.tell(), LARGEST_FILE, "bytes unpacked")
        return self._stream.read(size if size >= 0 else LARGEST_LISTING)


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file or folder that an archive holds. Any other path is given back as it is."""
    if not (path.name.lower().endswith(SUFFIXES) and path.is_file()):
        yield path
        return
    with TemporaryDirectory(prefix="todo-engine-unpacked-") as folder:
        yield _unpack(path, Path(folder))


def _unpack(archive: Path, folder: Path) -> Path:
    is_zip, size = archive.suffix.lower() == ".zip", 0
    try:
        with archive.open("rb") if archive.suffix.lower() in (".zip", ".tar") else gzip.open(archive) as raw:
            for count, entry in enumerate((_zip_entries if is_zip else _tar_entries)(_Bounded(raw)), 1):
                _check(count, MOST_ENTRIES, "entries")
                _check(size := size + max(entry.size, 0), LARGEST_FILE, "bytes unpacked")
                _write(entry, folder, archive.stat().st_mtime)
    except _FAULTS as error:
        reason = getattr(error, "strerror", None) or str(error)[:200]
        raise InvalidError(f"The archive cannot be unpacked: {reason}.", HINT) from None
    top = [each for each in folder.iterdir() if each.name != "__MACOSX" and not each.name.startswith("._")]
    # A lone `tasks` is a part of a tracker's folder.
    return top[0] if len(top) == 1 and top[0].name != "tasks" else folder


def _write(entry: _Entry, folder: Path, saved_at: float) -> None:
    # This kind of path knows both separators, and drives.
    path = PureWindowsPath(entry.name)
    if (
        path.anchor
        or ".." in path.parts
        or not (target := folder.joinpath(*path.parts)).is_relative_to(folder)
    ):
        raise ValueError(f"{entry.name[:80]!r} is outside its folder")
    _check(len(path.parts), DEEPEST, "levels of folders")
    if entry.open:
        target.parent.mkdir(parents=True, exist_ok=True)
        with entry.open() as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        # The time tells an older file from a newer one, and unpacking would make every file new.
        os.utime(target, (saved_at, saved_at))


def _zip_entries(stream: Any) -> Iterator[_Entry]:
    with zipfile.ZipFile(stream) as archive:
        for each in archive.infolist():
            if stat.S_ISLNK(each.external_attr >> 16):
                raise _not_plain(each.filename)
            # The other methods are inflated with no bound on memory.
            if each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it has another compression than deflate")
            yield _Entry(
                each.filename, each.file_size, None if each.is_dir() else partial(archive.open, each)
            )


def _tar_entries(stream: Any) -> Iterator[_Entry]:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for each in archive:
            if not (each.isfile() or each.isdir()):
                raise _not_plain(each.name)
            yield _Entry(each.name, each.size, None if each.isdir() else partial(archive.extractfile, each))


def _not_plain(name: str) -> ValueError:
    return ValueError(f"{name[:80]!r} is a link or a device")


def _check(amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise TooLargeError(f"The archive is over the limit of {most:,} {unit}.", HINT)
