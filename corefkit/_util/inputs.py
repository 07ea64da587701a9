"""No command replaces its own input, or takes its earlier output for input.

Within `sparing_inputs`, readers note what they read and writers where they will write. Files are
told apart by their numbers on disk, so a link or another spelling of a name hides nothing.
"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from corefkit.errors import CorefkitError

_Identity = tuple[int, int]  # a device, and a file's number on it


@dataclass
class _Ledger:
    inputs: dict[_Identity, str] = field(default_factory=dict)  # files and folders, with names
    output_files: set[_Identity] = field(default_factory=set)
    output_folders: list[Path] = field(default_factory=list)


_ledger: ContextVar[_Ledger | None] = ContextVar("ledger", default=None)


@contextmanager
def sparing_inputs() -> Iterator[None]:
    """Keep track of the files of one command, or of one call that both reads and writes."""
    token = _ledger.set(_Ledger())
    try:
        yield
    finally:
        _ledger.reset(token)


def note_input(path: str | os.PathLike[str]) -> None:
    """Note a file or folder that is read, or `-`. Fail if it is also to be written."""
    is_stream = (name := os.fspath(path)) == "-"
    ledger = _ledger.get()
    if not ledger or not (identity := _identity(sys.stdin if is_stream else Path(name))):
        return
    ledger.inputs[identity] = name = "standard input" if is_stream else name
    if identity in ledger.output_files:
        raise _both(name)
    for folder in ledger.output_folders:
        if identity in map(_identity, _above(folder)):
            ledger.output_files.update(filter(None, map(_identity, folder.rglob("*"))))


def note_output(path: Path | None) -> None:
    """Note a file or folder to be written, or None for standard output, before any reading."""
    ledger = _ledger.get()
    if not ledger or not (identity := _identity(path or sys.stdout)):
        return
    if path and path.is_dir():
        ledger.output_folders.append(path)
    elif identity in ledger.inputs:
        raise _both(ledger.inputs[identity])
    else:
        ledger.output_files.add(identity)


def check_not_input(path: Path) -> None:
    """Fail if replacing this file, or this whole folder, would destroy an input."""
    if ledger := _ledger.get():
        for identity in map(_identity, [path, *(path.rglob("*") if path.is_dir() else ())]):
            if identity in ledger.inputs:
                raise _both(ledger.inputs[identity])


def force_advice(path: Path) -> str:
    """Finish the sentence "Choose another path". Force is not advised among the inputs."""
    ledger = _ledger.get() or _Ledger()
    near = [path, *_above(path), *(path.iterdir() if path.is_dir() else ())]
    is_near = any(_identity(each) in ledger.inputs for each in near)
    return ", apart from the input." if is_near else ", or pass --force."


def _identity(file: Path | IO[str] | None) -> _Identity | None:
    """Identify a file or folder. None if it is not there, or is a terminal or pipe."""
    with suppress(OSError, ValueError, AttributeError):
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())  # type: ignore[union-attr]
        if status.st_ino and (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            return status.st_dev, status.st_ino
    return None


def _above(path: Path) -> list[Path]:
    return list(path.resolve().parents)


def _both(name: str) -> CorefkitError:
    return CorefkitError(
        f"{name} would be both input and output.\n"
        "Write to a path apart from the input, or move an earlier output out of its folder."
    )
