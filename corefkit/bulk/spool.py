"""Items that wait on disk, in a file that has no name and that only this process has written."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Generic, TypeVar

from corefkit._util import filling_scratch

T = TypeVar("T")


class Spool(Generic[T]):
    """Pickled items in a file, to be looped over any number of times, one loop at a time."""

    def __init__(self, file: IO[bytes], count: int) -> None:
        self._file, self._count = file, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


@contextmanager
def spooled(items: Iterable[T]) -> Iterator[Spool[T]]:
    file, count = tempfile.TemporaryFile(), 0  # noqa: SIM115
    try:
        for item in items:
            with filling_scratch():
                pickle.dump(item, file)
                file.flush()
            count += 1
        yield Spool(file, count)
    finally:
        with suppress(OSError):  # a full disk has been reported
            file.close()
