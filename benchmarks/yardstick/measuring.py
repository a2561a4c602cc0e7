"""One case through `fit_predictor` with its defaults, and through the controls."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from viewshift.benchmarks.yardstick.cases import LABEL, Case, RawRows, draw_case
from viewshift.catalogue import CONTROLS
from viewshift.catalogue.registry import build_estimator, find_method
from viewshift.errors import DataUnavailableError, InputError
from viewshift.numerics.matrices import column_moments
from viewshift.predictor.fitting import fit_predictor
from viewshift.predictor.model import Predictor
from viewshift.types import Booleans, Floats, Labels

logger = logging.getLogger(__name__)

TREES = "source-trees"


def measure_cases(
    cases: Iterable[Case], max_rows: int, max_columns: int, n_labels: int, output: Path | None
) -> pd.DataFrame:
    """A row for each case, also written to `output` as it comes. Absent data is passed over."""
    rows, absent = [], set()
    for case in cases:
        if (name := case.suite.info.name) in absent:
            continue
        try:
            rows.append(measure(case, max_rows, max_columns, n_labels))
        except DataUnavailableError as error:
            logger.warning("Leaving out %s: %s", name, error)
            absent.add(name)
            continue
        logger.info("%s %s, %s, seed %d", name, case.task, case.condition, case.seed)
        if output:
            pd.DataFrame(rows).to_csv(output, index=False)
    if not rows:
        raise InputError("None of these suites has its data here; see docs/benchmarks/data.md.")
    return pd.DataFrame(rows)


def measure(case: Case, max_rows: int, max_columns: int, n_labels: int) -> dict[str, Any]:
    """A row of figures from 0 to 1. Labels are suggested in the plain condition only."""
    source, target = draw_case(case, max_rows, max_columns)
    predictor = _fit(source, target, case.seed)
    answers = predictor.predict(target.frame())
    right = answers["prediction"].to_numpy() == target.labels
    row = {
        "data set": case.suite.info.dataset,
        "suite": case.suite.info.name,
        "task": case.task,
        "condition": case.condition,
        "seed": case.seed,
        "accuracy": right.mean(),
        **_expected(predictor, ""),
        "auc": ranking_auc(right, answers["confidence"].to_numpy()),
    }
    X_source, X_target = _standardised(source, target)
    for name in CONTROLS:
        control = _fit_control(name, X_source, source.labels, X_target, case.seed)
        right = control.predict(X_target) == target.labels
        row[name] = right.mean()
        if name == TREES:
            row["trees auc"] = ranking_auc(right, control.predict_proba(X_target).max(axis=1))
    if case.condition == "plain" and 0 < 2 * n_labels < len(target.labels):
        row |= _with_labels(predictor, source, target, n_labels, case.seed)
    return row


def ranking_auc(right: Booleans, confidence: Floats) -> float:
    """The chance that a right answer is surer than a wrong one; NaN without both."""
    return float(roc_auc_score(right, confidence)) if 0 < right.mean() < 1 else np.nan


def _with_labels(
    predictor: Predictor, source: RawRows, target: RawRows, n_labels: int, seed: int
) -> dict[str, float]:
    """Suggested labels against trees with random ones, on the rows that neither was told."""
    rows = np.arange(len(target.labels))
    suggested = np.isin(rows, predictor.suggest(target.frame(), n_labels).index)
    drawn = np.random.default_rng(seed).permutation(rows) < n_labels
    told = _fit(source, target, seed, np.where(suggested, target.labels, ""))
    right = told.predict(target.frame())["prediction"].to_numpy() == target.labels

    X_source, X_target = _standardised(source, target)
    X, labels = np.vstack([X_source, X_target[drawn]]), [*source.labels, *target.labels[drawn]]
    trees_right = _fit_control(TREES, X, labels, X_target, seed).predict(X_target) == target.labels
    scored = ~(suggested | drawn)
    return {
        "told accuracy": right[scored].mean(),
        "told trees": trees_right[scored].mean(),
        **_expected(told, "told "),
    }


def _expected(predictor: Predictor, prefix: str) -> dict[str, float]:
    assert predictor.expected_accuracy is not None
    return {prefix + name: value for name, value in predictor.expected_accuracy._asdict().items()}


def _fit(source: RawRows, target: RawRows, seed: int, known: Labels | None = None) -> Predictor:
    return fit_predictor(
        source.frame().assign(**{LABEL: source.labels}),
        target.frame() if known is None else target.frame().assign(**{LABEL: known}),
        LABEL,
        views=source.columns(),
        seed=seed,
        use_target_labels=known is not None,
    )


def _fit_control(name: str, X_source: Floats, labels: Any, X_target: Floats, seed: int) -> Any:
    control = build_estimator(find_method(name))
    if control.is_stochastic:
        control.set_params(random_state=seed)
    return control.fit(X_source, labels, X_target=X_target)


def _standardised(source: RawRows, target: RawRows) -> tuple[Floats, Floats]:
    """As `fit` scales for a control: by the source, with categories left as 0 and 1."""
    X_source, X_target = source.frame().to_numpy(float), target.frame().to_numpy(float)
    means, deviations = column_moments(X_source)
    is_category = np.isin(X_source, (0, 1)).all(axis=0)
    means[is_category], deviations[is_category] = 0, 1
    return (X_source - means) / deviations, (X_target - means) / deviations
