"""`viewshift fit`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

from viewshift.arguments import parse_overrides
from viewshift.catalogue import DEFAULT_METHOD
from viewshift.cli import file_options as own
from viewshift.cli import options as flag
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


@takes_flags(model=COLUMNS, scale=NOTATION, device=DOMAINS + CONTENTS + LAYOUT)
def fit(
    source: own.Source,
    target: own.Target,
    label: own.Label,
    model: Annotated[Path, Option("--model", help="The model file to write.")],
    scale: own.Scale = "auto",
    method: Annotated[str, Option("--method", help="From `viewshift list`.")] = DEFAULT_METHOD,
    sets: flag.Sets = None,
    select: flag.Select = None,
    seed: Annotated[int, Option("--seed", min=0, max=2**31 - 1, help="The random seed.")] = 0,
    device: flag.Device = "cpu",
    use_target_labels: Annotated[
        bool,
        Option("--use-target-labels", help="Learn from the labels that some target rows have."),
    ] = False,
    *,
    flags: FileFlags,
) -> None:
    """Fit one method on your own files, and save it with its preprocessing.

    Where the files differ, give a reading option twice: for the source, then for the target.
    """
    keywords = flags.keywords(label)
    overrides = parse_overrides(sets)
    if others := sorted(set(overrides) - {method}):
        raise InputError(f"--set names {others[0]!r}, but the method is {method}; see --method.")
    from viewshift.datasets.tables.writing import check_output
    from viewshift.predictor.fitting import fit_predictor

    check_output(model, flags.files(source, target))
    with step("Fitting"):
        predictor = fit_predictor(
            source, target, **keywords, scale=scale, method=method,
            parameters=overrides.get(method), select=select, seed=seed, device=device,
            use_target_labels=use_target_labels,
        )  # fmt: skip
        predictor.save(model)
    logger.info("Saved %s to %s.", method, model)
