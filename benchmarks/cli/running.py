"""The commands that run benchmarks."""

import logging
from dataclasses import replace
from typing import Annotated

import typer

from viewshift.benchmarks.cli import options as flag
from viewshift.benchmarks.cli.options import OutputFormat, make_request
from viewshift.benchmarks.lookup import DEFAULT_SUITE, catalogue, find_suite
from viewshift.benchmarks.request import DEFAULT_OUT, DEFAULT_SEEDS, Options
from viewshift.benchmarks.studies import REPRODUCTION_SEEDS, STUDIES
from viewshift.benchmarks.suites import SUITES
from viewshift.errors import InputError

logger = logging.getLogger(__name__)

Suites = Annotated[
    list[str] | None, typer.Argument(help="Names from `viewshift list`, or TOML files.")
]


def run(
    suites: Suites = None,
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
) -> None:
    """Run methods on suites (by default digits-offline), computing only what is missing."""
    chosen = [find_suite(name) for name in dict.fromkeys(suites or [DEFAULT_SUITE])]
    request = make_request(methods, seeds, sets, select, device, tasks)
    from viewshift.benchmarks.cli.sweeping import sweep_and_print

    sweep_and_print(chosen, request, Options(out, jobs, scheduler, timeout), output_format)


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
    from viewshift.benchmarks import planning
    from viewshift.benchmarks.cli import sweeping
    from viewshift.reports.render import render_study_figures

    request = make_request("core", seeds, None, None, device, tasks)
    planning.check_request(list(SUITES.values()), request)
    grids = [grid for name in dict.fromkeys(names) for grid in planning.study_grids(name, request)]
    if not grids:
        raise InputError(f"--tasks {tasks!r} leaves nothing of {', '.join(names)}.")
    options = Options(out, jobs, scheduler, timeout)
    sweep = sweeping.sweep_grids(grids, options, skip_unavailable=True)
    results = sweeping.asked_for(sweep)
    sweeping.show(results, output_format, out)
    for name in results.cells["study"].unique():
        for path in render_study_figures(results, catalogue(), name, out / "figures"):
            logger.info("Plotted %s", path)
    sweeping.exit_if_failed(sweep)


def reproduce(
    suites: Suites = None,
    methods: flag.Methods = "paper",
    tasks: flag.Tasks = None,
    seeds: flag.Seeds = DEFAULT_SEEDS,
    studies: Annotated[bool, typer.Option(help="Run the studies too.")] = True,
    sets: flag.Sets = None,
    jobs: flag.Jobs = None,
    device: flag.Device = "cpu",
    scheduler: flag.Scheduler = None,
    select: flag.Select = None,
    timeout: flag.Timeout = None,
    out: flag.Out = DEFAULT_OUT,
) -> None:
    """Run every suite and study whose data can be had, and write the reproduction report."""
    from viewshift.benchmarks import planning
    from viewshift.benchmarks.cli import sweeping
    from viewshift.reports.render import write_report

    chosen = [find_suite(name) for name in dict.fromkeys(suites or SUITES)]
    request = make_request(methods, seeds, sets, select, device, tasks)
    grids = planning.requested_grids(chosen, request)
    if studies:
        names = {suite.info.name for suite in chosen}
        for name in STUDIES:
            capped = replace(request, seeds=min(seeds, REPRODUCTION_SEEDS.get(name, seeds)))
            grids += [g for g in planning.study_grids(name, capped) if g.suite.info.name in names]
    options = Options(out, jobs, scheduler, timeout)
    sweep = sweeping.sweep_grids(grids, options, skip_unavailable=True)
    write_report(sweep.results, catalogue(chosen), out)
    print(out / "report.html")
    sweeping.exit_if_failed(sweep)
