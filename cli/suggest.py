"""`viewshift suggest`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from viewshift.cli.file_options import LAYOUT, NOTATION, FileFlags, takes_flags
from viewshift.cli.predict import Model, Output, open_model_and_rows
from viewshift.progress import step

logger = logging.getLogger(__name__)


@takes_flags(output=NOTATION + LAYOUT)
def suggest(
    model: Model,
    file: Annotated[Path, Argument(help="The rows to choose from: usually the target.")],
    rows: Annotated[int, Option("--rows", min=1, help="How many rows to pick.")] = 20,
    output: Output = None,
    *,
    flags: FileFlags,
) -> None:
    """Pick the rows of a file that are most worth labelling by hand."""
    (reading,) = flags.readings(1)
    from viewshift.datasets.tables.writing import write_predictions

    with step("Picking rows"):
        predictor, table = open_model_and_rows(model, file, reading, output)
        chosen = table.frame.iloc[predictor.suggest_positions(table, rows)]
    # The predictions are not shown, since they would sway whoever labels the rows.
    write_predictions(replace(table, frame=chosen), chosen.index.to_frame(name="row"), output)
    logger.info(
        'Picked %d of %d rows; "row" is where each stands in %s. Enter their labels there, in a '
        "column %r, and fit again with --use-target-labels.",
        len(chosen), len(table), file, predictor.label_column,
    )  # fmt: skip
