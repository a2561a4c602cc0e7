"""`viewshift floors`."""

import logging
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from viewshift.arguments import DEFAULT_OUT
from viewshift.cli import options as flag
from viewshift.cli.options import WorkerFlags, takes_flags
from viewshift.errors import InputError

logger = logging.getLogger(__name__)

floors_app = Typer(
    help="Keep accuracies from falling.", no_args_is_help=True, rich_markup_mode=None
)

FloorsFile = Annotated[Path, Argument(help="The floors, as CSV.")]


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
