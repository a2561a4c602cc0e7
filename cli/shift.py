"""`viewshift shift`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from viewshift.atomic import write_text
from viewshift.cli import file_options as own
from viewshift.cli.file_options import (
    COLUMNS,
    CONTENTS,
    DOMAINS,
    LAYOUT,
    NOTATION,
    FileFlags,
    takes_flags,
)
from viewshift.errors import InputError
from viewshift.progress import step

logger = logging.getLogger(__name__)


@takes_flags(output=DOMAINS + COLUMNS + CONTENTS + NOTATION + LAYOUT)
def shift(
    source: own.Source,
    target: own.Target,
    label: Annotated[
        str | None,
        Option("--label", help="The source's classes, to rank columns by their effect on a model."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", help="An .html page to write, with a plot of each column.")
    ] = None,
    *,
    flags: FileFlags,
) -> None:
    """Say which columns moved between two files, how far, and in what way.

    Where the files differ, give a reading option twice: for the source, then for the target.
    """
    keywords = flags.keywords(label)
    from viewshift.datasets.tables.writing import check_output
    from viewshift.shift.tables import measure_shift

    if output is not None:
        check_output(output, flags.files(source, target))
        if output.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{output}: the output is a web page; end its name in .html.")
    report = measure_shift(source, target, **keywords)
    print(report)
    if output is not None:
        with step(f"Writing {output.name}"):
            write_text(output, report.to_html())
        logger.info("Wrote %s.", output)
