"""Fitting one method on a user's tables, with an account of what was chosen and why."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from viewshift.catalogue import DEFAULT_METHOD, Fidelity
from viewshift.catalogue.registry import (
    GROUPS,
    build_estimator,
    check_parameter,
    find_method,
    set_parameters,
)
from viewshift.datasets.pretrained import extracting_on
from viewshift.datasets.tables.encoding import scaled_columns
from viewshift.datasets.tables.inputs import Reading, read_inputs
from viewshift.datasets.tables.options import ColumnSpec
from viewshift.datasets.tables.pairs import Pair, describe
from viewshift.datasets.tables.reading import TableLike
from viewshift.errors import InputError
from viewshift.predictor.calibration import (
    CalibratedClassifier,
    ScaledClassifier,
    fit_method,
    labelled,
    scaled_task,
    takes_target_labels,
)
from viewshift.predictor.model import Predictor
from viewshift.predictor.warnings import (
    BLIND_SPOT,
    accuracy_text,
    collapse,
    columns_seen,
    wide_range,
)
from viewshift.preprocessing import check_scale, fit_scaler
from viewshift.progress import step
from viewshift.resources import torch_device
from viewshift.selection.names import ORACLE, check_rule
from viewshift.selection.search import LabelFreeSearch
from viewshift.wording import first_few

logger = logging.getLogger(__name__)

_SCALINGS = {
    "source": "numbers are standardised by the source's means and spreads",
    "per-domain": "each table's numbers are standardised by its own means and spreads",
    "none": "numbers are left as they are",
}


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

    It reads both tables, decides from the source what each column holds, fits one method and
    calibrates its confidence. The arguments are those of `viewshift fit`. What that prints is
    logged, and kept as the result's `summary`.

    Parameters
    ----------
    source : path or DataFrame
        The labelled rows: a file, a folder of images with a subfolder per class, or a data frame.
    target : path or DataFrame, default=None
        Rows like those that you want labelled. Leave it out if `domain_column` divides `source`.
    label : str or int, default="label"
        The column of classes, by name or by position (0 is the first, and -1 the last).
    views : dict, default=None
        For each view's name, its columns' names or globs. None makes one view of every usable
        column.
    categories : list of str, default=()
        Columns to read as categories even if they hold numbers, such as postcodes.
    ignore : list of str, default=()
        Columns to leave out.
    gaps : list of str, default=None
        What marks a missing value, beside an empty cell. None means the usual words, such as NA.
    scale : {"auto", "source", "per-domain", "none"}, default="auto"
        Whose means and spreads standardise numbers. "auto" leaves it to a method that chooses its
        own scaling, and means "source" for the others.
    method : str, default="auto"
        A name from `viewshift list`.
    parameters : dict, default=None
        The method's hyperparameters, by name.
    select : str, default=None
        The rule that chooses its other hyperparameters without target labels, such as "circular".
    seed : int, default=0
        Settles the method's random choices, and which rows calibrate it.
    device : str, default="cpu"
        Where a method that uses torch is fitted and pretrained encoders run, such as "cuda".
    reading : ReadOptions or a pair of them, default=None
        How to read the files. Of a pair, the first is for the sources.
    sources : list of paths or DataFrames, default=()
        Further labelled tables, with the columns of `source`.
    domain_column : str or int, default=None
        The column that divides `source` into domains, if one table holds them all.
    target_domain : str or number, default=None
        That column's value in the target's rows. All other rows are the source's.
    unlabelled : list, default=()
        The labels that mean no label, such as -1.
    class_order : list, default=()
        Every class, from lowest to highest, if the classes have an order and are not numbers.
    text : list of str, default=()
        Columns of free text. Each becomes a view.
    image : str, default=None
        A column of paths to images. It becomes a view for each of `backbones`.
    text_encoder : str, default=None
        What turns text into features: "sentences", "tfidf", a name on the Hugging Face hub or a
        folder, or several between commas. None means "sentences", which is downloaded once.
    backbones : str, default=None
        The networks that turn images into features, between commas. None means
        "resnet18,resnet50,dinov2".
    no_header : bool, default=False
        Whether each file's first row is data. Its columns are then named 0, 1, 2 and so on.
    names : list of str, default=()
        The columns' names, for files that have no header.
    use_target_labels : bool, default=False
        Whether to learn from the labels that some target rows have, and narrow the expected
        accuracy by them. Otherwise the target's label column is never read.

    Returns
    -------
    Predictor
        The fitted method with its preprocessing, which labels further rows and can be saved.

    Examples
    --------
    >>> import pandas as pd
    >>> from viewshift.benchmarks import fit_predictor
    >>> source = pd.DataFrame({"size": [1, 2, 3, 7, 8, 9] * 5, "kind": list("aaabbb") * 5})
    >>> model = fit_predictor(source, pd.DataFrame({"size": [2.5, 7.5]}), "kind")  # doctest: +SKIP
    >>> model.predict({"size": [1.5, 8.2]})["prediction"].tolist()  # doctest: +SKIP
    ['a', 'b']
    """
    check_scale(scale)
    parameters = dict(parameters or {})
    estimator = _unfitted(method, parameters, select, seed, device, use_target_labels)
    spec = ColumnSpec(
        str(label), views or {}, categories, ignore, gaps, np.ravel(unlabelled).tolist(),
        class_order, text, image, text_encoder, backbones,
    )  # fmt: skip
    inputs = read_inputs(
        source, target, spec, reading, sources=sources, domain_column=domain_column,
        target_domain=target_domain, no_header=no_header, names=names,
    )  # fmt: skip
    with extracting_on(device):
        pair = inputs.pair(read_target_labels=use_target_labels, partly_labelled=True)
    column = f"column {inputs.spec.label!r}"
    if use_target_labels and pair.target.labels is None:
        raise InputError(
            f"{inputs.target.origin} has no label in a {column}; enter some (`viewshift suggest` "
            "picks rows), or leave out --use-target-labels."
        )
    if not use_target_labels and inputs.target.has(str(inputs.spec.label)):
        pair.notes.append(f"the target's {column} is not used; --use-target-labels would use it.")
    if pair.classes.ordered and "ordered_classes" not in parameters:
        method_itself = estimator.estimator if select else estimator
        if "ordered_classes" in method_itself.get_params():
            method_itself.set_params(ordered_classes=True)
    return _fit_pair(pair, method, estimator, scale, seed)


