"""The commands for a user's own files."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from viewshift.benchmarks.cli import options as flag
from viewshift.benchmarks.cli import own_options as own
from viewshift.benchmarks.cli.options import OutputFormat, make_request
from viewshift.benchmarks.request import (
    DEFAULT_METHOD,
    DEFAULT_OUT,
    DEFAULT_SEEDS,
    Options,
    parse_overrides,
)
from viewshift.errors import InputError

logger = logging.getLogger(__name__)


def compare(
    source: own.Source,
    target: own.Target,
    label: own.Label,
    views: own.Views = None,
    categories: own.Categories = None,
    ignore: own.Ignore = None,
    gaps: own.Gaps = None,
    scale: own.Scale = "source",
    sep: own.Sep = None,
    decimal: own.Decimal = None,
    encoding: own.Encoding = None,
    skip_rows: own.SkipRows = None,
    sheet: own.Sheet = None,
    methods: flag.Methods = "core",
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
    """Compare methods on your own source and target files.

    Where the files differ, give a reading option twice: for the source, then for the target.
    """
    roles = own.make_roles(label, views, categories, ignore, gaps)
    for_source, for_target = own.make_readings(
        2, sep=sep, decimal=decimal, encoding=encoding, skip_rows=skip_rows, sheet=sheet
    )
    request = make_request(methods, seeds, sets, select, device)
    from viewshift.benchmarks.user_recipe import recipe_for_pair
    from viewshift.benchmarks.user_suite import UserData
    from viewshift.datasets.user.summary import describe, describe_shift

    data = UserData(recipe_for_pair((source, target), (for_source, for_target), roles, scale))
    pair = data.pair(*data.tasks)
    summary = "\n".join([*describe(pair), *describe_shift(pair), ""])
    # Markdown is for reading. The other formats are for programs, and must stand alone.
    if output_format is OutputFormat.MD:
        print(f"```\n{summary}```\n", flush=True)
    else:
        logger.info("%s", summary)
    from viewshift.benchmarks.cli.sweeping import sweep_and_print

    sweep_and_print([data.suite()], request, Options(out, jobs, scheduler, timeout), output_format)


def fit(
    source: own.Source,
    target: own.Target,
    label: own.Label,
    model: Annotated[Path, Option("--model", help="The model file to write.")],
    views: own.Views = None,
    categories: own.Categories = None,
    ignore: own.Ignore = None,
    gaps: own.Gaps = None,
    scale: own.Scale = "source",
    sep: own.Sep = None,
    decimal: own.Decimal = None,
    encoding: own.Encoding = None,
    skip_rows: own.SkipRows = None,
    sheet: own.Sheet = None,
    method: Annotated[str, Option("--method", help="From `viewshift list`.")] = DEFAULT_METHOD,
    sets: flag.Sets = None,
    select: flag.Select = None,
    seed: Annotated[int, Option("--seed", min=0, max=2**31 - 1, help="The random seed.")] = 0,
    device: flag.Device = "cpu",
) -> None:
    """Fit one method on your own files, and save it with its preprocessing.

    Where the files differ, give a reading option twice: for the source, then for the target.
    """
    roles = own.make_roles(label, views, categories, ignore, gaps)
    for_source, for_target = own.make_readings(
        2, sep=sep, decimal=decimal, encoding=encoding, skip_rows=skip_rows, sheet=sheet
    )
    overrides = parse_overrides(sets)
    if others := sorted(set(overrides) - {method}):
        raise InputError(f"--set names {others[0]!r}, but the method is {method}; see --method.")
    from viewshift.benchmarks.predictor import fit_predictor
    from viewshift.datasets.user.writing import check_output

    check_output(model, [source, target])
    predictor = fit_predictor(
        source,
        target,
        **vars(roles),
        scale=scale,
        method=method,
        parameters=overrides.get(method),
        select=select,
        seed=seed,
        device=device,
        reading=(for_source, for_target),
    )
    predictor.save(model)
    logger.info("Saved %s to %s.", method, model)


def predict(
    model: Annotated[Path, Argument(help="A file from `viewshift fit`.")],
    file: Annotated[Path, Argument(help="The rows to label.")],
    output: Annotated[
        Path | None,
        Option("--output", help="A .csv, .tsv, .xlsx or .parquet file.", show_default="stdout"),
    ] = None,
    sep: own.Sep = None,
    decimal: own.Decimal = None,
    encoding: own.Encoding = None,
    skip_rows: own.SkipRows = None,
    sheet: own.Sheet = None,
) -> None:
    """Label a file's rows with a saved model."""
    (reading,) = own.make_readings(
        1, sep=sep, decimal=decimal, encoding=encoding, skip_rows=skip_rows, sheet=sheet
    )
    from viewshift.benchmarks.predictor import Predictor
    from viewshift.datasets.user.reading import read_table
    from viewshift.datasets.user.writing import check_output, check_output_format, write_predictions

    if output is not None:
        check_output(output, [model, file])
        check_output_format(output)
    predictor = Predictor.load(model)
    table = read_table(file, reading)
    write_predictions(table, predictor.predict_table(table), output)
    if output is not None:
        logger.info("Wrote %d rows to %s.", len(table), output)
