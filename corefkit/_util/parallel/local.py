"""Workers on this machine: joblib's processes, with the cores divided among them."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from corefkit._util.parallel.worker import Done, Lost, Worker, environment, threads

_worker: Worker


@contextmanager
def _sparing_new_workers() -> Iterator[None]:
    """Ctrl-C is the parent's to deal with. A process started within never sees it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


class LocalWorkers:
    def __init__(self, jobs: int, brief: bytes) -> None:
        self._jobs, self._brief = jobs, brief
        self._executor = self._started()

    def _started(self) -> Any:
        return ProcessPoolExecutor(
            self._jobs,
            initializer=_begin,
            initargs=(self._brief, os.getpid()),
            env=environment(threads() // self._jobs),
        )

    def count(self) -> int:
        return self._jobs

    @_sparing_new_workers()
    def submit(self, item: bytes) -> Any:
        try:
            return self._executor.submit(_run, item)
        except BrokenProcessPool:  # one worker's death ends them all
            self.close()
            self._executor = self._started()
            return self._executor.submit(_run, item)

    def result(self, future: Any) -> Done | Lost:
        try:
            done: Done = future.result()
        except BrokenProcessPool:
            return Lost()
        return done

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _begin(brief: bytes, parent: int) -> None:
    global _worker
    _worker = Worker(brief)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for systems that have no signal mask
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _run(item: bytes) -> Done:
    return _worker.run(item)
