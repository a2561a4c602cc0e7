"""Fitting one method on a user's tables, to keep it with its preprocessing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from viewshift.benchmarks.fitting.assembly import fit_pair
from viewshift.benchmarks.fitting.choice import unfitted
from viewshift.benchmarks.fitting.model import Predictor as Predictor
from viewshift.benchmarks.planning.request import DEFAULT_METHOD
from viewshift.benchmarks.suites.user_inputs import Reading, read_inputs, without_header
from viewshift.benchmarks.suites.user_scaling import check_scale
from viewshift.datasets.progress import step
from viewshift.datasets.user.options import Roles
from viewshift.datasets.user.reading import TableLike
from viewshift.errors import InputError


@step("Fitting")
def fit_predictor(
    source: TableLike,
    target: "TableLike | None" = None,
    label: str | int = "label",
    *,
    views: Mapping[str, Sequence[str]] | None = None,
    categories: Sequence[str] = (),
    ignore: Sequence[str] = (),
    gaps: Sequence[str] | None = None,
    scale: str = "auto",
    method: str = DEFAULT_METHOD,
    parameters: Mapping[str, Any] | None = None,
    select: str | None = None,
    seed: int = 0,
    device: str = "cpu",
    reading: Reading = None,
    sources: Sequence[TableLike] = (),
    domain_column: str | int | None = None,
    target_domain: object = None,
    unlabelled: Any = (),
    class_order: Sequence[Any] = (),
    text: Sequence[str] = (),
    image: str | None = None,
    text_encoder: str | None = None,
    backbones: str | None = None,
    no_header: bool = False,
    names: Sequence[str] = (),
    use_target_labels: bool = False,
) -> Predictor:
    """Fit on every labelled row of `source`, adapting to `target`, and say how far to trust it.

    The arguments are those of `viewshift fit`. What that prints is logged, and kept as `summary`.

    Parameters
    ----------
    source, target : path or data frame
        Leave `target` out if `domain_column` divides `source`.
    label : str or int, default "label"
        The column of classes, by name or position.
    views : dict, default None
        For each view, its columns' names or globs. None makes one view of every usable column.
    categories, ignore : list of str
        Columns to read as categories, and columns to leave out.
    gaps : list of str, default None
        The values that mark a gap. None means the usual words, such as NA.
    scale : str, default "auto"
        Whose statistics scale numbers: "source", "per-domain" or "none". "auto" leaves it to a
        method that chooses its own scaling, and means "source" for the others.
    method : str, default "auto"
        A name from `viewshift list`.
    parameters : dict, default None
        The method's settings.
    select : str, default None
        The rule that chooses its other settings without target labels, such as "circular".
    seed : int, default 0
    device : str, default "cpu"
    reading : ReadOptions or a pair of them, default None
        How to read the files. Of a pair, the source's comes first.
    sources : list of paths or data frames
        Further labelled tables.
    domain_column, target_domain
        The column that divides `source` into domains, and its value in the target.
    unlabelled, class_order : list
        The labels that mean no label; and every class, from lowest to highest.
    text, image, text_encoder, backbones
        Columns of free text, a column of paths to images, and what turns each into a view.
    no_header, names
        Whether the files' first rows are data, and what to call their columns.
    use_target_labels : bool, default False
        Whether to learn from the labels that some target rows have, and narrow the expected
        accuracy by them. Otherwise the target's label column is never read.

    Returns
    -------
    Predictor

    Examples
    --------
    >>> import pandas as pd
    >>> source = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9] * 5, "kind": list("aaabbb") * 5})
    >>> model = fit_predictor(source, pd.DataFrame({"size": [2.5, 7.5]}), "kind")
    >>> model.predict({"size": 8.2})["prediction"].tolist()
    ['b']
    """
    check_scale(scale)
    estimator = unfitted(method, dict(parameters or {}), select, seed, device, use_target_labels)
    roles = Roles(
        str(label), views or {}, categories, ignore, gaps, np.ravel(unlabelled).tolist(),
        class_order, text, image, text_encoder, backbones,
    )  # fmt: skip
    inputs = read_inputs(
        source, target, roles, without_header(reading, names) if no_header or names else reading,
        sources=sources, domain_column=domain_column, target_domain=target_domain,
    )  # fmt: skip
    pair = inputs.pair(read_target_labels=use_target_labels, partly_labelled=True)
    column = f"column {inputs.roles.label!r}"
    if use_target_labels and pair.target.labels is None:
        raise InputError(
            f"{inputs.target.origin} has no label in a {column}; enter some (`viewshift suggest` "
            "picks rows), or leave out --use-target-labels."
        )
    if not use_target_labels and inputs.target.has(str(inputs.roles.label)):
        pair.notes.append(f"the target's {column} is not used; --use-target-labels would use it.")
    if pair.classes.ordered and "ordered_classes" not in (parameters or {}):
        method_itself = estimator.estimator if select else estimator
        if "ordered_classes" in method_itself.get_params():
            method_itself.set_params(ordered_classes=True)
    return fit_pair(pair, method, estimator, scale, seed)
