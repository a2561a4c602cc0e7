"""Showing a sweep's results, and ending with its status."""

import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from viewshift.atomic import write_text
from viewshift.benchmarks.outcome import BenchmarkResults, asked_for
from viewshift.benchmarks.planning.batches import requested_grids
from viewshift.benchmarks.planning.request import Options, Request
from viewshift.benchmarks.running.runner import Sweep
from viewshift.benchmarks.running.sweeping import sweep_grids
from viewshift.benchmarks.suites.lookup import catalogue
from viewshift.benchmarks.suites.suite import Suite
from viewshift.catalogue import Catalogue
from viewshift.cli.options import OutputFormat
from viewshift.reports import render
from viewshift.reports.results import Results


def print_run(outcome: BenchmarkResults, output_format: OutputFormat, out: Path) -> None:
    """Print the tables of the tasks that were run; after a sweep, without the long notes."""
    results = outcome.results if outcome.sweep is None else asked_for(outcome.sweep)
    _write(results, outcome.catalogue, output_format, out, brief=outcome.sweep is not None)


def sweep_and_print(
    suites: Sequence[Suite], request: Request, options: Options, output_format: OutputFormat
) -> None:
    """Run the request and print its tasks' tables. Exit with status 1 if a cell failed.

    Only programs written for version 0.1.0 call it.
    """
    sweep = sweep_grids(requested_grids(suites, request), options)
    print_run(BenchmarkResults.of_sweep(sweep, catalogue(suites)), output_format, options.out)
    exit_if_failed(sweep)


def show(
    results: Results, output_format: OutputFormat, out: Path, suites: Sequence[Suite] = ()
) -> None:
    """Print these results' tables. Only programs written for version 0.1.0 call it."""
    _write(results, catalogue(suites), output_format, out)


def exit_if_failed(sweep: Sweep | None) -> None:
    if sweep is not None and (sweep.failed or sweep.failed_downloads):
        raise typer.Exit(1)


def _write(
    results: Results, known: Catalogue, output_format: OutputFormat, out: Path, brief: bool = False
) -> None:
    if output_format is OutputFormat.HTML:
        write_text(out / "report.html", render.render_page(results, known))
        print(out / "report.html")
    else:
        sys.stdout.write(render.render_tables(results, known, output_format.value, brief))
