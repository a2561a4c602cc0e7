"""`viewshift yardstick`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from viewshift.arguments import split_names
from viewshift.cli import options as flag


def yardstick(
    suites: flag.Suites = None,
    seeds: flag.Seeds = 1,
    first_seed: Annotated[int, typer.Option(min=0, help="The seed to start from.")] = 0,
    tasks: Annotated[int, typer.Option(min=1, help="How many tasks of a suite per seed.")] = 1,
    rows: Annotated[int, typer.Option(min=20, help="The most rows of each domain.")] = 500,
    columns: Annotated[int, typer.Option(min=1, help="The most columns of each view.")] = 1000,
    labels: Annotated[int, typer.Option(min=0, help="How many target labels to suggest.")] = 20,
    conditions: Annotated[
        str, typer.Option(help="Comma-separated: the protocols to measure under.")
    ] = "plain,label_shift,target_classes",
    output: Annotated[Path | None, typer.Option(help="A CSV file for each case's figures.")] = None,
) -> None:
    """Measure what `fit` gives a user, with its defaults, on every suite's unscaled rows."""
    from viewshift.benchmarks.suites import SUITES
    from viewshift.benchmarks.suites.lookup import find_suite
    from viewshift.benchmarks.yardstick.cases import list_cases
    from viewshift.benchmarks.yardstick.measuring import measure_cases
    from viewshift.benchmarks.yardstick.summary import render_summary, summarise
    from viewshift.datasets.tables.writing import check_output

    if output is not None:
        check_output(output, [])
    chosen = [find_suite(name) for name in suites or SUITES]
    cases = list_cases(
        chosen, split_names(conditions), range(first_seed, first_seed + seeds), tasks
    )
    # What each fit has to say would bury the table.
    logging.getLogger("viewshift").setLevel(logging.ERROR)
    logging.getLogger("viewshift.benchmarks.yardstick").setLevel(logging.INFO)
    print(render_summary(summarise(measure_cases(cases, rows, columns, labels, output))))
