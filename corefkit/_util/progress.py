"""Progress on long work. The library only reports it; the command line listens and draws it."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol, TypeVar

T = TypeVar("T")


class Listener(Protocol):
    def track(self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]: ...

    def note(self, message: str) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    listener = _listener.get()
    if listener is None:
        return items
    return listener.track(items, label, len(items) if isinstance(items, Sized) else total)


def is_watched() -> bool:
    return _listener.get() is not None


def note(message: str) -> None:
    if listener := _listener.get():
        listener.note(message)
