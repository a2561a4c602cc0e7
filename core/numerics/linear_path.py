"""Linear classifiers on several subsets of the same rows, over a rising series of costs.

The subsets are solved as one problem, so that a step reads the rows once. Each cost starts from
the last one's solution, in coordinates where the Hessian is near to I.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

import numpy as np
from scipy import linalg, sparse

from viewshift.numerics.matrices import one_hot, side_by_side, squared_row_norms
from viewshift.numerics.quasi_newton import descend
from viewshift.types import Booleans, Floats, Integers, Matrix

Loss = Literal["logistic", "one-vs-rest logistic", "squared hinge"]

# Stop when the objective can fall by less than this share.
TOLERANCE = 1e-6
MAX_STEPS = 5000
# Past this size, an eigendecomposition costs more than the steps that it saves.
MOST_AXES = 512


def scores_along_path(
    X: Matrix, labels: Integers, n_classes: int, loss: Loss, costs: Sequence[float], used: Booleans
) -> Iterator[Floats]:
    """At each cost, all rows' scores (F x C x n) under the model of each subset in `used` (F x n).

    The models are those of `fit_linear`. A class that a subset lacks scores -inf.
    """
    rows, penalties = _with_intercept(X, loss, rotate=True)
    subsets = Subsets(labels, n_classes, loss, used)
    return (subsets.class_scores(scores) for _, scores in _path(subsets, rows, penalties, costs))


def weights_at(X: Matrix, labels: Integers, n_classes: int, loss: Loss, cost: float) -> Floats:
    """The model of `fit_linear` on all the rows: (d + 1) x C, with the intercepts last.

    X must be centred. It takes few steps where the cost is moderate for the rows' lengths.
    """
    subsets = Subsets(labels, n_classes, loss, np.ones((1, len(labels)), dtype=bool))
    weights, _ = next(_path(subsets, *_with_intercept(X, loss, rotate=False), [cost]))
    table = np.zeros((weights.shape[1], n_classes))
    table[:, -len(weights) :] = weights.T
    table[-1] += subsets.offsets.ravel()
    return table


class Subsets:
    """The summed loss of F models, as a function of their scores (F K x n).

    K is C, or 1 for two classes: the score of the second against the first.
    """

    def __init__(self, labels: Integers, n_classes: int, loss: Loss, used: Booleans) -> None:
        members = one_hot(labels, n_classes)
        seen, scored = used @ members > 0, slice(1 if n_classes == 2 else 0, None)
        self.loss = "one-vs-rest logistic" if loss == "logistic" and n_classes == 2 else loss
        self.members = np.ascontiguousarray(members.T[scored], dtype=np.float32)
        self.signs = 2 * self.members - 1
        self.offsets = np.where(seen, 0, -np.inf).astype(np.float32)[:, :, None]
        n_seen = seen.sum(axis=1, keepdims=True)
        if self.loss == "logistic":
            # A subset with two classes has one vector in `fit_linear`, and so twice the penalty.
            counted = np.where(n_seen == 2, 0.5, 1)
        else:
            is_reference = (seen.cumsum(axis=1) == 1) & (n_seen <= 2)
            counted = (seen & ~is_reference)[:, scored]
        self.row_weights = (counted[:, :, None] * used[:, None]).astype(np.float32)

    def class_scores(self, scores: Floats) -> Floats:
        table = self.offsets.astype(np.float64).repeat(scores.shape[1], axis=2)
        table[:, -len(self.members) :] += scores.reshape(-1, *self.members.shape)
        return table

    def value_and_grads(self, scores: Floats) -> tuple[float, Floats]:
        losses, grads = self._terms(scores)
        value = (losses * self.row_weights).sum(dtype=np.float64)
        return float(value), (grads * self.row_weights).reshape(scores.shape)

    def mean_curvature(self, scores: Floats) -> float:
        """The mean second derivative in a score. A logistic gradient s has |s| (1 - |s|)."""
        sizes = np.abs(self._terms(scores)[1])
        seconds = 2 * (sizes > 0) if self.loss == "squared hinge" else sizes * (1 - sizes)
        return max(float((seconds * self.row_weights).mean()), 1e-6)

    def _terms(self, scores: Floats) -> tuple[Floats, Floats]:
        scores = scores.reshape(-1, *self.members.shape)
        if self.loss == "logistic":
            shifted = scores + self.offsets
            tops = shifted.max(axis=1, keepdims=True)
            odds = np.exp(shifted - tops)
            totals = odds.sum(axis=1, keepdims=True)
            own = np.einsum("fcn,cn->fn", scores, self.members)[:, None]
            return np.log(totals) + (tops - own), odds / totals - self.members
        margins = self.signs * scores
        if self.loss == "squared hinge":
            slack = np.maximum(1 - margins, 0)
            return slack**2, -2 * self.signs * slack
        losses = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)
        return losses, self.signs * np.expm1(-losses)


def _path(
    subsets: Subsets, rows: Matrix, penalties: Floats, costs: Sequence[float]
) -> Iterator[tuple[Floats, Floats]]:
    """Each cost's weights (F K x r) and scores (F K x n)."""
    # Single precision holds columns of length 1 whatever their units were.
    energies = squared_row_norms(rows.T)
    scales = np.where(energies > 1e-200, energies, 1) ** -0.5
    rows = rows @ sparse.diags_array(scales) if sparse.issparse(rows) else rows * scales
    rows, penalties = rows.astype(np.float32), penalties * scales**2
    n_scores = len(subsets.offsets) * len(subsets.members)
    scores, weights = (np.zeros((n_scores, size), dtype=np.float32) for size in rows.shape)
    for cost in costs:
        weights = _solve(subsets, rows, penalties / cost, weights, subsets.mean_curvature(scores))
        scores = weights @ rows.T
        yield weights * scales, scores


