"""Writes that happen whole or not at all."""

import gzip
import json
import os
import platform
import re
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from filecmp import cmp
from functools import cache
from pathlib import Path
from typing import IO, cast

from corefkit._util.hashing import digest
from corefkit._util.inputs import check_not_input, force_advice
from corefkit.errors import CorefkitError

StrPath = str | os.PathLike[str]

_DRAFT = re.compile(r"\.corefkit-(?:(\w+)-(\d+)-)?[0-9a-f]{12}(?:\.(?!old$)[^.]*)?")
_ABANDONED_AFTER = 7 * 24 * 3600  # seconds, for a draft whose process cannot be asked
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def check_writable(path: Path) -> None:
    """Fail now, before long work, if nothing could be created at `path` afterwards."""
    whole = path.absolute()
    folder = next((parent for parent in whole.parents if os.path.lexists(parent)), whole)
    # The file system itself says whether a name is too long, or a link leads round in a loop.
    for each in (whole, *(folder / name for name in whole.relative_to(folder).parts)):
        try:
            each.stat()
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise CorefkitError(f"cannot write {path}: {cause}.\nChoose another path.") from None
    if not folder.is_dir():
        raise CorefkitError(f"cannot write {path}: {folder} is not a folder.\nChoose another path.")
    if not os.access(folder, os.W_OK) and not is_stream(path):
        raise CorefkitError(f"cannot write {path}: {folder} is read-only.\nChoose another path.")


def check_vacant(path: Path, *, force: bool) -> None:
    """Fail unless a file may be written at `path`."""
    check_writable(path)
    if path.is_dir():
        raise CorefkitError(f"{path} is a folder.\nName a file to write.")
    check_not_input(path)
    if path.is_file() and not force:
        raise CorefkitError(f"{path} already exists.\nChoose another path{force_advice(path)}")


def is_stream(path: Path) -> bool:
    """Whether it is a device or pipe, such as /dev/stdout, which is never replaced."""
    return path.is_char_device() or path.is_fifo()


@contextmanager
def staged(target: Path, *, merge: bool = False) -> Iterator[Path]:
    """A path at which to build a file or folder. On success it replaces `target`.

    It is empty: a file or folder if `target` is one, and otherwise not yet made.
    With `merge`, a folder's files are moved into `target`, whose other files stay. What replaces
    a file or folder takes over its permissions.
    """
    check_writable(target)
    target = target.resolve()
    # Building in the nearest existing folder means that a failure leaves no empty parents behind.
    nearest = next(parent for parent in target.parents if parent.exists())
    _sweep(nearest)
    owner = f"{digest(platform.node())}-{os.getpid()}"
    draft = nearest / f".corefkit-{owner}-{secrets.token_hex(6)}{target.suffix[:20]}"
    retired = draft.with_name(draft.name + ".old")
    with writing(target):
        try:
            # What is there may be private, so nobody else may read its successor meanwhile.
            if target.is_dir():
                draft.mkdir(0o700)
            elif target.exists():
                draft.touch(0o600)
            yield draft
            target.parent.mkdir(parents=True, exist_ok=True)
            if merge and target.is_dir():
                _merge(draft, target)
                return
            check_not_input(target)
            _keep_permissions(target, draft)
            if draft.is_dir() and target.is_dir():
                target.replace(retired)
            draft.replace(target)
        finally:
            if retired.exists() and not target.exists():
                retired.replace(target)
            _remove(draft)
            _remove(retired)


@cache
def _sweep(folder: Path) -> None:
    """Remove the drafts that killed processes left. Once will do, as a folder may be large."""
    for path in folder.glob(".corefkit-*"):
        if draft := _DRAFT.fullmatch(path.name):
            import psutil

            with suppress(OSError, OverflowError):
                if draft[1] == digest(platform.node()):
                    is_abandoned = not psutil.pid_exists(int(draft[2]))
                else:
                    is_abandoned = time.time() - path.lstat().st_mtime > _ABANDONED_AFTER
                if is_abandoned:
                    _remove(path)


def _merge(draft: Path, folder: Path) -> None:
    """Move the draft's files in. One that would not change is left alone: it may be an input."""
    moves = {new: folder / new.name for new in draft.iterdir()}
    moves = {n: old for n, old in moves.items() if not old.is_file() or not cmp(n, old, False)}
    for new, old in moves.items():
        if old.is_dir():
            raise CorefkitError(f"{old} is a folder.\nMove it, or choose another path.")
        check_not_input(old)
        _keep_permissions(old, new)
    for new, old in moves.items():
        new.replace(old)


def _keep_permissions(old: Path, new: Path) -> None:
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    for each in new.iterdir() if new.is_dir() else ():
        _keep_permissions(old / each.name, each)
    with suppress(OSError, AttributeError):  # not every user may, and Windows has no owners
        os.chown(new, -1, old.stat().st_gid)
        os.chown(new, old.stat().st_uid, -1)
    with suppress(OSError):  # nor has every file system modes
        shutil.copymode(old, new)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Explain any failure to write a file or folder that the user asked for."""
    try:
        yield
    except OSError as error:
        raise CorefkitError(
            f"cannot write {path}: {error.strerror or error}.\n"
            "Check the folder's permissions and free space, or choose another path."
        ) from error


@contextmanager
def output(path: Path) -> Iterator[IO[bytes]]:
    """Open a stream, or else the draft of a file, which is gzipped if its name says so."""
    check_writable(path)
    if is_stream(path):
        with writing(path), path.open("wb") as stream:
            yield stream
    else:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with staged(path) as draft, opener(draft, "wb") as file:
            yield cast(IO[bytes], file)


def write_text(path: Path | None, pieces: Iterable[str]) -> None:
    """Write to a file, or with None to standard output. A terminal gets no control character."""
    if path is None:
        sys.stdout.writelines(map(printable, pieces) if sys.stdout.isatty() else pieces)
        return
    with output(path) as file:
        for piece in map(printable, pieces) if file.isatty() else pieces:
            file.write(piece.encode(errors="replace"))  # JSON can hold half a surrogate pair


def printable(text: str) -> str:
    """Spell out the control characters. A carriage return, which would hide text, ends its line."""
    return _CONTROL.sub(lambda found: "\n" if found[0] == "\r" else ascii(found[0])[1:-1], text)


def write_json(path: Path, value: object) -> None:
    write_text(path, [json.dumps(value, indent=2), "\n"])


@contextmanager
def filling_scratch() -> Iterator[None]:
    """Explain any failure to write a temporary file."""
    try:
        yield
    except OSError as error:
        raise CorefkitError(
            f"cannot write in {tempfile.gettempdir()}: {error.strerror or error}.\n"
            "Free some space, or set TMPDIR to another folder."
        ) from error


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
