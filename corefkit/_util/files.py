"""Where things are kept, and writes that happen whole or not at all."""

import gzip
import hashlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from corefkit.errors import CorefkitError

StrPath = str | os.PathLike[str]
Packed = dict[str, bytes]  # a folder's files by their paths in it, to be sent to a worker


def data_folder() -> Path:
    folder = os.environ.get("COREFKIT_DATA") or platformdirs.user_data_dir("corefkit", False)
    return Path(folder).expanduser()


def feature_cache() -> Path:
    return _cache_folder() / "features"


def checkpoint_folder() -> Path:
    return _cache_folder() / "checkpoints"


def _cache_folder() -> Path:
    folder = os.environ.get("COREFKIT_CACHE") or platformdirs.user_cache_dir("corefkit", False)
    return Path(folder).expanduser()


def digest(value: object) -> str:
    """A hash of any JSON value that is the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def stamp(path: Path) -> list[tuple[str, int, int]]:
    """What changes when a file, or any in a folder, is rewritten. They may be too large to hash."""
    files = filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path])
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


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


def packed(folder: Path, names: Iterable[str] | None = None) -> Packed:
    paths = folder.rglob("*") if names is None else (folder / name for name in names)
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def packed_digest(files: Packed) -> str:
    return digest({name: hashlib.sha256(data).hexdigest() for name, data in files.items()})


def unpack(files: Packed, folder: Path) -> None:
    for name, data in files.items():
        if (path := (folder / name).resolve()).is_relative_to(folder.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


@contextmanager
def unpacked(files: Packed) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with filling_scratch():
            unpack(files, Path(folder))
        yield Path(folder)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
