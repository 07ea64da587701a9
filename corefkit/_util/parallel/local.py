"""Workers on this machine: joblib's processes, with the cores divided among them."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor, process_executor

from corefkit._util.parallel.worker import Executor, Worker, environment, threads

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


@contextmanager
def executor(jobs: int, brief: bytes) -> Iterator[Executor]:
    settings = {"initargs": (brief, os.getpid()), "env": environment(threads() // jobs)}
    processes = ProcessPoolExecutor(jobs, initializer=_begin, **settings)

    @_sparing_new_workers()
    def submit(item: bytes) -> Any:
        nonlocal processes
        try:
            return processes.submit(_run, item)
        except BrokenProcessPool:  # one worker's death ends them all
            processes.shutdown(kill_workers=True)
            processes = ProcessPoolExecutor(jobs, initializer=_begin, **settings)
            return processes.submit(_run, item)

    try:
        yield Executor(submit, lambda: jobs, BrokenProcessPool)
    finally:
        processes.shutdown(kill_workers=True)


def _begin(brief: bytes, parent: int) -> None:
    global _worker
    _worker = Worker(brief)
    # loky takes 300 MB of growth for a leak, as a long document causes, and would start a new
    # worker that must load the model again. It has no setting for this.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # for systems that have no signal mask
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers. On Windows, `getppid` would never change."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(1)


def _run(item: bytes) -> object:
    return _worker.run(item)
