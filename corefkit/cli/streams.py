"""Standard output and error, which may be closed or on a full disk."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from corefkit.errors import CorefkitError


class _Output(io.TextIOWrapper):
    """Standard output, on which a failed write is an error with its cause and fix."""

    def write(self, text: str) -> int:
        with self._explained():
            return super().write(text)

    def flush(self) -> None:
        with self._explained():
            super().flush()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:  # the reader has had enough, as "head" does
            raise
        except OSError as error:
            cause = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise CorefkitError(
                f"cannot write to standard output: {cause}.\n"
                "Send it to a terminal, or to a file on a disk with free space."
            ) from None


def set_up() -> None:
    """Write in UTF-8, and replace a closed stream, so that a command that needs none works."""
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")  # so that each write fails
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="replace")
    if isinstance(old := sys.stdout, io.TextIOWrapper):
        promptly = old.line_buffering, old.write_through
        sys.stdout = sys.__stdout__ = _Output(old.detach(), "utf-8", "replace", "\n", *promptly)  # type: ignore[misc]


def finish() -> None:
    """Flush both streams, and drop what cannot be written, lest it fail again as Python exits."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except (OSError, CorefkitError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
