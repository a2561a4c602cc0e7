"""`viewshift run`."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING

from viewshift.atomic import atomic_write
from viewshift.benchmarks.importing import lasting_imports
from viewshift.benchmarks.planning.request import DEFAULT_OUT, DEFAULT_SEEDS, parse_grid
from viewshift.benchmarks.suites.lookup import DEFAULT_SUITE
from viewshift.cli import options as flag
from viewshift.cli.options import OutputFormat
from viewshift.errors import InputError

if TYPE_CHECKING:
    from viewshift.benchmarks.outcome import BenchmarkResults

logger = logging.getLogger(__name__)


def run(
    suites: flag.Suites = None,
    methods: flag.Methods = "core",
    tasks: flag.Tasks = None,
    seeds: flag.Seeds = DEFAULT_SEEDS,
    sets: flag.Sets = None,
    jobs: flag.Jobs = None,
    device: flag.Device = "cpu",
    scheduler: flag.Scheduler = None,
    select: flag.Select = None,
    timeout: flag.Timeout = None,
    out: flag.Out = DEFAULT_OUT,
    output_format: flag.Format = OutputFormat.MD,
    grids: flag.Grids = None,
) -> None:
    """Run methods on suites (by default digits-offline), computing only what is missing."""
    with lasting_imports():
        from viewshift.benchmarks import api
        from viewshift.cli.sweeping import exit_if_failed, print_run

    outcome = api.run(
        suites or DEFAULT_SUITE,
        methods,
        tasks=tasks,
        seeds=seeds,
        set=sets,
        grid=grids,
        select=select,
        device=device,
        jobs=jobs,
        scheduler=scheduler,
        timeout=timeout,
        out=out,
    )
    print_run(outcome, output_format, out)
    for setting in parse_grid(grids):
        _save_plot(outcome, setting, out / "figures")
    exit_if_failed(outcome.sweep)


def _save_plot(outcome: "BenchmarkResults", setting: str, folder: Path) -> None:
    try:
        figure = outcome.plot(setting)
    except InputError as error:
        logger.warning("%s is not plotted. %s", setting, error)
        return
    folder.mkdir(exist_ok=True)
    path = folder / (re.sub(r"[^\w.-]", "_", setting) + ".svg")
    with atomic_write(path) as file:
        figure.savefig(file, format="svg")
    logger.info("Plotted %s", path)
