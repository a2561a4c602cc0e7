"""Running cells in other processes: on this machine, or on a dask cluster with no shared disk."""

import multiprocessing
import os
import pickle
import threading
import uuid
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from typing import Any, Protocol

import pebble

from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.running.inside_worker import (
    RowsNotHereError,
    WorkerContext,
    prepare,
    run_on_draw,
)
from viewshift.benchmarks.storage.record import Record
from viewshift.errors import InputError, install_advice
from viewshift.tasks import Task

# A worker can die by no fault of its cell, but a cell that kills two will kill every one.
ATTEMPTS = 2
CONNECT_SECONDS = 15
DATA_KEY_PREFIX = "viewshift_data-"
# A sweep that is killed cannot close its children on the cluster.
IDLE_SECONDS = 300

_children: dict[tuple[str, int], tuple["LocalWorker", threading.Timer]] = {}
"""In a dask worker, by sweep and thread: the child, and the timer that closes it when idle."""


class Workers(Protocol):
    def capacity(self) -> int:
        """How many cells to keep under way, so that no worker waits."""

    def submit(self, cell: Cell, task: Task) -> "Future[Record]": ...

    def close(self) -> None:
        """Stop at once, abandoning any cell under way."""


class LocalWorker:
    """One process with one thread, so that no result depends on the number of cores."""

    def __init__(self, timeout: float | None, modules: Iterable[str], values: bytes = b"") -> None:
        """`values` is what `module_values` gives."""
        self._timeout, self._setup = timeout, [sorted(modules), values]
        self._lock = threading.RLock()
        self._closed = False
        self._under_way: set[Future[Record]] = set()
        self._pool = self._new_pool()
        self._task: Task | None = None
        self._draw = 0, b""

    def capacity(self) -> int:
        return 2

    def submit(self, cell: Cell, task: Task) -> "Future[Record]":
        outcome: Future[Record] = Future()
        self._under_way.add(outcome)
        outcome.add_done_callback(self._under_way.discard)
        if is_new := task is not self._task:
            self._task, self._draw = task, (self._draw[0] + 1, pickle.dumps(task, protocol=5))
        self._attempt(cell, self._draw, outcome, ATTEMPTS, sends_rows=is_new)
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
        _stop(self._pool)
        # A dask worker's thread may be waiting for one.
        for outcome in list(self._under_way):
            outcome.cancel()

    def _new_pool(self) -> pebble.ProcessPool:
        return pebble.ProcessPool(
            1, initializer=prepare, initargs=self._setup, context=WorkerContext()
        )

    def _attempt(
        self,
        cell: Cell,
        draw: tuple[int, bytes],
        outcome: "Future[Record]",
        left: int,
        sends_rows: bool = True,
    ) -> None:
        """`draw` is a number for the task, and its pickle."""

        def settle(attempt: "Future[Record]") -> None:
            try:
                outcome.set_result(attempt.result())
            except RowsNotHereError:
                self._attempt(cell, draw, outcome, left)
            except TimeoutError:
                reason = f"It ran past the timeout of {self._timeout:g} s."
                outcome.set_result(Record(cell, "failed", reason))
            except BaseException as error:
                if left > 1 and isinstance(error, pebble.ProcessExpired | BrokenExecutor):
                    self._attempt(cell, draw, outcome, left - 1)
                else:
                    reason = f"Its worker died ({error}); it may have run out of memory."
                    outcome.set_result(Record(cell, "failed", reason))

        arguments = [cell, draw[0], draw[1] if sends_rows else None]
        with self._lock:
            if self._closed:
                outcome.cancel()
                return
            try:
                attempt = self._pool.schedule(run_on_draw, arguments, timeout=self._timeout)
            except RuntimeError:
                # A worker killed in the middle of a message breaks the whole pool.
                threading.Thread(target=_stop, args=[self._pool]).start()
                self._pool = self._new_pool()
                attempt = self._pool.schedule(run_on_draw, arguments, timeout=self._timeout)
        attempt.add_done_callback(settle)


def _stop(pool: pebble.ProcessPool) -> None:
    pool.stop()  # type: ignore[no-untyped-call]
    pool.join()


class ClusterWorkers:
    def __init__(
        self, address: str, timeout: float | None, modules: Iterable[str], values: bytes = b""
    ) -> None:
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
        self._sweep, self._setup = uuid.uuid4().hex, (timeout, sorted(modules), values)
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

        arguments = pickle.dumps((cell, self._sweep, self._setup))
        remote = self._client.submit(_run_on_worker, arguments, self._draw[1], pure=False)
        self._under_way.add(remote)
        remote.add_done_callback(settle)
        return outcome

    def close(self) -> None:
        # If the scheduler has gone, the children close when they have been idle.
        with suppress(Exception):
            self._client.cancel(list(self._under_way))
            self._client.run(_close_children, self._sweep, callback_timeout=CONNECT_SECONDS)
        self._client.close()


def _run_on_worker(arguments: bytes, task: Task) -> str:
    """Compute in a child process, exactly as a local sweep does: one thread, and a hard timeout.

    Each sweep has children of its own, which import the method as it then is.
    """
    cell, sweep, setup = pickle.loads(arguments)
    place = sweep, threading.get_ident()
    if waiting := _children.pop(place, None):
        child, timer = waiting
        timer.cancel()
    else:
        # A daemon may have no children, lest they be orphaned. Ours exit with their parent.
        multiprocessing.current_process().daemon = False
        # dask sets this so that its workers hand memory back at once, which slows every large
        # allocation. It is read when a process starts, so only our child is spared.
        os.environ.pop("MALLOC_TRIM_THRESHOLD_", None)
        child = LocalWorker(*setup)
    timer = threading.Timer(IDLE_SECONDS, _close_child, [place])
    timer.daemon = True
    _children[place] = child, timer
    try:
        return child.submit(cell, task).result().to_json()
    finally:
        timer.start()


def _close_children(sweep: str) -> None:
    for place in [place for place in list(_children) if place[0] == sweep]:
        _close_child(place)


def _close_child(place: tuple[str, int]) -> None:
    if found := _children.pop(place, None):
        child, timer = found
        timer.cancel()
        child.close()