def _solve(
    subsets: Subsets, rows: Matrix, penalties: Floats, start: Floats, curvature: float
) -> Floats:
    """The W that minimises loss(W rows') + sum_j penalty_j |W_j|^2 / 2, sought as A * lengths."""
    squares = 1 / (penalties + curvature)
    lengths = np.sqrt(squares).clip(min=1e-15).astype(np.float32)
    shrinkage, columns = (penalties * squares).astype(np.float32), rows.T

    def objective(flat: Floats) -> tuple[float, Floats]:
        A = flat.reshape(start.shape)
        value, grads = subsets.value_and_grads(np.ascontiguousarray((A * lengths) @ columns))
        pull = A * shrinkage
        return value + float((A * pull).sum()) / 2, np.ravel(pull + (grads @ rows) * lengths)

    for step in islice(descend(objective, np.ravel(start / lengths)), MAX_STEPS):
        if step.promise <= TOLERANCE * step.value:
            break
    return np.asarray(step.point.reshape(start.shape) * lengths)


def _with_intercept(X: Matrix, loss: Loss, rotate: bool) -> tuple[Matrix, Floats]:
    """The rows with a column of ones, and 1 for each column that is penalised.

    `rotate` puts dense rows on their principal axes, which changes the weights but no score.
    """
    X, ones = X.astype(np.float64, copy=False), np.ones((X.shape[0], 1))
    rotate = rotate and not sparse.issparse(X)
    if loss == "squared hinge":  # liblinear penalises the intercept like any weight.
        rows = _uncorrelated(np.hstack([X, ones])) if rotate else side_by_side([X, ones])
        return rows, np.ones(rows.shape[1])
    rows = _uncorrelated(X - X.mean(axis=0)) if rotate else X
    return side_by_side([rows, ones]), np.append(np.ones(rows.shape[1]), 0)


def _uncorrelated(X: Floats) -> Floats:
    """Columns that are orthogonal, where that is cheap, and give the rows the same products."""
    if min(X.shape) > MOST_AXES:
        return X
    if X.shape[1] <= X.shape[0]:
        return np.asarray(X @ linalg.eigh(X.T @ X, driver="evd")[1])
    squares, vectors = linalg.eigh(X @ X.T, driver="evd")
    is_rounding = squares < 1e-15 * squares[-1]
    return np.asarray(vectors * np.sqrt(np.where(is_rounding, 0, squares)))
