"""Linear classifiers as scikit-learn fits them, kept as plain arrays."""

from typing import TypedDict

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from viewshift.numerics.linear_path import MAX_STEPS, Loss
from viewshift.numerics.matrices import with_narrow_indices
from viewshift.types import Floats, Integers, Matrix


class LinearModel(TypedDict):
    weights: Floats
    """d x C."""
    intercepts: Floats
    """-inf for a class that had no rows, so that it is never predicted."""
    cost: float


def fit_linear(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    loss: Loss = "logistic",
    cost: float = 1.0,
    intercept: bool = True,
    weights: Floats | None = None,
) -> LinearModel:
    """Minimise |W|^2 / 2 + cost * (summed loss). `cost` is scikit-learn's C.

    `weights` multiplies each row's loss.
    """
    seen, codes = np.unique(labels, return_inverse=True)
    coefficients, intercepts = np.zeros((X.shape[1], n_classes)), np.full(n_classes, -np.inf)
    intercepts[seen] = 0
    if len(seen) == 1:
        return LinearModel(weights=coefficients, intercepts=intercepts, cost=cost)
    # With two classes there is one score, that of the second against the first.
    scored = seen[1:] if len(seen) == 2 else seen
    fit = _fit_svm if loss == "squared hinge" else _fit_logistic
    if loss == "one-vs-rest logistic":
        parts = [
            fit(X, (labels == label).astype(np.intp), cost, intercept, weights) for label in scored
        ]
    else:
        parts = [fit(X, codes, cost, intercept, weights)]
    coefficients[:, scored], intercepts[scored] = map(np.hstack, zip(*parts, strict=True))
    return LinearModel(weights=coefficients, intercepts=intercepts, cost=cost)


def _fit_logistic(
    X: Matrix, labels: Integers, cost: float, intercept: bool, weights: Floats | None
) -> tuple[Floats, Floats]:
    # The cost goes into the rows' weights, since scikit-learn's name for it depends on its version.
    costs = cost * (np.ones(len(labels)) if weights is None else weights)
    model = LogisticRegression(fit_intercept=intercept, max_iter=MAX_STEPS)
    model.fit(X.astype(np.float64, copy=False), labels, costs)
    return model.coef_.T, model.intercept_


def _fit_svm(
    X: Matrix, labels: Integers, cost: float, intercept: bool, weights: Floats | None
) -> tuple[Floats, Floats]:
    model = LinearSVC(
        C=cost, fit_intercept=intercept, dual=False, max_iter=MAX_STEPS, random_state=0
    )
    model.fit(with_narrow_indices(X), labels, weights)
    return model.coef_.T, np.atleast_1d(model.intercept_)


def linear_scores(model: LinearModel, X: Matrix) -> Floats:
    """n x C. The highest names the class."""
    return np.asarray(X @ model["weights"] + model["intercepts"])


def linear_probabilities(model: LinearModel, X: Matrix) -> Floats:
    """n x C, for a model that was fitted with the logistic loss."""
    return np.asarray(softmax(linear_scores(model, X), axis=1))
