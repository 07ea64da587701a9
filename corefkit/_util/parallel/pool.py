"""Handing out tasks. Only a few are out at a time, so the input may be endless.

What tasks share is sent to each worker once. A task whose worker dies is run again.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from queue import SimpleQueue
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from corefkit._util.parallel.worker import Lost, Workers
from corefkit.errors import CorefkitError, warn

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Pool(Protocol[T, R_co]):
    def map(self, items: Iterable[T], *, ordered: bool = True) -> Iterator[tuple[T, R_co | Lost]]:
        """Each item with its result. An exception in a task is raised here."""


class Cluster(NamedTuple):
    """Where work runs."""

    jobs: int = 1
    scheduler: str | None = None

    @classmethod
    def checked(cls, jobs: int, scheduler: str | None) -> "Cluster":
        if jobs < 1 or (jobs > 1 and scheduler):
            raise CorefkitError(
                f"--jobs cannot be {jobs}{' with --scheduler' * bool(scheduler)}.\n"
                "Give either a number of processes on this machine, or a Dask scheduler."
            )
        return cls(jobs, scheduler)

    @contextmanager
    def pool(self, set_up: Callable[[], S], work: Callable[[S, T], R]) -> Iterator[Pool[T, R]]:
        """A worker calls `set_up` before its first task, and passes the result to each."""
        if self == Cluster():
            shared = cache(set_up)
            yield _Here(lambda item: work(shared(), item))
            return
        with closing(self._workers(_pickled((set_up, work)))) as workers:
            yield _Elsewhere(workers)

    def _workers(self, brief: bytes) -> Workers:
        if self.scheduler:
            from corefkit._util.parallel.remote import DaskWorkers

            return DaskWorkers(self.scheduler, brief)
        from corefkit._util.parallel.local import LocalWorkers

        return LocalWorkers(self.jobs, brief)


class _Here(Generic[T, R]):
    def __init__(self, work: Callable[[T], R]) -> None:
        self._work = work

    def map(self, items: Iterable[T], *, ordered: bool = True) -> Iterator[tuple[T, R]]:
        return ((item, self._work(item)) for item in items)


class _Elsewhere:
    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._warned: set[str] = set()

    def map(self, items: Iterable[T], *, ordered: bool = True) -> Iterator[tuple[T, Any]]:
        pending: dict[Any, T] = {}
        finished: SimpleQueue[Any] = SimpleQueue()

        def collect(until: int) -> Iterator[tuple[T, Any]]:
            while len(pending) > until:
                future = next(iter(pending)) if ordered else finished.get()
                item, result = pending.pop(future), self._result(future)
                if isinstance(result, Lost):
                    # Any task that was out may be to blame, so each is run again on its own.
                    until, result = 0, self._result(self._workers.submit(_pickled(item)))
                yield item, result

        for item in items:
            pending[future := self._workers.submit(_pickled(item))] = item
            if not ordered:
                future.add_done_callback(finished.put)
            yield from collect(2 * self._workers.count() - 1)
        yield from collect(0)

    def _result(self, future: Any) -> Any:
        if isinstance(done := self._workers.result(future), Lost):
            return done
        for message in done.warnings:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)
        return done.result


def _pickled(value: object) -> bytes:
    from cloudpickle import dumps

    return bytes(dumps(value))
