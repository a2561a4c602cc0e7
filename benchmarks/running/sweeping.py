"""Planning several workloads and running them as one sweep."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from viewshift.benchmarks.planning.batches import CellBatch, Workload
from viewshift.benchmarks.planning.request import Options
from viewshift.benchmarks.running.runner import Sweep, run_sweep
from viewshift.benchmarks.storage.plans import RememberedPlans
from viewshift.benchmarks.storage.store import Store
from viewshift.datasets.fetch import DownloadError
from viewshift.errors import DataUnavailableError

logger = logging.getLogger(__name__)


def sweep_grids(
    grids: Sequence[Workload], options: Options, skip_unavailable: bool = False
) -> Sweep:
    """With `skip_unavailable`, a suite whose data cannot be had is named, and the rest are run."""
    batches: list[CellBatch] = []
    unavailable: dict[str, DataUnavailableError] = {}
    plans = RememberedPlans(store := Store(options.out))
    for grid in grids:
        if grid.suite.info.name in unavailable:
            continue
        try:
            batches += plans.plan(grid)
        except DataUnavailableError as error:
            if not skip_unavailable:
                raise
            unavailable[grid.suite.info.name] = error
            logger.warning("Skipping the suite %s. %s", grid.suite.info.name, error)
    if not batches:
        raise DataUnavailableError("There is nothing to run: no suite's data could be had.")
    sweep = run_sweep(batches, options, store)
    plans.save()
    logger.info("%s Results are in %s.", sweep.summary(), options.out)
    failed = [name for name, error in unavailable.items() if isinstance(error, DownloadError)]
    if absent := [name for name in unavailable if name not in failed]:
        logger.warning("Skipped for want of data: %s.", ", ".join(absent))
    if failed:
        logger.warning("Not run, since a download failed: %s. Try again.", ", ".join(failed))
    return replace(sweep, failed_downloads=tuple(failed))
