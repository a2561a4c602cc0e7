"""The commands that read a results folder: `report`, `ui`, `diff`, `verify` and `floors`."""

import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from viewshift.arguments import DEFAULT_OUT
from viewshift.cli import options as flag
from viewshift.cli.options import OutputFormat, WorkerFlags, takes_flags
from viewshift.cli.run import print_tables
from viewshift.errors import InputError

logger = logging.getLogger(__name__)

floors_app = Typer(
    help="Keep accuracies from falling.", no_args_is_help=True, rich_markup_mode=None
)

FloorsFile = Annotated[Path, Argument(help="The floors, as CSV.")]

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
    from viewshift.benchmarks.api import refresh_results
    from viewshift.reports.render import write_report

    loaded = refresh_results(out)
    if one_table:
        table = loaded.table(against, suite=suite, methods=methods)
        print(getattr(table, _WRITERS[output_format])().rstrip("\n"))
    elif export is None:
        print_tables(loaded, output_format, out)
    else:
        export.mkdir(parents=True, exist_ok=True)
        loaded.results.write(export)
        for path in write_report(loaded.results, loaded.catalogue, export):
            print(path)


def ui(
    out: flag.Out = DEFAULT_OUT,
    port: Annotated[int, Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 5000,
) -> None:
    """Bring MLflow up to date with OUT, and serve its UI until Ctrl-C."""
    from viewshift.benchmarks.storage.tracking import serve

    serve(out, port)


def diff(
    old: Annotated[Path, Argument(help="A results folder, or one that --export wrote.")],
    new: Annotated[Path, Argument(help="The folder to compare with it.")],
    tolerance: Annotated[
        float, Option(min=0, max=100, help="The points that a method's mean may fall.")
    ] = 1.0,
) -> None:
    """Compare two results folders. Exit with status 1 if a method is worse in NEW, or fails."""
    from viewshift.benchmarks.api import load_results
    from viewshift.reports.changes import Reading, change_table, changes
    from viewshift.reports.tables.formats import markdown

    before, after = load_results(old), load_results(new)
    found = changes(before.results, after.results, after.catalogue, tolerance)
    if all(change.reading is Reading.NOT_COMPARED for change in found):
        raise InputError(f"{old} and {new} have no accuracy of one method on one task in common.")
    print(markdown([change_table(found, tolerance)]), end="")
    if any(change.is_regression for change in found):
        raise Exit(1)


@takes_flags()
def verify(
    workers: WorkerFlags,
    sample: Annotated[int, Option(min=1, help="How many cells to recompute.")] = 10,
    seed: Annotated[int, Option(help="Picks the sample.")] = 0,
) -> None:
    """Recompute a sample of stored cells and compare. Exit with status 1 if any differs."""
    from viewshift.benchmarks.planning.request import Options
    from viewshift.benchmarks.running import verification
    from viewshift.benchmarks.storage.store import latest_records, open_store

    stored = latest_records(open_store(workers.out).records())
    if not (records := verification.sample_records(stored, sample, seed)):
        raise InputError(f"{workers.out} holds no finished cell to verify.")
    checks = verification.verify(records, Options(**vars(workers)))
    for check in checks:
        print(check)
    n_same = sum(not check.problem for check in checks)
    print(f"{n_same} of {len(checks)} cells gave the same predictions.")
    if n_same < len(checks):
        raise Exit(1)


@floors_app.command()
def write(
    file: FloorsFile,
    out: flag.Out = DEFAULT_OUT,
    margin: Annotated[
        float | None,
        Option(min=0, max=100, help="The points that a mean may fall.", show_default="1 to 3"),
    ] = None,
) -> None:
    """Write a floor under each method's accuracy in OUT."""
    from viewshift.benchmarks.floors.floors import floors_from, read_floors, write_floors

    if file.exists() and file.stat().st_size:
        try:
            read_floors(file)
        except InputError as error:
            raise InputError(
                f"{file} is left as it is, since it holds no floors: {error}"
            ) from None
    floors = floors_from(out, file.parent, margin)
    write_floors(file, floors)
    logger.info("Wrote %d floors to %s.", len(floors), file)
    if stored := dict.fromkeys(floor.stored for floor in floors if floor.stored):
        logger.warning(
            "Only your script or notebook can run %s, so run it before each check, which judges "
            "the cells that it stored.", ", ".join(stored),
        )  # fmt: skip


@floors_app.command()
@takes_flags()
def check(file: FloorsFile, workers: WorkerFlags) -> None:
    """Measure each floor with today's code. Exit with status 1 if one does not hold."""
    from viewshift.benchmarks.floors.checking import check_floor
    from viewshift.benchmarks.floors.floors import read_floors
    from viewshift.benchmarks.planning.request import Options

    counts: Counter[str] = Counter()
    for floor in read_floors(file):
        found = check_floor(floor, file.parent, workers.out, Options(**vars(workers)))
        print(found, flush=True)
        counts[found.status] += 1
    print(", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "skipped")))
    if counts["failed"]:
        raise Exit(1)
    if not counts["passed"]:
        raise InputError("No floor could be checked; the reasons are above.")
