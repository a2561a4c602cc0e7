"""What a worker process does.

A new worker imports this module first. So it must not import NumPy, directly or not: some
libraries, such as Apple's Accelerate, read their number of threads only as they load.
"""

import ctypes
import gc
import multiprocessing
import os
import pickle
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.context import SpawnContext, SpawnProcess
from types import ModuleType
from typing import TYPE_CHECKING

import psutil
from threadpoolctl import threadpool_limits


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Import with the garbage collector off, which saves time: modules are never garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


if TYPE_CHECKING:
    from viewshift.benchmarks.planning.cell import Cell
    from viewshift.benchmarks.storage.record import Record

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

# From glibc's malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 2**28
SECONDS_TO_END = 1

_latest_draw: dict[int, bytes] = {}
_values_to_set: list[bytes] = []


class _WorkerProcess(SpawnProcess):
    """A worker that does not run the user's script again, so that the script needs no guard."""

    _starting = threading.Lock()

    def start(self) -> None:
        with self._starting:
            script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script

    def terminate(self) -> None:
        started = _descendants(self.pid) if self.is_alive() else []
        super().terminate()
        _end(started)


class WorkerContext(SpawnContext):
    Process = _WorkerProcess


class RowsNotHereError(Exception):
    """The worker was to have these rows from an earlier cell, but has been replaced since."""


def prepare(modules: list[str], module_values: bytes) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # The variables reach libraries that are not loaded yet, and threadpoolctl those that are.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    threadpool_limits(1)
    _keep_freed_memory()
    # Standard output belongs to the tables.
    os.dup2(2, 1)
    with lasting_imports():
        for module in ["viewshift.benchmarks.running.execution", *modules]:
            # Importing now keeps it out of the first cell's timeout. That cell reports any fault.
            with suppress(Exception):
                import_module(module)
    _values_to_set[:] = filter(None, [module_values])


def run_on_draw(cell: "Cell", draw: int, pickled_task: bytes | None) -> "Record":
    """The rows stay pickled, so that each cell has a copy that no earlier method has changed."""
    from viewshift.benchmarks.running.execution import failure, run_cell
    from viewshift.benchmarks.running.module_values import set_module_values

    if pickled_task is not None:
        _latest_draw.clear()
        _latest_draw[draw] = pickled_task
    if draw not in _latest_draw:
        raise RowsNotHereError
    try:
        if _values_to_set and cell.is_users:
            set_module_values(_values_to_set[0])
            _values_to_set.clear()
        return run_cell(cell, pickle.loads(_latest_draw[draw]))
    # A worker ignores Ctrl-C, so even a KeyboardInterrupt is the method's own.
    except BaseException as error:
        return failure(cell, error)


def _keep_freed_memory() -> None:
    """glibc hands large arrays back at once, and the next then pays a fault for each page."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, KEPT_BYTES)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _end(_descendants(os.getpid()))
        os._exit(1)


def _descendants(pid: int | None) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return list(psutil.Process(pid).children(recursive=True))
    return []


def _end(processes: list[psutil.Process]) -> None:
    """End what a method has started, which would otherwise outlive its worker."""
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(processes, timeout=SECONDS_TO_END)[1]:
        with suppress(psutil.Error):
            process.kill()
