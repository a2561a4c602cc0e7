"""The commands that run benchmarks: `run`, `study` and `reproduce`."""

import logging
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewshift.arguments import DEFAULT_SEEDS, parse_grid
from viewshift.atomic import atomic_write, write_text
from viewshift.cli import options as flag
from viewshift.cli.options import CellFlags, OutputFormat, WorkerFlags, takes_flags
from viewshift.errors import InputError

if TYPE_CHECKING:
    from viewshift.benchmarks.outcome import BenchmarkResults

logger = logging.getLogger(__name__)


@takes_flags()
def run(
    suites: flag.Suites = None,
    *,
    tasks: flag.Tasks = None,
    cells: CellFlags,
    workers: WorkerFlags,
    output_format: flag.Format = OutputFormat.MD,
) -> None:
    """Run methods on suites (by default digits-offline), computing only what is missing."""
    from viewshift.benchmarks.running.inside_worker import lasting_imports

    with lasting_imports():
        from viewshift.benchmarks import api
        from viewshift.benchmarks.suites.lookup import DEFAULT_SUITE

    outcome = api.run(suites or DEFAULT_SUITE, tasks=tasks, **vars(cells), **vars(workers))
    print_tables(outcome, output_format, workers.out)
    for setting in parse_grid(cells.grid):
        _save_plot(outcome, setting, workers.out / "figures")
    exit_if_failed(outcome)


@takes_flags()
def study(
    names: Annotated[list[str], typer.Argument(help="Studies from `viewshift list`.")],
    tasks: flag.Tasks = None,
    seeds: flag.Seeds = DEFAULT_SEEDS,
    device: flag.Device = "cpu",
    *,
    workers: WorkerFlags,
    output_format: flag.Format = OutputFormat.MD,
) -> None:
    """Run studies from the papers, print their tables and plot them into OUT/figures."""
    from viewshift.benchmarks.api import run_studies
    from viewshift.benchmarks.planning.request import Options, as_request
    from viewshift.reports.render import render_study_figures

    request = as_request("core", tasks, seeds, None, None, None, device)
    outcome = run_studies(names, request, Options(**vars(workers)))
    print_tables(outcome, output_format, workers.out)
    folder = workers.out / "figures"
    for name in outcome.cells["study"].unique():
        for path in render_study_figures(outcome.results, outcome.catalogue, name, folder):
            logger.info("Plotted %s", path)
    exit_if_failed(outcome)


@takes_flags()
def reproduce(
    suites: flag.Suites = None,
    methods: Annotated[
        str | None,
        typer.Option(help="As for `run`.", show_default="paper; with --published, all"),
    ] = None,
    tasks: flag.Tasks = None,
    seeds: flag.Seeds = DEFAULT_SEEDS,
    studies: Annotated[bool, typer.Option(help="Run the studies too.")] = True,
    sets: flag.Sets = None,
    select: flag.Select = None,
    device: flag.Device = "cpu",
    *,
    workers: WorkerFlags,
    published: Annotated[
        bool,
        typer.Option(
            "--published",
            help="Run the cells of the published results. Suites, methods and tasks narrow them.",
        ),
    ] = False,
) -> None:
    """Run the two papers' suites and studies, or those named, and write the report.

    A suite whose data is absent offline is named and skipped. A failed download gives status 1.
    """
    from viewshift.benchmarks import api
    from viewshift.benchmarks.planning.request import Options, as_request
    from viewshift.reports.render import write_report

    if methods is None:
        methods = "all" if published else "paper"
    request = as_request(methods, tasks, seeds, sets, None, select, device)
    outcome = api.reproduce(suites, request, Options(**vars(workers)), studies, published)
    write_report(outcome.whole_folder, outcome.catalogue, workers.out)
    print(workers.out / "report.html")
    exit_if_failed(outcome)


def print_tables(outcome: "BenchmarkResults", output_format: OutputFormat, out: Path) -> None:
    """Print the tables of the tasks that were run; after a sweep, without the long notes."""
    from viewshift.benchmarks.outcome import printed

    text = printed(outcome, output_format.value)
    if output_format is OutputFormat.HTML:
        out.mkdir(parents=True, exist_ok=True)
        write_text(out / "report.html", text)
        print(out / "report.html")
    else:
        sys.stdout.write(text)


def exit_if_failed(outcome: "BenchmarkResults") -> None:
    if outcome.sweep is not None and (outcome.sweep.failed or outcome.sweep.failed_downloads):
        raise typer.Exit(1)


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
