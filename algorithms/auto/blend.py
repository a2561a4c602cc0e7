"""An ensemble of source models, which predicts for the target's raw rows and its aligned ones."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.alignment import (
    FEW_ROWS,
    ShiftDiagnostics,
    align,
    fit_alignment,
    restrained,
    weigh_alignment,
)
from viewshift.algorithms.auto.columns import (
    WIDE,
    sample_of_each_class,
    standard_scaling,
    unit_row_scaling,
)
from viewshift.algorithms.auto.source_models import (
    CalibratedKernel,
    CalibratedLogistic,
    CalibratedModel,
    CalibratedTrees,
)
from viewshift.numerics.matrices import dense
from viewshift.types import Floats, Integers, Matrix

MAX_KERNEL_ROWS = 1500
# "Choosy" trees try most columns at each split, which finds the few that matter, but is slow.
MAX_CHOOSY_ROWS = 10_000
# Wide rows make trees slow.
N_WIDE_TREES = 100
# Among many columns, the models that need no scale for each one suffer least from a shift.
FAVOURED_IF_WIDE = {"trees": 2.0, "angle kernel": 2.0}
# A model loses a factor of e in weight when its held-out log loss is about a quarter higher.
LOSS_COEFFICIENT, LOSS_FLOOR = 4.0, 0.3
# The step towards the predicted class shares has this length, over the number of classes. Pure
# label shift adds 1 to the length, which falls to 1/e at this squared MMD.
SHARES_STEP, SQUARED_MMD_SCALE = 1.5, 0.01


class Prediction(NamedTuple):
    """The ensemble's probabilities for some rows, and how far its models disagree on each."""

    probabilities: Floats
    disagreement: Floats
    """For each row, the models' mean distance from `probabilities`, in total variation."""


class SourceBlend(BaseEstimator):  # type: ignore[misc]
    """A weighted mean of calibrated source models, each given the target's rows raw and aligned.

    Attributes
    ----------
    weights_ : dict
        For each input ("source", "raw" and "aligned" rows), the models' weights, which sum to 1.
    aligned_weight_ : float
        The weight of the aligned input, against the raw one.
    squared_mmd_ : float
        How far the target is from any mixture of the source's classes.
    class_factors_ : array of shape (n_classes,)
        What the probabilities are multiplied by, for the target's class shares.
    """

    def fit_predict(
        self, X: Matrix, labels: Integers, target: Floats
    ) -> tuple[Prediction, Prediction]:
        """Fit, and return `predict_both` for the target."""
        few = sample_of_each_class(labels, MAX_KERNEL_ROWS)
        source = dense(X[few])
        self.scaling_ = standard_scaling(source, target)
        self.source_shares_ = np.bincount(labels) / len(labels)
        held_out = self._fit_models(X, labels, few)
        self.diagnostics_ = ShiftDiagnostics(self.scaling_).fit(source, labels[few], target)
        shares = self.diagnostics_.shares_despite_drift(target)
        self.alignment_ = whole = fit_alignment(source, labels[few], target, shares)
        # Among many columns small moves add up, so there every column is aligned in full.
        if is_narrow := X.shape[1] < WIDE:
            self.alignment_ = restrained(whole, source, target, len(shares))

        losses = np.array([model.loss_ for model in self.models_.values()])
        scores = -LOSS_COEFFICIENT * losses / (losses.min() + LOSS_FLOOR)
        if not is_narrow:
            scores += np.log([FAVOURED_IF_WIDE.get(name, 1.0) for name in self.models_])
        self.weights_ = {
            kind: dict(zip(self.models_, softmax(scores).tolist(), strict=True))
            for kind in ("source", "raw", "aligned")
        }
        on_source = _pool(held_out, self.weights_["source"])
        right = on_source.probabilities.argmax(axis=1) == labels[few]
        self.source_accuracy_ = float(right.mean())
        self.source_disagreement_ = float(on_source.disagreement.mean())

        raw, aligned = self.predict_both(target)
        tables = raw.probabilities, aligned.probabilities
        self.squared_mmd_ = self.diagnostics_.squared_mmd(target)
        squared_mmds = self.squared_mmd_, self.diagnostics_.squared_mmd(align(whole, target))
        self.aligned_weight_ = weigh_alignment(tables, squared_mmds, whole["factors"], is_narrow)
        self.class_factors_ = class_factors(
            self._between(*tables), self.source_shares_, self.squared_mmd_, self.aligned_weight_
        )
        return raw, aligned

    def predict(self, rows: Floats, kind: str) -> Prediction:
        """`kind` is a key of `weights_`."""
        tables = [model.probabilities(rows) for model in self.models_.values()]
        return _pool(tables, self.weights_[kind])

    def predict_both(self, rows: Floats) -> tuple[Prediction, Prediction]:
        """The predictions for target rows as they are, and after aligning them."""
        return self.predict(rows, "raw"), self.predict(align(self.alignment_, rows), "aligned")

    def combine(self, raw: Prediction, aligned: Prediction) -> Prediction:
        """Their weighted mean, adjusted to the target's class shares."""
        adjusted = self._between(raw.probabilities, aligned.probabilities) * self.class_factors_
        disagreement = self._between(raw.disagreement, aligned.disagreement)
        return Prediction(adjusted / adjusted.sum(axis=1, keepdims=True), disagreement)

    def _between(self, raw: Floats, aligned: Floats) -> Floats:
        return (1 - self.aligned_weight_) * raw + self.aligned_weight_ * aligned

    def _fit_models(self, X: Matrix, labels: Integers, few: Integers) -> list[Floats]:
        """Returns each model's held-out probabilities for the rows `few`."""
        every = np.arange(len(labels))
        plans: dict[str, tuple[CalibratedModel, Integers]] = {
            "trees": (CalibratedTrees(), every),
            "logistic": (CalibratedLogistic(self.scaling_), every),
            "kernel": (CalibratedKernel(self.scaling_), few),
        }
        if X.shape[1] >= WIDE:
            plans["trees"] = CalibratedTrees(N_WIDE_TREES), every
            plans["angle kernel"] = CalibratedKernel(unit_row_scaling()), few
        else:
            choosy = CalibratedTrees(n_trees=60, min_leaf_rows=3, column_share=0.8)
            plans["choosy trees"] = choosy, sample_of_each_class(labels, MAX_CHOOSY_ROWS)
        self.models_ = {name: model for name, (model, _) in plans.items()}
        return [
            model.fit_held_out(X[rows], labels[rows], len(self.source_shares_))[np.isin(rows, few)]
            for model, rows in plans.values()
        ]


def class_factors(probabilities: Floats, prior: Floats, squared_mmd: float, drift: float) -> Floats:
    """One damped step of expectation maximisation, from the source's shares to the target's.

    Further steps would take any bias that a drift leaves in the probabilities for a move of the
    shares, and magnify it until one class has all the rows. For the same reason the step is shorter
    as `drift`, the aligned input's weight, nears 1.
    """
    shares = (probabilities.sum(axis=0) + FEW_ROWS * prior) / (len(probabilities) + FEW_ROWS)
    power = (1 - drift) * SHARES_STEP / len(prior) + np.exp(-squared_mmd / SQUARED_MMD_SCALE)
    return np.asarray((shares / prior) ** power)


def _pool(tables: list[Floats], weights: dict[str, float]) -> Prediction:
    shares = np.array(list(weights.values()))
    mean = np.tensordot(shares, tables, axes=1)
    return Prediction(mean, shares @ np.abs(np.array(tables) - mean).sum(axis=2) / 2)
