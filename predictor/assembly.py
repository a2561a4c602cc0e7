"""From two encoded domains to a predictor, with an account of what was chosen and why."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from viewshift.datasets.tables.encoding import scalable, scaled
from viewshift.datasets.tables.pairs import Pair, describe
from viewshift.predictor import remarks
from viewshift.predictor.model import Predictor
from viewshift.predictor.training import (
    calibrate_method,
    fit_method,
    labelled,
    takes_target_labels,
)
from viewshift.preprocessing import fit_scaler
from viewshift.progress import step
from viewshift.selection.search import LabelFreeSearch
from viewshift.tasks import Task
from viewshift.trust import ExpectedAccuracy
from viewshift.types import Booleans

logger = logging.getLogger(__name__)

_SCALINGS = {
    "source": "numbers are standardised by the source's means and spreads",
    "per-domain": "each table's numbers are standardised by its own means and spreads",
    "none": "numbers are left as they are",
}


def fit_pair(pair: Pair, name: str, estimator: Any, scale: str, seed: int) -> Predictor:
    """Fit and calibrate `estimator`. It gets whatever labels the pair's target has."""
    understood = describe(pair)
    logger.info("%s", "\n".join(understood))
    mode, scaling = _scaling(scale, getattr(estimator, "estimator", estimator))
    source_part, target_part = (scalable(d.views, pair.schema) for d in (pair.source, pair.target))
    scaler = fit_scaler(mode, source_part, target_part)
    source = replace(pair.source, views=scaled(pair.source.views, "source", scaler, pair.schema))
    target = replace(pair.target, views=scaled(pair.target.views, "target", scaler, pair.schema))
    given = labelled(target)
    with step(f"Fitting {name} on {len(source):,} rows"):
        fitted = fit_method(estimator, source, target, given)
    account = [f"Method: {name}; {scaling}."]
    if isinstance(fitted, LabelFreeSearch):
        account.append(f"Chosen by {fitted.rule}: {fitted.best_params_}")
        fitted = fitted.best_estimator_

    model = Predictor(name, fitted, pair.schema, scaler, pair.classes.values, understood)
    if hasattr(fitted, "expected_accuracy_"):
        shares, explanation = fitted.class_shares_, fitted.explanation_
        account += [explanation] if isinstance(explanation, str) else explanation
    else:
        tasks = Task(source, target, ""), Task(pair.source, pair.target, "")
        with step("Calibrating the confidence"):
            calibration, shares, right = calibrate_method(fitted, *tasks, seed)
        model = replace(model, calibration=calibration)
        account.append(_calibration_text(right))
    found = model.label(pair.target.views)
    expected = getattr(fitted, "expected_accuracy_", None) or model.expectation(
        pair.target.views, found
    )
    class_shares = dict(zip(model.class_values, map(float, shares), strict=True))
    source_shares = np.mean(source.labels == fitted.classes_[:, None], axis=1)
    account += [
        f"Estimated class shares in the target: {remarks.shares_text(class_shares)}.",
        f"Expected accuracy on the target: {remarks.accuracy_text(expected)}.",
        _labels_text(int(given.sum()), takes_target_labels(fitted)),
    ]
    logger.info("%s", "\n".join(account))
    warnings = remarks.wide_range(expected, len(target))
    warnings += remarks.collapse(found.labels, model.class_values, source_shares)
    for warning in warnings:
        logger.warning("%s", warning)
    return replace(
        model,
        summary=[*understood, *account, *warnings],
        expected_accuracy=ExpectedAccuracy(*map(float, expected)),
        class_shares=class_shares,
        source_shares=source_shares,
        seen=remarks.columns_seen(pair.schema, pair.source.views, pair.target.views),
    )


def _scaling(scale: str, estimator: Any) -> tuple[str, str]:
    """The scaler's mode, and the words for it."""
    if scale != "auto":
        return scale, f"{_SCALINGS[scale]}, as asked"
    if getattr(estimator, "chooses_scaling", False):
        return "none", "it gets the columns as they are, and chooses their scaling itself"
    return "source", f"{_SCALINGS['source']}, which --scale can change"


def _calibration_text(right: Booleans) -> str:
    if not len(right):
        return "The source is too small to hold rows out, so the confidence is not calibrated."
    return (
        f"Its confidence is calibrated on {len(right):,} held-out source rows, of which it got "
        f"{right.mean():.0%} right, and falls where a forest grown on the source disagrees."
    )


def _labels_text(n_labels: int, taken_as_such: bool) -> str:
    if not n_labels:
        return remarks.BLIND_SPOT
    how = "to adapt" if taken_as_such else "as source rows"
    return (
        f"The target's {n_labels:,} labelled rows were used {how}. For the range, each was judged "
        "by a fit that did not have its label."
    )
