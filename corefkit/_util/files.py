"""Writes that happen whole or not at all."""

import gzip
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from corefkit.errors import CorefkitError

StrPath = str | os.PathLike[str]


def check_writable(path: Path) -> None:
    """Fail now, before long work, if nothing could be created at `path` afterwards."""
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise CorefkitError(f"cannot write {path}: {folder} is not a folder.\nChoose another path.")
    if not os.access(folder, os.W_OK):
        raise CorefkitError(f"cannot write {path}: {folder} is read-only.\nChoose another path.")


def check_vacant(path: Path, *, force: bool) -> None:
    """Fail unless a file may be written at `path`."""
    check_writable(path)
    if path.is_dir():
        raise CorefkitError(f"{path} is a folder.\nName a file to write.")
    if path.is_file() and not force:
        raise CorefkitError(f"{path} already exists.\nChoose another path, or pass --force.")


@contextmanager
def staged(target: Path, *, merge: bool = False) -> Iterator[Path]:
    """A free path at which to build a file or folder. On success it replaces `target`.

    With `merge`, a folder's files are moved into `target`, whose other files stay.
    """
    check_writable(target)
    target = target.resolve()
    # Building in the nearest existing folder means that a failure leaves no empty parents behind.
    nearest = next(parent for parent in target.parents if parent.exists())
    draft = nearest / f".corefkit-{secrets.token_hex(6)}{target.suffix}"
    retired = draft.with_name(draft.name + ".old")
    try:
        yield draft
        target.parent.mkdir(parents=True, exist_ok=True)
        if merge and target.is_dir():
            for path in draft.iterdir():
                path.replace(target / path.name)
            return
        if draft.is_dir() and target.is_dir():
            target.replace(retired)
        draft.replace(target)
    except OSError as error:
        raise CorefkitError(
            f"cannot write {target}: {error.strerror or error}.\n"
            "Check the folder's permissions and free space, or choose another path."
        ) from error
    finally:
        if retired.exists() and not target.exists():
            retired.replace(target)
        _remove(draft)
        _remove(retired)


def write_text(path: Path, pieces: Iterable[str]) -> None:
    if path.is_char_device() or path.is_fifo():  # /dev/stdout, say, which must not be replaced
        path.write_bytes("".join(pieces).encode())
        return
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        staged(path) as draft,
        # JSON can hold half a surrogate pair, and UTF-8 cannot.
        opener(draft, "wt", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.writelines(pieces)


def write_json(path: Path, value: object) -> None:
    write_text(path, [json.dumps(value, indent=2), "\n"])


@contextmanager
def filling_scratch() -> Iterator[None]:
    """Around the writing of a temporary file."""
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
