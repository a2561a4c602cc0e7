"""A sweep: compute the cells that the store lacks, keep each as it ends, and track them."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from joblib import cpu_count

from viewshift.benchmarks.planning.batches import CellBatch
from viewshift.benchmarks.planning.cell import Cell
from viewshift.benchmarks.planning.request import Options
from viewshift.benchmarks.running.cluster import ClusterWorkers
from viewshift.benchmarks.running.dispatch import dispatch
from viewshift.benchmarks.running.progress import progress_bar
from viewshift.benchmarks.running.workers import LocalWorkers, Workers
from viewshift.benchmarks.storage.background_sync import BackgroundSync
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store
from viewshift.reports.results import Results

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sweep:
    records: list[Record]
    """One for each cell that was asked for."""
    n_computed: int
    results: Results
    """The whole store's table."""
    failed_downloads: tuple[str, ...] = ()
    """The suites that were not run, since their data did not arrive."""

    @property
    def failed(self) -> list[Record]:
        return [record for record in self.records if record.status == "failed"]

    def summary(self) -> str:
        counts = Counter(record.status for record in self.records)
        return (
            f"{len(self.records)} cells: {self.n_computed} computed, "
            f"{len(self.records) - self.n_computed} reused; "
            f"{counts['failed']} failed, {counts['skipped']} skipped."
        )


def run_sweep(batches: Sequence[CellBatch], options: Options, store: Store | None = None) -> Sweep:
    """`store` is that of `options.out`, if some of it has been read already."""
    store, started = store or Store(options.out), time.time()
    store.create()
    cells = {cell.key: cell for batch in batches for cell in batch.cells}

    def is_missing(cell: Cell) -> bool:
        # Asked again just before a cell starts, since another sweep may have finished it.
        record = store.get(cell.key)
        return record is None or not record.is_final

    n_computed = 0
    sync = BackgroundSync(options.out, (), store)
    try:
        with closing(compute(_each_cell_once(batches), options, is_missing)) as records:
            for record in records:
                sync.add(store.put(replace(record, requested=started)))
                n_computed += 1
    except BaseException:
        sync.abandon()
        with suppress(OSError):
            store.write_results()
        raise
    store.renew(cells.values(), started)
    results = store.write_results()
    sync.finish()
    return Sweep(list(filter(None, map(store.get, cells))), n_computed, results)


def compute(
    batches: Sequence[CellBatch],
    options: Options,
    is_wanted: Callable[[Cell], bool] = lambda _: True,
) -> Generator[Record, None, None]:
    """Yield each wanted cell's record as it ends, under a progress bar."""
    batches = [CellBatch(batch.suite, list(filter(is_wanted, batch.cells))) for batch in batches]
    if not (cells := [cell for batch in batches for cell in batch.cells]):
        return
    workers = _start_workers(options, cells)
    try:
        with progress_bar(len(cells)) as update:
            for done, record in enumerate(dispatch(batches, workers, is_wanted), start=1):
                update(done, record.cell.suite)
                if record.status == "failed":
                    logger.warning("%s failed: %s", record.cell.name, record.reason)
                yield record
    finally:
        # Each takes a moment to stop, which would add up on a machine with many cores.
        with ThreadPoolExecutor(len(workers)) as threads:
            list(threads.map(lambda each: each.close(), workers))


def _each_cell_once(batches: Sequence[CellBatch]) -> list[CellBatch]:
    """Two parts of a study may ask for the same cell."""
    first = {cell.key: cell for batch in reversed(batches) for cell in batch.cells}
    return [
        CellBatch(b.suite, [cell for cell in b.cells if first[cell.key] is cell]) for b in batches
    ]


def _start_workers(options: Options, cells: Sequence[Cell]) -> list[Workers]:
    """Each local process has a queue of its own, so that a draw's cells can stay with it."""
    modules = {module for cell in cells for module in cell.modules}
    if options.scheduler:
        return [ClusterWorkers(options.scheduler, options.timeout, modules)]
    jobs = min(options.jobs or cpu_count(), len(cells))
    return [LocalWorkers(1, options.timeout, modules) for _ in range(jobs)]
