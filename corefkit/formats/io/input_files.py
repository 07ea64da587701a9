"""Where bytes come from: a file, a folder, a zip or standard input, perhaps gzipped."""

import gzip
import io
import os
import posixpath
import shutil
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

from corefkit._util import filling_scratch, note_input
from corefkit.errors import CorefkitError, FormatError, warn

STDIN = "<stdin>"
MAX_FILE_BYTES = 2**29
MAX_ZIP_BYTES = 2**33


class File(NamedTuple):
    path: str  # as messages name it
    relative: PurePath  # to the folder or zip that was asked for
    open: Callable[[], IO[bytes]]
    # The file at a path from this one's folder, whatever the letter case of its name.
    neighbour: Callable[[str], "File | None"] = lambda _: None
    limit: int | None = None  # of its bytes, unpacked, where that is less than MAX_FILE_BYTES

    @property
    def stem(self) -> str:
        return PurePath(self.relative.name.removesuffix(".gz")).stem

    def head(self, size: int) -> bytes:
        """The first bytes, unpacked."""
        with closing(self.chunks(size)) as chunks:
            return next(chunks, b"")

    def chunks(self, size: int) -> Generator[bytes, None, None]:
        try:
            with self.open() as stream:
                packed = stream.read(2) == b"\x1f\x8b"
                stream.seek(0)
                content = gzip.GzipFile(fileobj=stream) if packed else stream
                yield from iter(partial(content.read, size), b"")
        except FormatError:
            raise
        except Exception as error:  # each method of packing has errors of its own
            if not isinstance(error, OSError) or not error.errno:
                raise _damaged(self.path, error) from None
            cause = f"the file cannot be read: {error.strerror}."
            raise FormatError(self.path, None, cause, "Check its path and permissions.") from None

    def read(self) -> bytes:
        limit = self.limit or MAX_FILE_BYTES
        if len(data := self.head(limit + 1)) > limit:
            raise too_large(self.path, limit)
        return data


def in_memory(name: str, data: bytes, limit: int | None = None) -> File:
    """A file whose name leads to nothing on disk."""
    name = PurePosixPath(name.replace("\\", "/")).name or "upload"
    return File(name, PurePath(name), partial(io.BytesIO, data), limit=limit)


def single(path: Path) -> File:
    """`-` is standard input."""
    if str(path) == "-":
        if sys.stdin is None:
            raise CorefkitError("standard input is closed.\nPipe a text to it, or name a file.")
        note_input(path)
        return File(STDIN, PurePath("stdin"), _kept(sys.stdin.buffer))
    if path.is_fifo():
        with path.open("rb") as pipe:
            return File(str(path), PurePath(path.name), _kept(pipe))
    return _on_disk(path, PurePath(path.name))


def _kept(pipe: IO[bytes]) -> Callable[[], IO[bytes]]:
    """A pipe can be read only once, so it is copied to a file that lasts as long as the result."""
    with filling_scratch():
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        shutil.copyfileobj(pipe, copy)
        copy.flush()

    def reopen() -> IO[bytes]:
        stream = os.fdopen(os.dup(copy.fileno()), "rb")
        stream.seek(0)
        return stream

    weakref.finalize(reopen, copy.close)
    return reopen


def listing(path: Path) -> list[File] | None:
    """The files of a folder or zip that are not hidden, by name. None for anything else.

    A zip in a folder counts as a folder; one in a zip is not opened.
    """
    if not path.is_dir():
        return _in_zip(path, PurePath()) if _is_zip(path) else None
    note_input(path)
    files = []
    for each in sorted(path.rglob("*")):
        if _hidden(relative := each.relative_to(path)):
            continue
        if each.is_symlink() and each.is_dir():
            warn(f"{each} is a link to a folder, and is left out. To read it, give its own path.")
        elif each.is_file():
            try:
                files += _in_zip(each, relative) if _is_zip(each) else [_on_disk(each, relative)]
            except FormatError as error:  # raised when the file is read, where it can be skipped
                files.append(File(str(each), relative, partial(_refuse, error)))
    return files


def unzipped(file: File) -> list[File] | None:
    """The files of a zip that is not on disk. Standard input has no ending to tell it by."""
    if _is_zip(path := Path(file.path)) or (file.path == STDIN and file.head(4) == b"PK\3\4"):
        return _in_zip(path, PurePath(), file.open(), file.limit)
    return None


def _on_disk(path: Path, relative: PurePath) -> File:
    def neighbour(name: str) -> File | None:
        wanted = Path(os.path.normpath(path.parent / name))
        if not os.path.isfile(wanted) and os.path.isdir(wanted.parent):  # noqa: PTH112, PTH113 - never raise
            alike = (p for p in wanted.parent.iterdir() if p.name.lower() == wanted.name.lower())
            wanted = next(alike, wanted)
        return _on_disk(wanted, PurePath(wanted.name)) if os.path.isfile(wanted) else None  # noqa: PTH113

    return File(str(path), relative, lambda: path.open("rb"), neighbour)


def _refuse(error: FormatError) -> IO[bytes]:
    raise error


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _in_zip(
    path: Path, relative: PurePath, content: IO[bytes] | None = None, limit: int | None = None
) -> list[File]:
    if not content:
        note_input(path)
    try:
        archive = zipfile.ZipFile(content or path)
        if content:
            weakref.finalize(archive, content.close)
    except Exception as error:
        raise _damaged(str(path), error) from None
    members = {info.filename.replace("\\", "/").lstrip("/"): info for info in archive.infolist()}
    if sum(info.file_size for info in members.values()) > (limit or MAX_ZIP_BYTES):
        raise too_large(str(path), limit or MAX_ZIP_BYTES)
    spellings = {name.lower(): name for name in members}

    def member(name: str) -> File:
        def neighbour(other: str) -> File | None:
            wanted = posixpath.normpath(posixpath.join(posixpath.dirname(name), other))
            found = wanted if wanted in members else spellings.get(wanted.lower())
            return member(found) if found else None

        return File(
            f"{path}/{name}", relative / name, lambda: archive.open(members[name]), neighbour
        )

    names = (name for name in sorted(members) if not name.endswith("/"))
    return [member(name) for name in names if not _hidden(PurePosixPath(name))]


def _hidden(path: PurePath) -> bool:
    if path.suffix in (".partial", ".partial-wal", ".partial-journal"):  # "predict" left it
        return True
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def too_large(path: str, limit: int) -> FormatError:
    cause = f"the file is over the limit of {limit >> 20:,} MB, unpacked."
    return FormatError(path, None, cause, "Split it into a folder of smaller files.")


def _damaged(path: str, error: Exception) -> FormatError:
    cause = f"the archive cannot be unpacked ({error})."
    return FormatError(path, None, cause, "Copy or download it again.")
