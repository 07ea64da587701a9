"""Keeping every core at work. ONNX Runtime lets go of Python's lock, and decoding does not."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

import psutil

T = TypeVar("T")

_AHEAD = 8  # windows in hand for each thread, which bounds the memory


def in_threads(
    work: Callable[[Any], T], items: Iterable[Any], pool: Executor | None
) -> Iterator[T]:
    """As `map`, in the pool or in one of its own."""
    with nullcontext(pool) if pool else ThreadPoolExecutor(_threads()) as chosen:
        yield from _mapped(work, items, chosen, _AHEAD * _threads())


def overlapped(work: Callable[[Executor, Any], T], batches: Iterable[Any]) -> Iterator[T]:
    """Two batches at a time, which share a pool. So one is encoded while the other is decoded."""
    # The shared pool closes first, which ends the batches in hand after an interruption.
    with ThreadPoolExecutor(2) as outer, ThreadPoolExecutor(_threads()) as pool:
        if _threads() == 1:
            yield from map(partial(work, pool), batches)
        else:
            yield from _mapped(partial(work, pool), batches, outer, ahead=1)


def _mapped(
    work: Callable[[Any], T], items: Iterable[Any], pool: Executor, ahead: int
) -> Iterator[T]:
    """The pool's own `map` would run ahead without limit."""
    waiting: deque[Future[T]] = deque()
    for item in items:
        waiting.append(pool.submit(work, item))
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _threads() -> int:
    """As many as torch would take."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores
