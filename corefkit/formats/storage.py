"""Where bytes come from: a file, a folder, a zip or standard input, perhaps gzipped."""

import gzip
import io
import sys
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from corefkit.errors import FormatError

MAX_UNPACKED_BYTES = 2**30

_DAMAGE = (EOFError, zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, RuntimeError)


class File(NamedTuple):
    path: str  # as messages name it
    relative: PurePath  # to its folder or zip
    open: Callable[[], IO[bytes]]

    @property
    def stem(self) -> str:
        return PurePath(self.relative.name.removesuffix(".gz")).stem

    def head(self, size: int) -> bytes:
        """The first bytes, unpacked."""
        try:
            with self.open() as stream:
                data = stream.read(size)
            if data.startswith(b"\x1f\x8b"):
                with self.open() as stream:
                    data = gzip.GzipFile(fileobj=stream).read(size)
        except _DAMAGE as error:
            raise _damaged(self.path, error) from None
        except OSError as error:
            cause = f"the file cannot be read: {error.strerror}."
            raise FormatError(self.path, None, cause, "Check its path and permissions.") from None
        return data

    def read(self) -> bytes:
        if len(data := self.head(MAX_UNPACKED_BYTES + 1)) > MAX_UNPACKED_BYTES:
            cause = f"the file is over {MAX_UNPACKED_BYTES >> 20:,} MB, unpacked."
            raise FormatError(self.path, None, cause, "Split it into a folder of smaller files.")
        return data


def single(path: Path) -> File:
    """`-` is standard input. It and other pipes can be read only once, so they are kept."""
    if str(path) == "-":
        return File("<stdin>", PurePath("stdin"), partial(io.BytesIO, sys.stdin.buffer.read()))
    if path.is_fifo():
        return File(str(path), PurePath(path.name), partial(io.BytesIO, path.read_bytes()))
    return _on_disk(path, path.parent)


def _on_disk(path: Path, folder: Path) -> File:
    return File(str(path), path.relative_to(folder), lambda: path.open("rb"))


def listing(path: Path) -> list[File] | None:
    """The files of a folder or zip that are not hidden, by name. None for anything else."""
    if path.is_dir():
        files = [_on_disk(each, path) for each in path.rglob("*") if each.is_file()]
    elif path.suffix.lower() == ".zip":
        try:
            archive = zipfile.ZipFile(io.BytesIO(single(path).read()))
        except _DAMAGE as error:
            raise _damaged(str(path), error) from None
        names = {name for name in archive.namelist() if not name.endswith("/")}
        files = [
            File(f"{path}/{name}", PurePath(name), partial(archive.open, name)) for name in names
        ]
    else:
        return None
    return sorted((file for file in files if not _hidden(file.relative)), key=lambda f: f.relative)


def _hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _damaged(path: str, error: Exception) -> FormatError:
    cause = f"the archive cannot be unpacked ({error})."
    return FormatError(path, None, cause, "Copy or download it again.")
