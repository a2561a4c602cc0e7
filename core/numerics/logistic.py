"""Logistic regression by the very steps of scikit-learn's, with less work around each.

At a high cost those steps stop well short of the minimum, so the path is part of the result.
"""

import warnings

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from viewshift.numerics.matrices import one_hot
from viewshift.numerics.row_span import RowSpan
from viewshift.types import Floats, Integers, Matrix

# The largest entry of the mean objective's gradient at which `LogisticRegression` stops.
TOLERANCE = 1e-4
OPTIONS = {"maxiter": 5000, "maxls": 50, "ftol": 64 * np.finfo(float).eps, "gtol": 0}
# With more rows, finding their span costs more than it saves.
MOST_SPANNING_ROWS = 256


def is_fitted_in_span(X: Matrix, n_rows: int) -> bool:
    """Whether so many of these rows are few and wide enough to be fitted in their own span."""
    return not sparse.issparse(X) and n_rows <= min(X.shape[1] / 2, MOST_SPANNING_ROWS)


def fit_logistic(
    X: Matrix, labels: Integers, cost: float, intercept: bool, weights: Floats | None
) -> tuple[Floats, Floats]:
    """The slopes (d x K) and intercepts (K), for labels that take every value from 0 to C - 1.

    K is C, or 1 for two classes. L-BFGS takes the same steps in any orthonormal basis, so wide data
    is fitted in the span of its rows.
    """
    X = X.astype(np.float64, copy=False)
    span = RowSpan(X) if is_fitted_in_span(X, len(labels)) else None
    rows = span.coordinates if span else X
    weights = np.ones(len(labels)) if weights is None else weights
    objective = _Objective(rows, labels, weights, cost, intercept)

    def in_columns(flat: Floats) -> tuple[Floats, Floats]:
        table = flat.reshape(rows.shape[1] + 1, -1)
        return span.lift(table[:-1]) if span else table[:-1], table[-1]

    def stop_if_level(_: Floats) -> None:
        gradient = objective.gradient
        # Its length is the same in any basis, and rules out most steps without a lift.
        may_be = gradient @ gradient <= TOLERANCE**2 * (X.shape[1] + 1) * len(objective.members)
        if may_be and all(np.abs(part).max() <= TOLERANCE for part in in_columns(gradient)):
            raise StopIteration

    start = np.zeros_like(objective.gradient)
    found = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", callback=stop_if_level, options=OPTIONS
    )
    if found.status == 1:
        message = "Logistic regression ran out of steps. Scale the columns, or lower the cost."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return in_columns(found.x)


class _Objective:
    """(|W|^2 / (2 cost) + weighted log loss) / total weight, of W with the intercepts under it."""

    def __init__(
        self, rows: Matrix, labels: Integers, weights: Floats, cost: float, intercept: bool
    ) -> None:
        members = one_hot(labels, int(labels.max()) + 1).T
        self.members = np.ascontiguousarray(members[1:] if len(members) == 2 else members)
        self.rows, self.columns, self.intercept = rows, rows.T, intercept
        self.shares, self.penalty = weights / weights.sum(), 1 / (cost * weights.sum())
        self.gradient = np.zeros((rows.shape[1] + 1) * len(self.members))

    def __call__(self, flat: Floats) -> tuple[float, Floats]:
        table = flat.reshape(-1, len(self.members))
        W = table[:-1]
        scores = np.add((self.rows @ W).T, table[-1][:, None], order="C")
        if len(scores) == 1:
            losses = np.logaddexp(0, (1 - 2 * self.members[0]) * scores[0])
            slopes = expit(scores)
        else:
            scores -= scores.max(axis=0)
            slopes = np.exp(scores)
            totals = slopes.sum(axis=0)
            losses = np.log(totals) - np.einsum("cn,cn->n", scores, self.members)
            slopes /= totals
        slopes -= self.members
        slopes *= self.shares
        gradient = np.empty_like(table)
        gradient[:-1] = self.columns @ slopes.T + self.penalty * W
        gradient[-1] = slopes.sum(axis=1) if self.intercept else 0
        self.gradient = gradient.ravel()
        return float(losses @ self.shares + self.penalty * np.vdot(W, W) / 2), self.gradient
