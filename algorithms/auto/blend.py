"""The source's models, asked about the target's rows both as they are and aligned."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.alignment import (
    FEW_ROWS,
    align,
    fit_alignment,
    restrained,
    weigh_alignment,
)
from viewshift.algorithms.auto.sampling import sample_of_each_class
from viewshift.algorithms.auto.scaling import standard_scaling, unit_row_scaling
from viewshift.algorithms.auto.source_models import (
    CalibratedKernel,
    CalibratedLogistic,
    CalibratedModel,
    CalibratedTrees,
)
from viewshift.algorithms.auto.survey import SourceSurvey
from viewshift.numerics.matrices import dense
from viewshift.types import Floats, Integers, Matrix

# From this width on, columns are usually of one kind: pixels, words or a network's features.
WIDE = 100
MAX_KERNEL_ROWS = 1500
MAX_CHOOSY_ROWS = 10_000
# Wide rows make trees slow.
N_WIDE_TREES = 100
# Among many columns, the models that need no scale for each one suffer least from a shift.
FAVOURED_IF_WIDE = {"trees": 2.0, "angle kernel": 2.0}
# A model loses a factor of e in weight when its held-out log loss is about a quarter higher.
LOSS_STEEPNESS, LOSS_FLOOR = 4.0, 0.3
# The predicted class shares count with this power, over the number of classes. They count once
# more if only the shares moved, and 1/e of that at this misfit.
SHARES_TRUST, MISFIT_SCALE = 1.5, 0.01


class Opinion(NamedTuple):
    probabilities: Floats
    disagreement: Floats
    """For each row, the models' mean distance from `probabilities`, in total variation."""


class SourceBlend(BaseEstimator):  # type: ignore[misc]
    """A weighted mean of calibrated source models, over two readings of the target's rows.

    Attributes
    ----------
    weights_ : dict
        For "source", "given" and "aligned" rows, each model's weight. Each set sums to 1.
    aligned_weight_ : float
        The weight of the aligned reading.
    class_factors_ : array of shape (n_classes,)
        What the probabilities are multiplied by, for the target's class shares.
    """

    def fit_and_read(self, X: Matrix, labels: Integers, target: Floats) -> tuple[Opinion, Opinion]:
        """Fit, and return the `readings` of the target."""
        few = sample_of_each_class(labels, MAX_KERNEL_ROWS)
        source = dense(X[few])
        self.scaling_ = standard_scaling(source, target)
        self.source_shares_ = np.bincount(labels) / len(labels)
        held_out = self._fit_models(X, labels, few)
        self.survey_ = SourceSurvey(self.scaling_).fit(source, labels[few], target)
        shares = self.survey_.shares_despite_drift(target)
        self.alignment_ = whole = fit_alignment(source, labels[few], target, shares)
        # Among many columns, small moves add up.
        if is_narrow := X.shape[1] < WIDE:
            self.alignment_ = restrained(whole, source, target, len(shares))

        losses = np.array([model.loss_ for model in self.models_.values()])
        scores = -LOSS_STEEPNESS * losses / (losses.min() + LOSS_FLOOR)
        if not is_narrow:
            scores += np.log([FAVOURED_IF_WIDE.get(name, 1.0) for name in self.models_])
        # Older model files weigh each reading differently.
        self.weights_ = {
            reading: dict(zip(self.models_, softmax(scores).tolist(), strict=True))
            for reading in ("source", "given", "aligned")
        }
        at_home = _pool(held_out, self.weights_["source"])
        self.source_accuracy_ = float((at_home.probabilities.argmax(axis=1) == labels[few]).mean())
        self.source_disagreement_ = float(at_home.disagreement.mean())

        as_given, as_aligned = self.readings(target)
        tables = as_given.probabilities, as_aligned.probabilities
        misfits = self.survey_.misfit(target), self.survey_.misfit(align(whole, target))
        self.misfit_ = misfits[0]
        self.aligned_weight_ = weigh_alignment(tables, misfits, whole["factors"], is_narrow)
        self.class_factors_ = class_factors(
            self._between(*tables), self.source_shares_, self.misfit_, self.aligned_weight_
        )
        return as_given, as_aligned

    def ask(self, rows: Floats, reading: str) -> Opinion:
        tables = [model.probabilities(rows) for model in self.models_.values()]
        return _pool(tables, self.weights_[reading])

    def readings(self, rows: Floats) -> tuple[Opinion, Opinion]:
        """The opinions on target rows as they are given, and aligned."""
        return self.ask(rows, "given"), self.ask(align(self.alignment_, rows), "aligned")

    def combine(self, given: Opinion, aligned: Opinion) -> Opinion:
        tilted = self._between(given.probabilities, aligned.probabilities) * self.class_factors_
        disagreement = self._between(given.disagreement, aligned.disagreement)
        return Opinion(tilted / tilted.sum(axis=1, keepdims=True), disagreement)

    def _between(self, given: Floats, aligned: Floats) -> Floats:
        return (1 - self.aligned_weight_) * given + self.aligned_weight_ * aligned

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
            # Trying most columns at each split finds the few that matter, as plain trees do not.
            choosy = CalibratedTrees(n_trees=60, min_leaf_rows=3, column_share=0.8)
            plans["choosy trees"] = choosy, sample_of_each_class(labels, MAX_CHOOSY_ROWS)
        self.models_ = {name: model for name, (model, _) in plans.items()}
        return [
            model.fit_held_out(X[rows], labels[rows], len(self.source_shares_))[np.isin(rows, few)]
            for model, rows in plans.values()
        ]


def class_factors(probabilities: Floats, prior: Floats, misfit: float, drift: float) -> Floats:
    """One damped step of expectation maximisation, from the source's shares to the target's.

    Further steps would take any bias that a drift leaves in the probabilities for a move of the
    shares, and magnify it until one class has all the rows. For the same reason the step is shorter
    as `drift`, the aligned reading's weight, nears 1.
    """
    shares = (probabilities.sum(axis=0) + FEW_ROWS * prior) / (len(probabilities) + FEW_ROWS)
    power = (1 - drift) * SHARES_TRUST / len(prior) + np.exp(-misfit / MISFIT_SCALE)
    return np.asarray((shares / prior) ** power)


def _pool(tables: list[Floats], weights: dict[str, float]) -> Opinion:
    shares = np.array(list(weights.values()))
    mean = np.tensordot(shares, tables, axes=1)
    return Opinion(mean, shares @ np.abs(np.array(tables) - mean).sum(axis=2) / 2)
