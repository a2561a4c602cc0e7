"""Choosing a linear classifier's cost by cross-validation."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import log_softmax

from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.linear_models import LinearModel, fit_linear, linear_scores
from viewshift.numerics.linear_path import Loss, scores_along_path
from viewshift.numerics.logistic import is_fitted_in_span
from viewshift.sharing import shared_stage
from viewshift.types import Booleans, Floats, Integers, Matrix

FoldSolver = Callable[[Matrix, Integers, int, Loss, Sequence[float], Booleans], Iterator[Floats]]
"""What fits the folds of a search, with the arguments and results of `scores_along_path`."""


@shared_stage
def fit_linear_by_cv(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    loss: Loss,
    costs: Sequence[float],
    n_folds: int,
) -> LinearModel:
    """Fit at the cost with the best cross-validated accuracy; among equals, the first."""
    cost = most_accurate_cost(X, labels, n_classes, loss, costs, n_folds)
    return fit_linear(X, labels, n_classes, loss, cost)


@shared_stage
def fit_linear_by_log_loss(
    X: Matrix, labels: Integers, n_classes: int, costs: Sequence[float], n_folds: int
) -> LinearModel:
    """Logistic regression at the lowest cost within a standard error of the best held-out log loss.

    Accuracy is a step function, so a few rows can swing its choice across the grid, and among its
    many ties are models with flat probabilities. `costs` must rise. The search ends once the loss
    is clearly rising too, which saves the slowest fits.
    """
    if not _is_a_choice(labels, costs):
        return fit_linear(X, labels, n_classes, "logistic", costs[0])
    # The folds should judge the model that is then fitted. Few, wide rows are separable, so their
    # gradient vanishes and `fit_linear` stops far short of the minimum that the warm path finds.
    is_few = is_fitted_in_span(X, len(labels) - len(labels) // n_folds)
    solver = _scores_of_fits if is_few else scores_along_path
    means, limit = [], np.inf
    for scores in held_out_scores(X, labels, n_classes, "logistic", costs, n_folds, solver):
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


def _scores_of_fits(
    X: Matrix, labels: Integers, n_classes: int, loss: Loss, costs: Sequence[float], used: Booleans
) -> Iterator[Floats]:
    """`scores_along_path` from `fit_linear` itself, with one subset's rows copied at a time."""
    for cost in costs:
        models = (fit_linear(X[rows], labels[rows], n_classes, loss, cost) for rows in used)
        yield np.array([linear_scores(model, X).T for model in models])


def held_out_scores(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    loss: Loss,
    costs: Sequence[float],
    n_folds: int,
    solver: FoldSolver = _scores_of_fits,
) -> Iterator[Floats]:
    """At each cost, each row's scores (n x C) under the model of the other folds."""
    held_out = np.array(list(stratified_folds(labels, n_folds)))
    for scores in solver(X, labels, n_classes, loss, costs, ~held_out):
        yield scores[held_out.argmax(axis=0), :, np.arange(len(labels))]


def most_accurate_cost(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    loss: Loss,
    costs: Sequence[float],
    n_folds: int,
    solver: FoldSolver = _scores_of_fits,
) -> float:
    """The first of the costs at which most held-out rows are labelled correctly."""
    if not _is_a_choice(labels, costs):
        return costs[0]
    path = held_out_scores(X, labels, n_classes, loss, costs, n_folds, solver)
    return costs[int(np.argmax([(scores.argmax(axis=1) == labels).sum() for scores in path]))]


def _is_a_choice(labels: Integers, costs: Sequence[float]) -> bool:
    return len(costs) > 1 and len(np.unique(labels)) > 1
