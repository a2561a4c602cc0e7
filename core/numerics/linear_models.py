"""Linear classifiers as scikit-learn fits them, kept as plain arrays, and the choice of cost."""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np
from scipy.special import log_softmax
from sklearn.svm import LinearSVC

from viewshift.numerics.linear_path import Loss as Loss
from viewshift.numerics.linear_path import scores_along_path
from viewshift.numerics.logistic import fit_logistic, is_fitted_in_span
from viewshift.numerics.matrices import with_narrow_indices
from viewshift.sharing import shared_stage
from viewshift.types import Booleans, Floats, Integers, Matrix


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
    slopes, intercepts = np.zeros((X.shape[1], n_classes)), np.full(n_classes, -np.inf)
    intercepts[seen] = 0
    if len(seen) == 1:
        return LinearModel(weights=slopes, intercepts=intercepts, cost=cost)
    # With two classes there is one score, that of the second against the first.
    scored = seen[1:] if len(seen) == 2 else seen
    fit = _fit_svm if loss == "squared hinge" else fit_logistic
    if loss == "one-vs-rest logistic":
        parts = [
            fit(X, (labels == label).astype(np.intp), cost, intercept, weights) for label in scored
        ]
    else:
        parts = [fit(X, codes, cost, intercept, weights)]
    slopes[:, scored], intercepts[scored] = map(np.hstack, zip(*parts, strict=True))
    return LinearModel(weights=slopes, intercepts=intercepts, cost=cost)


def _fit_svm(
    X: Matrix, labels: Integers, cost: float, intercept: bool, weights: Floats | None
) -> tuple[Floats, Floats]:
    model = LinearSVC(C=cost, fit_intercept=intercept, dual=False, max_iter=5000, random_state=0)
    return model.fit(with_narrow_indices(X), labels, weights).coef_.T, np.atleast_1d(
        model.intercept_
    )


@shared_stage
def fit_linear_by_cv(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    loss: Loss,
    costs: Sequence[float],
    n_folds: int,
) -> LinearModel:
    """Fit at the cost with the best cross-validated accuracy; among equals, the first.

    Each cost is fitted afresh, since on few rows it matters where a high cost's fit stops.
    """
    path = _held_out_scores_afresh(X, labels, n_classes, loss, costs, n_folds)
    correct = [(scores.argmax(axis=1) == labels).sum() for scores in path]
    return fit_linear(X, labels, n_classes, loss, costs[int(np.argmax(correct or [0]))])


@shared_stage
def fit_linear_by_log_loss(
    X: Matrix, labels: Integers, n_classes: int, costs: Sequence[float], n_folds: int
) -> LinearModel:
    """Logistic regression at the lowest cost within a standard error of the best held-out log loss.

    Accuracy is a step function, so a few rows can swing its choice across the grid, and among its
    many ties are models with flat probabilities. `costs` must rise. The search ends once the loss
    is clearly rising too, which saves the slowest fits.
    """
    # On few, wide rows it matters where a high cost's fit stops, and fitting afresh is cheap.
    is_few = is_fitted_in_span(X, len(labels) - len(labels) // n_folds)
    search = _held_out_scores_afresh if is_few else held_out_scores
    means, limit = [], np.inf
    for scores in search(X, labels, n_classes, "logistic", costs, n_folds):
        losses = -log_softmax(scores, axis=1)[np.arange(len(labels)), labels]
        # No cost could predict a class's only row.
        losses = losses[np.isfinite(losses)]
        if len(losses) == 0 or losses.mean() > limit:
            break
        means.append(losses.mean())
        if means[-1] == min(means):
            limit = losses.mean() + losses.std() / np.sqrt(len(losses))
    chosen = next((place for place, mean in enumerate(means) if mean <= limit), 0)
    return fit_linear(X, labels, n_classes, "logistic", costs[chosen])


def held_out_scores(
    X: Matrix, labels: Integers, n_classes: int, loss: Loss, costs: Sequence[float], n_folds: int
) -> Iterator[Floats]:
    """At each cost, each row's scores (n x C) from the other folds. Nothing, given no choice."""
    if len(costs) > 1 and len(np.unique(labels)) > 1:
        held_out = np.array(list(stratified_folds(labels, n_folds)))
        for scores in scores_along_path(X, labels, n_classes, loss, costs, ~held_out):
            yield scores[held_out.argmax(axis=0), :, np.arange(len(labels))]


def _held_out_scores_afresh(
    X: Matrix, labels: Integers, n_classes: int, loss: Loss, costs: Sequence[float], n_folds: int
) -> Iterator[Floats]:
    """`held_out_scores` from `fit_linear` itself, which at a high cost stops before the minimum."""
    if len(costs) > 1 and len(labels) > 1:
        folds = [(rows, X[~rows], X[rows]) for rows in stratified_folds(labels, n_folds)]
        for cost in costs:
            scores = np.empty((len(labels), n_classes))
            for held_out, kept, new in folds:
                model = fit_linear(kept, labels[~held_out], n_classes, loss, cost)
                scores[held_out] = linear_scores(model, new)
            yield scores


def linear_scores(model: LinearModel, X: Matrix) -> Floats:
    """n x C. For the logistic loss, their softmax is the probability."""
    return np.asarray(X @ model["weights"] + model["intercepts"])


def stratified_folds(labels: Integers, n_folds: int) -> Iterator[Booleans]:
    """The held-out rows of each fold. Classes are dealt in turn, so any class size works."""
    fold = np.empty(len(labels), dtype=np.intp)
    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % n_folds
    return (fold == index for index in range(min(n_folds, len(labels))))
