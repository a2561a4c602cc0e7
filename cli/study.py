"""`viewshift study`."""

import logging
from typing import Annotated

import typer

from viewshift.benchmarks.planning.request import DEFAULT_OUT, DEFAULT_SEEDS, Options
from viewshift.benchmarks.planning.studies import STUDIES
from viewshift.cli import options as flag
from viewshift.cli.options import OutputFormat, make_request

logger = logging.getLogger(__name__)


def study(
    names: Annotated[list[str], typer.Argument(help=f"Any of: {', '.join(STUDIES)}.")],
    tasks: flag.Tasks = None,
    seeds: flag.Seeds = DEFAULT_SEEDS,
    jobs: flag.Jobs = None,
    device: flag.Device = "cpu",
    scheduler: flag.Scheduler = None,
    timeout: flag.Timeout = None,
    out: flag.Out = DEFAULT_OUT,
    output_format: flag.Format = OutputFormat.MD,
) -> None:
    """Run studies from the papers, print their tables and plot them into OUT/figures."""
    from viewshift.benchmarks.api import run_studies
    from viewshift.cli.sweeping import exit_if_failed, print_run
    from viewshift.reports.render import render_study_figures

    request = make_request("core", seeds, None, None, device, tasks)
    outcome = run_studies(names, request, Options(out, jobs, scheduler, timeout))
    print_run(outcome, output_format, out)
    for name in outcome.cells["study"].unique():
        for path in render_study_figures(outcome.results, outcome.catalogue, name, out / "figures"):
            logger.info("Plotted %s", path)
    exit_if_failed(outcome.sweep)
