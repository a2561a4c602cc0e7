"""The commands that run benchmarks: `run`, `study` and `reproduce`."""

import io
import logging
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viewshift.arguments import DEFAULT_SEEDS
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
    config: Annotated[
        Path | None, typer.Option(help="An experiment file. A flag beside it replaces its key.")
    ] = None,
    tasks: flag.Tasks = None,
    cells: CellFlags,
    workers: WorkerFlags,
    output_format: flag.Format = OutputFormat.MD,
) -> None:
    """Run methods on suites (by default digits-offline), computing only what is missing."""
    from viewshift.benchmarks.running.inside_worker import lasting_imports

    with lasting_imports():
        from viewshift.benchmarks import api
        from viewshift.benchmarks.planning.request import Options

    flags = {name: value for name, value in vars(cells).items() if name != "device"}
    experiment = api.experiment_of(config, suites=suites or None, tasks=tasks, **flags)
    plots = {axis: re.sub(r"[^\w.-]", "_", axis) for axis in experiment.grid_axes()}
    check_outputs(workers.out, output_format, plots.values())
    outcome = api.run_experiment(experiment, cells.device, Options(**vars(workers)))
    print_tables(outcome, output_format, workers.out)
    for setting, name in plots.items():
        _save_plot(outcome, setting, workers.out, name)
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
    check_outputs(workers.out, output_format, names)
    outcome = run_studies(names, request, Options(**vars(workers)))
    print_tables(outcome, output_format, workers.out)
    for name in outcome.cells["study"].unique():
        for path in render_study_figures(outcome.results, outcome.catalogue, name, workers.out):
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
    from viewshift.benchmarks.planning.request import Options
    from viewshift.benchmarks.planning.studies import STUDIES
    from viewshift.reports.own_files import check_report_replaceable
    from viewshift.reports.render import write_report

    flags = {"methods": methods, "tasks": tasks, "seeds": seeds, "set": sets, "select": select}
    experiment = api.reproduction(published, studies, suites=suites or None, **flags)
    check_report_replaceable(workers.out, STUDIES)
    outcome = api.reproduce(experiment, device, Options(**vars(workers)))
    write_report(outcome.whole_folder, outcome.catalogue, workers.out)
    print(workers.out / "report.html")
    exit_if_failed(outcome)


def check_outputs(out: Path, output_format: OutputFormat, figures: Iterable[str] = ()) -> None:
    """Refuse now, rather than after the work, to replace a file of the user's."""
    from viewshift.reports.own_files import check_replaceable

    page = ["report.html"] if output_format is OutputFormat.HTML else []
    check_replaceable(out, [*page, *(f"figures/{name}.svg" for name in figures)])


def print_tables(outcome: "BenchmarkResults", output_format: OutputFormat, out: Path) -> None:
    """Print the tables of the tasks that were run; after a sweep, without the long notes."""
    from viewshift.benchmarks.outcome import printed
    from viewshift.reports.own_files import write_files

    text = printed(outcome, output_format.value)
    if output_format is OutputFormat.HTML:
        print(*write_files(out, {"report.html": text}))
    else:
        sys.stdout.write(text)


def exit_if_failed(outcome: "BenchmarkResults") -> None:
    if outcome.sweep is not None and (outcome.sweep.failed or outcome.sweep.failed_downloads):
        raise typer.Exit(1)


def _save_plot(outcome: "BenchmarkResults", setting: str, out: Path, name: str) -> None:
    from viewshift.reports.own_files import write_files

    try:
        figure = outcome.plot(setting)
    except InputError as error:
        logger.warning("%s is not plotted. %s", setting, error)
        return
    figure.savefig(drawing := io.BytesIO(), format="svg")
    logger.info("Plotted %s", *write_files(out, {f"figures/{name}.svg": drawing.getvalue()}))
