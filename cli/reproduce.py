"""`viewshift reproduce`."""

from typing import Annotated

import typer

from viewshift.benchmarks.planning.request import DEFAULT_OUT, DEFAULT_SEEDS, Options
from viewshift.cli import options as flag
from viewshift.cli.options import make_request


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
    jobs: flag.Jobs = None,
    device: flag.Device = "cpu",
    scheduler: flag.Scheduler = None,
    select: flag.Select = None,
    timeout: flag.Timeout = None,
    out: flag.Out = DEFAULT_OUT,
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
    from viewshift.cli.sweeping import exit_if_failed
    from viewshift.reports.render import write_report

    run, usual_methods = (api.repeat_published, "all") if published else (api.reproduce, "paper")
    methods = usual_methods if methods is None else methods
    request = make_request(methods, seeds, sets, select, device, tasks)
    outcome = run(suites, request, Options(out, jobs, scheduler, timeout), studies)
    write_report(outcome.whole_folder, outcome.catalogue, out)
    print(out / "report.html")
    exit_if_failed(outcome.sweep)
