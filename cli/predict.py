"""`viewshift predict`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from viewshift.cli.file_options import LAYOUT, NOTATION, FileFlags, takes_flags
from viewshift.datasets.tables.options import ReadOptions
from viewshift.progress import step

if TYPE_CHECKING:
    from viewshift.datasets.tables.table import UserTable
    from viewshift.predictor.model import Predictor

logger = logging.getLogger(__name__)

Model = Annotated[Path, Argument(help="A file from `viewshift fit`.")]
Output = Annotated[
    Path | None,
    Option("--output", help="A .csv, .tsv, .xlsx or .parquet file.", show_default="stdout"),
]


@takes_flags(output=NOTATION + LAYOUT)
def predict(
    model: Model,
    file: Annotated[Path, Argument(help="The rows to label, or a folder of images.")],
    output: Output = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column with each class's probability.")
    ] = False,
    review_share: Annotated[
        float | None,
        Option(
            "--review-share",
            min=0,
            max=1,
            help="Mark this share of the rows, the least sure, for a person to check.",
        ),
    ] = None,
    *,
    flags: FileFlags,
) -> None:
    """Label a file's rows with a saved model."""
    (reading,) = flags.readings(1)
    from viewshift.datasets.tables.writing import write_predictions

    with step("Labelling the rows"):
        predictor, table = open_model_and_rows(model, file, reading, output)
        found = predictor.predict_table(
            table, probabilities=probabilities, review_share=review_share
        )
    write_predictions(table, found, output)
    if output is not None:
        logger.info("Wrote %d rows to %s.", len(table), output)


def open_model_and_rows(
    model: Path, file: Path, reading: ReadOptions, output: Path | None
) -> "tuple[Predictor, UserTable]":
    """An output that could not be written is refused first."""
    from viewshift.datasets.tables.inputs import read_later
    from viewshift.datasets.tables.writing import check_output, check_output_format
    from viewshift.predictor.model import Predictor

    if output is not None:
        check_output(output, [model, file])
        check_output_format(output)
    predictor = Predictor.load(model)
    return predictor, read_later(file, predictor.schema, reading)
