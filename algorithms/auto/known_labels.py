"""What `Auto` makes of some of the target's labels."""

from typing import Self

import numpy as np
from scipy import linalg
from scipy.special import softmax
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.scaling import SharedScaling, rescale
from viewshift.algorithms.auto.source_models import CalibratedTrees, total_variance
from viewshift.algorithms.auto.survey import N_DIRECTIONS
from viewshift.numerics.matrices import one_hot, stack_rows
from viewshift.numerics.neighbours import squared_distances
from viewshift.numerics.subspaces import sketched_axes
from viewshift.types import Floats, Integers, Matrix

# Before the labels are seen: the result without them, its two readings, and trees that have them.
PRIOR_WEIGHTS = np.array([0.5, 0.1, 0.1, 0.3])
# Averaging beats choosing, so the labels count as at most this many in weighing those four.
MOST_EVIDENCE = 8
MAX_CORRECTING_ROWS = 1500
# The sizes tried for the errors that nearby rows share, against those of a single row.
AMPLITUDES = (0.1, 0.3, 1.0, 3.0, 10.0)
LEAST_PROBABILITY = 0.002


class LabelCorrection(BaseEstimator):  # type: ignore[misc]
    """Adds trees that know the labels, reweighs the opinions, and corrects the errors left.

    The correction is a Gaussian process on those errors, over the columns and the probabilities.
    So one label can rename a cluster, and several can move a class's share.

    Attributes
    ----------
    weights_ : array of shape (4,)
        The weights of the three opinions and of the trees.
    checked_, right_ : arrays of shape (n_labels,)
        The confidence of each labelled row's prediction without its own label, and if it is right.
    """

    def __init__(self, scaling: SharedScaling) -> None:
        self.scaling = scaling

    def fit(
        self,
        source: tuple[Matrix, Integers],
        told: tuple[Floats, Integers],
        opinions: list[Floats],
        target: Floats,
    ) -> Self:
        """`opinions` holds probabilities for the told rows, made without any target label."""
        (rows, labels), n_classes = told, opinions[0].shape[1]
        self.trees_ = CalibratedTrees()
        held_out = self.trees_.fit_held_out(
            stack_rows([rows, source[0]]), np.concatenate([labels, source[1]]), n_classes
        )
        few = slice(min(len(labels), MAX_CORRECTING_ROWS))
        tables = np.array([table[few] for table in (*opinions, held_out)])
        rows, labels = rows[few], labels[few]

        fits = np.log(tables[:, np.arange(len(labels)), labels] + 0.02)
        fits *= min(0.5, MOST_EVIDENCE / len(labels))
        scores = np.log(PRIOR_WEIGHTS) + fits.sum(axis=1)
        self.weights_ = softmax(scores)
        pooled = np.einsum("mn,mnc->nc", softmax(scores[:, None] - fits, axis=0), tables)

        scaled = rescale(self.scaling, target)
        axes = sketched_axes(scaled - scaled.mean(axis=0), N_DIRECTIONS)
        self.axes_ = axes / np.sqrt(total_variance(scaled @ axes))
        self.points_ = self._place(rows, pooled)
        errors = one_hot(labels, n_classes) - pooled
        self.coefficients_, left_out = regress_errors(self._kernel(self.points_), errors)
        unaided = _as_probabilities(pooled + left_out)
        self.checked_, self.right_ = unaided.max(axis=1), unaided.argmax(axis=1) == labels
        return self

    def probabilities(self, rows: Floats, opinions: list[Floats]) -> Floats:
        pooled = np.tensordot(self.weights_, [*opinions, self.trees_.probabilities(rows)], axes=1)
        correction = self._kernel(self._place(rows, pooled)) @ self.coefficients_
        return _as_probabilities(pooled + correction)

    def _place(self, rows: Floats, probabilities: Floats) -> Floats:
        return np.hstack([rescale(self.scaling, rows) @ self.axes_, probabilities])

    def _kernel(self, points: Floats) -> Floats:
        """Errors may be shared far and wide, or within a neighbourhood."""
        distances = squared_distances(points, self.points_)
        return np.asarray((np.exp(-0.5 * distances) + np.exp(-2 * distances)) / 2)


def regress_errors(kernel: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The coefficients, and each row's error as the other rows predict it.

    Both are means over the amplitudes, weighted by how likely each makes the errors.
    """
    values, vectors = linalg.eigh(kernel)
    variances = 1 + np.outer(AMPLITUDES, np.maximum(values, 0))
    energy = ((vectors.T @ errors) ** 2).sum(axis=1)
    misfits = len(errors) * np.log((energy / variances).sum(axis=1) + 1e-12)
    belief = softmax(-0.5 * (misfits + np.log(variances).sum(axis=1)))
    coefficients, left_out = np.zeros((2, *errors.shape))
    for amplitude, variance, weight in zip(AMPLITUDES, variances, belief, strict=True):
        solved = (vectors / variance) @ (vectors.T @ errors)
        coefficients += weight * amplitude * solved
        left_out += weight * (errors - solved / (vectors**2 @ (1 / variance))[:, None])
    return coefficients, left_out


def _as_probabilities(scores: Floats) -> Floats:
    positive = np.maximum(scores, LEAST_PROBABILITY)
    return np.asarray(positive / positive.sum(axis=1, keepdims=True))
