"""Handing out tasks. Only a few are out at a time, so the input may be endless.

What tasks share is sent to each worker once. A task whose worker dies is run again.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from corefkit._util.parallel.worker import Executor, pickled
from corefkit.errors import CorefkitError, warn

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")


class Lost(NamedTuple):
    """What stands for the result of a task that took its workers down with it."""

    reason: str = "its worker was killed each time, perhaps for want of memory."


Pool = Callable[[Iterable[T]], Iterator[tuple[T, R | Lost]]]  # gives each item with its result


class Workers(NamedTuple):
    """Where work runs."""

    jobs: int = 1
    scheduler: str | None = None

    @classmethod
    def checked(cls, jobs: int, scheduler: str | None) -> "Workers":
        if jobs < 1 or (jobs > 1 and scheduler):
            raise CorefkitError(
                f"--jobs cannot be {jobs}{' with --scheduler' * bool(scheduler)}.\n"
                "Give either a number of processes on this machine, or a Dask scheduler."
            )
        return cls(jobs, scheduler)

    @contextmanager
    def pool(
        self, set_up: Callable[[], S], work: Callable[[S, T], R], *, ordered: bool = True
    ) -> Iterator[Pool[T, R]]:
        """A worker calls `set_up` before its first task, and passes the result to each."""
        if self == Workers():
            shared = cache(set_up)
            yield lambda items: ((item, work(shared(), item)) for item in items)
            return
        place = import_module(f"{__package__}.{'remote' if self.scheduler else 'local'}")
        warn_once = cache(warn)
        with place.executor(self.scheduler or self.jobs, pickled((set_up, work))) as chosen:
            yield lambda items: _mapped(chosen, items, warn_once, ordered=ordered)


def _mapped(
    executor: Executor, items: Iterable[T], warn: Callable[[str], None], *, ordered: bool
) -> Iterator[tuple[T, Any]]:
    pending: dict[Future[Any], T] = {}

    def collect(until: int) -> Iterator[tuple[T, Any]]:
        while len(pending) > until:
            future = next(iter(pending if ordered else wait(pending, None, FIRST_COMPLETED).done))
            item = pending.pop(future)
            if isinstance(future.exception(), executor.death):
                # Any task that was out may be to blame, so each is run again on its own.
                until, future = 0, executor.submit(pickled(item))
            is_lost = isinstance(future.exception(), executor.death)
            result, warnings = (Lost(), []) if is_lost else future.result()
            for message in warnings:
                warn(message)
            yield item, result

    for item in items:
        pending[executor.submit(pickled(item))] = item
        yield from collect(2 * executor.size() - 1)
    yield from collect(0)
