"""A folder's files in memory, to be sent to a worker that shares no disk."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from corefkit._util.files import filling_scratch
from corefkit._util.hashing import digest

Packed = dict[str, bytes]  # by their paths within the folder


def packed(folder: Path, names: Iterable[str] | None = None) -> Packed:
    """Read the folder's files, or only the files and folders that are named."""
    tops = [folder] if names is None else [folder / name for name in names]
    paths = (path for top in tops for path in (top, *top.rglob("*")))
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
