"""For MVT-DAE+: a sparse proportional-odds model, for classes that are levels of one quantity.

P(y > k | x) = sigmoid(x w - t_k), so one direction w serves all classes, however rare.
"""

from typing import TypedDict

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from viewshift.types import Floats, Integers, Matrix

PENALTY = 0.9
"""The slope of the penalty at w = 0, per square root of a row: the size of a useless column's."""
KNEE = 0.3
"""The size of a standardised weight at which the penalty's slope has halved."""
ROUNDING = 1e-4
MAX_ITERATIONS = 100


class OrdinalModel(TypedDict):
    weights: Floats
    thresholds: Floats
    """C - 1, rising."""


def fit_ordinal(X: Matrix, labels: Integers, n_classes: int) -> OrdinalModel:
    """Minimise the logistic loss of every "y > k", plus a log penalty on the standardised w.

    That penalty drops useless columns as L1 does, but hardly shrinks the useful ones.
    """
    n_rows, width = X.shape
    means = np.asarray(X.mean(axis=0))
    squares = np.asarray((X * X).mean(axis=0))
    variances = squares - means**2
    scales = np.where(variances > 1e-12 * squares, variances, np.inf) ** -0.5
    above = (labels[:, None] > np.arange(n_classes - 1)).astype(np.float64)
    strength = PENALTY * np.sqrt(n_rows)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        weights, thresholds = parameters[:width], parameters[width:]
        margins = (X @ (weights * scales) - means @ (weights * scales))[:, None] - thresholds
        errors, sizes = expit(margins) - above, np.sqrt(weights**2 + ROUNDING)
        loss = (np.logaddexp(0, margins) - above * margins).sum()
        loss += strength * KNEE * np.log1p(sizes / KNEE).sum()
        grad = (errors.sum(axis=1) @ X - errors.sum() * means) * scales
        grad += strength * weights / sizes / (1 + sizes / KNEE)
        return loss, np.concatenate([grad, -errors.sum(axis=0)])

    start, options = np.zeros(width + n_classes - 1), {"maxiter": MAX_ITERATIONS}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    weights = found[:width] * scales
    return OrdinalModel(weights=weights, thresholds=np.sort(found[width:]) + means @ weights)


def ordinal_probabilities(model: OrdinalModel, X: Matrix) -> Floats:
    """n x C."""
    above = expit((X @ model["weights"])[:, None] - model["thresholds"])
    return np.asarray(-np.diff(above, axis=1, prepend=1, append=0))


def likeliest_share(first: Floats, second: Floats, labels: Integers) -> float:
    """The a in 0, 0.1, ..., 1 for which a `first` + (1 - a) `second` best explains the labels."""
    shares, rows = np.linspace(0, 1, 11)[:, None], np.arange(len(labels))
    mixed = shares * first[rows, labels] + (1 - shares) * second[rows, labels]
    return float(shares[np.log(mixed + 1e-3).sum(axis=1).argmax(), 0])
