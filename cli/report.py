"""`viewshift report`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from viewshift.benchmarks.planning.request import DEFAULT_OUT
from viewshift.cli import options as flag
from viewshift.cli.options import OutputFormat
from viewshift.errors import InputError

if TYPE_CHECKING:
    from viewshift.benchmarks.outcome import BenchmarkResults

logger = logging.getLogger(__name__)

_WRITERS = {"md": "to_markdown", "latex": "to_latex", "csv": "to_csv"}


def report(
    out: flag.Out = DEFAULT_OUT,
    output_format: flag.Format = OutputFormat.MD,
    export: Annotated[
        Path | None,
        Option(help="Write the CSV files, tables, figures and verdicts into this folder."),
    ] = None,
    suite: Annotated[str | None, Option(help="Print this suite's table alone.")] = None,
    methods: Annotated[str | None, Option(help="The table's rows, in order.")] = None,
    against: Annotated[str | None, Option(help="Test every row against this method.")] = None,
) -> None:
    """Render the results in OUT: a store, or a folder that --export wrote.

    With --suite, --methods or --against, print one table, for a paper.
    """
    one_table = bool(suite or methods or against)
    if one_table and (export is not None or output_format not in _WRITERS):
        raise InputError(
            "--suite, --methods and --against print one table, as md, latex or csv. "
            "Leave them out for --export or --format html."
        )
    from viewshift.cli.sweeping import print_run
    from viewshift.reports.render import write_report

    loaded = _load_and_refresh(out)
    if one_table:
        table = loaded.table(against, suite=suite, methods=methods)
        print(getattr(table, _WRITERS[output_format])().rstrip("\n"))
    elif export is None:
        print_run(loaded, output_format, out)
    else:
        export.mkdir(parents=True, exist_ok=True)
        loaded.results.write(export)
        for path in write_report(loaded.results, loaded.catalogue, export):
            print(path)


def _load_and_refresh(out: Path) -> "BenchmarkResults":
    from viewshift.benchmarks.api import load_results, loaded_from
    from viewshift.benchmarks.storage.store import Store
    from viewshift.reports.results import CELLS_FILE

    if not (store := Store(out)).exists():
        return load_results(out)
    try:
        results = store.write_results()
    except OSError as error:
        logger.warning("%s was not refreshed: %s.", out / CELLS_FILE, error.strerror)
        results = store.results()
    return loaded_from(out, results)
