"""Workers on a Dask cluster. They need corefkit, but none of this machine's files."""

import os
import secrets
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from corefkit._util.parallel.worker import Done, Lost, Worker, environment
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


class _Brief(distributed.WorkerPlugin):
    """The scheduler hands it to each worker once, and to any that joins later."""

    def __init__(self, brief: bytes) -> None:
        self.worker = Worker(brief)


class DaskWorkers:
    def __init__(self, address: str, brief: bytes) -> None:
        self._address, self._name = address, f"corefkit-{secrets.token_hex(6)}"
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise CorefkitError(
                f"cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}.\n"
                'Start one with "dask scheduler", and give the address that it prints.'
            ) from None
        try:
            self._client.register_plugin(_Brief(brief), name=self._name)
        except ImportError:
            self._client.close()
            raise _not_installed("a machine of the cluster cannot import corefkit") from None
        if not self._client.nthreads():
            note(f"Waiting for a worker. Start one with: dask worker {address}")

    def count(self) -> int:
        try:
            return max(1, len(self._client.nthreads()))
        except (OSError, CancelledError):
            raise self._gone() from None

    def submit(self, item: bytes) -> Any:
        if self._client.status != "running":
            raise self._gone()
        with warnings.catch_warnings():
            # Scattered data would be lost with its worker, so a corpus goes within its task.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(_run, self._name, __version__, item, pure=False)

    def result(self, future: Any) -> Done | Lost:
        try:
            done: Done = future.result()
        except distributed.KilledWorker:
            return Lost()
        except CancelledError:
            raise self._gone() from None
        return done

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unregister_worker_plugin(self._name)
        self._client.close()

    def _gone(self) -> CorefkitError:
        return CorefkitError(
            f"the Dask scheduler at {self._address} has gone.\n"
            "Start it again, and repeat the command: finished work is kept."
        )


def _run(name: str, version: str, item: bytes) -> Done:
    if version != __version__:
        raise _not_installed(f"a worker has corefkit {__version__}, and the command {version}")
    host: Any = distributed.get_worker()
    os.environ.update(environment(host.state.nthreads))
    brief: _Brief = host.plugins[name]
    return brief.worker.run(item)


def _not_installed(cause: str) -> CorefkitError:
    return CorefkitError(f'{cause}.\nInstall the same "corefkit[dask]" on every machine.')