def _fit_pair(pair: Pair, name: str, estimator: Any, scale: str, seed: int) -> Predictor:
    """Fit and calibrate `estimator`. It gets whatever labels the pair's target has."""
    source, target, schema, understood = pair.source, pair.target, pair.schema, describe(pair)
    logger.info("%s", "\n".join(understood))
    mode, scaling = _scaling(scale, getattr(estimator, "estimator", estimator))
    scaler = fit_scaler(mode, source.views, target.views, scaled_columns(schema))
    given = labelled(target)
    with step(f"Fitting {name} on {len(source):,} rows"):
        fitted = fit_method(estimator, scaled_task(source, target, scaler, schema), given)
    account = [f"Method: {name}; {scaling}."]
    if isinstance(fitted, LabelFreeSearch):
        account.append(f"Chosen by {fitted.rule}: {fitted.best_params_}")
        fitted = fitted.best_estimator_

    wrapper = ScaledClassifier if hasattr(fitted, "expected_accuracy_") else CalibratedClassifier
    classifier = wrapper(fitted, scaler, schema)
    found = classifier.fit_predict(source, target, seed)
    source_shares = np.mean(source.labels == fitted.classes_[:, None], axis=1)
    seen = columns_seen(schema, source.views, target.views)
    model = Predictor(name, classifier, pair.classes.values, source_shares, seen, understood)

    expected, shares = model.expected_accuracy, model.class_shares
    assert expected is not None
    assert shares is not None
    commonest_first = sorted(shares, key=lambda value: -shares[value])
    shares_text = first_few(f"{value} {shares[value]:.0%}" for value in commonest_first)
    account += [
        *classifier.explanation_,
        f"Estimated class shares in the target: {shares_text}.",
        f"Expected accuracy on the target: {accuracy_text(expected)}.",
        _labels_text(int(given.sum()), takes_target_labels(fitted)),
    ]
    logger.info("%s", "\n".join(account))
    warnings = wide_range(expected, len(target))
    warnings += collapse(found.labels, model.class_values, source_shares)
    for warning in warnings:
        logger.warning("%s", warning)
    return replace(model, summary=[*understood, *account, *warnings])


def _unfitted(
    name: str,
    parameters: dict[str, Any],
    select: str | None,
    seed: int,
    device: str,
    with_labels: bool,
) -> Any:
    """The method with these hyperparameters; with `select`, a search over its others."""
    estimator = _savable_method(name, with_labels)
    known = estimator.get_params()
    run_settings = {"random_state": seed, "device": device}
    for parameter in parameters:
        check_parameter(name, parameter, sorted(known.keys() - run_settings))
    if device != "cpu":
        torch_device(device)
    taken = {key: value for key, value in run_settings.items() if key in known}
    set_parameters(estimator, parameters | taken, name)
    if not select:
        return estimator
    check_rule(select)
    if select == ORACLE:
        raise InputError(
            "Selection in fit never reads the target's labels; use --select circular, not oracle."
        )
    space = {key: tried for key, tried in estimator.search_space.items() if key not in parameters}
    return LabelFreeSearch(estimator, select, search_space=space, random_state=seed)


def _savable_method(name: str, with_labels: bool) -> Any:
    if name in GROUPS:
        raise InputError(f"{name!r} is a group, and fit takes one method; see `viewshift list`.")
    method = find_method(name)
    if method.fidelity is Fidelity.EXTERNAL:
        reason = "is from outside viewshift, and a model file holds viewshift's own methods only"
    elif method.target_label_share and not with_labels:
        reason = "needs some of the target's labels, which fit reads only with --use-target-labels"
    elif method.location is None:
        reason = "is a control that a suite's data supplies"
    else:
        return build_estimator(method)
    raise InputError(f"{name} {reason}; choose another --method.")


def _scaling(scale: str, estimator: Any) -> tuple[str, str]:
    """The scaler's mode, and the words for it."""
    if scale != "auto":
        return scale, f"{_SCALINGS[scale]}, as asked"
    if getattr(estimator, "chooses_scaling", False):
        return "none", "it gets the columns as they are, and chooses their scaling itself"
    return "source", f"{_SCALINGS['source']}, which --scale can change"


def _labels_text(n_labels: int, taken_as_such: bool) -> str:
    if not n_labels:
        return BLIND_SPOT
    how = "to adapt" if taken_as_such else "as source rows"
    return (
        f"The target's {n_labels:,} labelled rows were used {how}. For the range, each was judged "
        "by a fit that did not have its label."
    )
