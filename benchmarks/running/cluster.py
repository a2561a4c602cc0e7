"""Running cells on a dask.distributed cluster. Its workers need no shared disk."""

import multiprocessing
import os
import pickle
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Any

from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.running.workers import LocalWorkers
from viewshift.benchmarks.storage.record import Record
from viewshift.errors import InputError, install_advice
from viewshift.tasks import Task

CONNECT_SECONDS = 15
DATA_KEY_PREFIX = "viewshift_data-"

_this_thread = threading.local()


class ClusterWorkers:
    def __init__(self, address: str, timeout: float | None, modules: Iterable[str]) -> None:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise InputError(f"--scheduler needs dask. {install_advice('cluster')}") from None
        # Tasks go through the scheduler on purpose: scattered data would die with its worker.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"})
        connect: Any = Client
        try:
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No dask scheduler answers at {address}: {error}") from None
        self._timeout, self._modules = timeout, sorted(modules)
        self._draw: tuple[str, Any] | None = None
        self._under_way: set[Any] = set()

    def capacity(self) -> int:
        try:
            return 8 * max(1, int(sum(self._client.nthreads().values())))
        except Exception as error:
            raise InputError(
                f"The dask scheduler has gone ({error}). Run again to go on."
            ) from None

    def submit(self, cell: Cell, task: Task) -> "Future[Record]":
        # The cells of a draw come together and share one dependency, which a worker fetches once.
        if self._draw is None or self._draw[0] != cell.draw:
            key = DATA_KEY_PREFIX + cell.draw
            self._draw = cell.draw, self._client.submit(pickle.loads, pickle.dumps(task), key=key)
        outcome: Future[Record] = Future()

        def settle(remote: Any) -> None:
            self._under_way.discard(remote)
            try:
                outcome.set_result(Record.from_json(remote.result()))
            except BaseException as error:
                outcome.set_result(Record(cell, "failed", f"The cluster lost it: {error!r}"))

        arguments = pickle.dumps((cell, self._timeout, self._modules))
        remote = self._client.submit(_run_on_worker, arguments, self._draw[1], pure=False)
        self._under_way.add(remote)
        remote.add_done_callback(settle)
        return outcome

    def close(self) -> None:
        self._client.close()


def _run_on_worker(arguments: bytes, task: Task) -> str:
    """Compute in a child process, exactly as a local sweep does: one thread, and a hard timeout."""
    cell, timeout, modules = pickle.loads(arguments)
    if getattr(_this_thread, "settings", None) != (timeout, modules):
        if hasattr(_this_thread, "workers"):
            _this_thread.workers.close()
        # A daemon may have no children, lest they be orphaned. Ours exit with their parent.
        multiprocessing.current_process().daemon = False
        # dask sets this so that its workers hand memory back at once, which slows every large
        # allocation. It is read when a process starts, so only our child is spared.
        os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)
        _this_thread.workers = LocalWorkers(1, timeout, modules)
        _this_thread.settings = timeout, modules
    record: Record = _this_thread.workers.submit(cell, task).result()
    return record.to_json()
