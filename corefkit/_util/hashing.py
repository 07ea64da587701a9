"""Hashes that say whether earlier work can be used again."""

import hashlib
import json
from pathlib import Path


def digest(value: object) -> str:
    """A hash of any JSON value that is the same in every process and on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def stamp(path: Path) -> list[tuple[str, int, int]]:
    """What changes when a file, or any in a folder, is rewritten. They may be too large to hash."""
    files = filter(Path.is_file, sorted(path.iterdir()) if path.is_dir() else [path])
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
