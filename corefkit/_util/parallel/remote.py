"""Workers on a Dask cluster. They need corefkit, but none of this machine's files."""

import asyncio
import os
import secrets
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from corefkit._util.parallel.worker import Executor, Worker, environment
from corefkit._util.progress import note
from corefkit._version import __version__
from corefkit.errors import CorefkitError

try:
    import distributed
except ImportError:
    raise CorefkitError(
        '--scheduler needs Dask.\nInstall it here and on each worker: pip install "corefkit[dask]"'
    ) from None

_CONNECT_SECONDS = 10
_MOST_TASKS_OUT = 1000  # that a thread waits for. Any more wait their turn


class _Brief(distributed.WorkerPlugin):
    """The scheduler hands it to each worker once, and to any that joins later."""

    def __init__(self, brief: bytes) -> None:
        self.worker = Worker(brief)


def _sweeper(owner: str, name: str) -> distributed.SchedulerPlugin:
    """Removes the brief when its client goes, since a command that is killed cannot."""

    # A class within a function is sent whole, so the scheduler needs no corefkit.
    class Sweeper(distributed.SchedulerPlugin):
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                self.sweeping = asyncio.create_task(self.sweep(scheduler))

        async def sweep(self, scheduler: Any) -> None:
            if name in scheduler.worker_plugins:
                await scheduler.unregister_worker_plugin(None, name)
            scheduler.remove_plugin(name)

    return Sweeper()


@contextmanager
def executor(address: str, brief: bytes) -> Iterator[Executor]:
    name = f"corefkit-{secrets.token_hex(6)}"
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CorefkitError(
            f"cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}.\n"
            'Start one with "dask scheduler", and give the address that it prints.'
        ) from None

    waiters = ThreadPoolExecutor(_MOST_TASKS_OUT)

    def size() -> int:
        with suppress(OSError):
            return max(1, len(client.nthreads()))
        raise CancelledError

    def submit(item: bytes) -> Any:
        if client.status != "running":
            raise CancelledError
        with warnings.catch_warnings():
            # Scattered data would be lost with its worker, so a corpus goes within its task.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = client.submit(_run, name, __version__, item, pure=False)
        # Not Dask's own executor, which waits for ever if a finished task is lost with its worker.
        return waiters.submit(future.result)

    try:
        client.register_plugin(_sweeper(client.id, name), name=name)
        try:
            client.register_plugin(_Brief(brief), name=name)
        except ImportError:
            raise _not_installed("a machine of the cluster cannot import corefkit") from None
        if not client.nthreads():
            note(f"Waiting for a worker. Start one with: dask worker {address}")
        yield Executor(submit, size, distributed.KilledWorker)
    except CancelledError:
        raise CorefkitError(
            f"the Dask scheduler at {address} has gone.\n"
            "Start it again, and repeat the command: finished work is kept."
        ) from None
    finally:
        client.close()
        waiters.shutdown(wait=False, cancel_futures=True)


def _run(name: str, version: str, item: bytes) -> object:
    if version != __version__:
        raise _not_installed(f"a worker has corefkit {__version__}, and the command {version}")
    host: Any = distributed.get_worker()
    os.environ.update(environment(host.state.nthreads))
    brief: _Brief = host.plugins[name]
    return brief.worker.run(item)


def _not_installed(cause: str) -> CorefkitError:
    return CorefkitError(f'{cause}.\nInstall the same "corefkit[dask]" on every machine.')
