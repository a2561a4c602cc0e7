"""Running cells in processes on this machine."""

import pickle
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor, Future
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import Protocol

import pebble

from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.running.inside_worker import (
    RowsNotHereError,
    prepare,
    run_on_draw,
)
from viewshift.benchmarks.storage.record import Record
from viewshift.tasks import Task

# A worker can die by no fault of its cell, but a cell that kills two will kill every one.
ATTEMPTS = 2


class Workers(Protocol):
    def capacity(self) -> int:
        """How many cells to keep under way, so that no worker waits."""

    def submit(self, cell: Cell, task: Task) -> "Future[Record]": ...

    def close(self) -> None:
        """Stop at once, abandoning any cell under way."""


class _FreshProcess(SpawnProcess):
    """A worker that does not run the user's script again, so that the script needs no guard."""

    _starting = threading.Lock()

    def start(self) -> None:
        with self._starting:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _FreshContext(SpawnContext):
    Process = _FreshProcess


class LocalWorkers:
    """Each worker has one thread whatever their number, so that results do not depend on it."""

    def __init__(self, jobs: int, timeout: float | None, modules: Iterable[str]) -> None:
        self._jobs, self._timeout, self._modules = jobs, timeout, sorted(modules)
        self._lock = threading.RLock()
        self._closed = False
        self._pool = self._new_pool()
        self._task: Task | None = None
        self._draw = 0, b""

    def capacity(self) -> int:
        return 2 * self._jobs

    def submit(self, cell: Cell, task: Task) -> "Future[Record]":
        outcome: Future[Record] = Future()
        if is_new := task is not self._task:
            self._task, self._draw = task, (self._draw[0] + 1, pickle.dumps(task, protocol=5))
        self._attempt(cell, self._draw, outcome, ATTEMPTS, sends_rows=is_new or self._jobs > 1)
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
        _stop(self._pool)

    def _new_pool(self) -> pebble.ProcessPool:
        return pebble.ProcessPool(
            self._jobs,
            initializer=prepare,
            initargs=[self._modules],
            context=_FreshContext(),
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
            except Exception as error:
                if left > 1 and isinstance(error, pebble.ProcessExpired | BrokenExecutor):
                    self._attempt(cell, draw, outcome, left - 1)
                else:
                    reason = f"Its worker died ({error}); it may have run out of memory."
                    outcome.set_result(Record(cell, "failed", reason))

        arguments = [cell, draw[0], draw[1] if sends_rows else None]
        with self._lock:
            if self._closed:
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
