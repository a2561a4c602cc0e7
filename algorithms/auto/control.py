"""The source-only model that `FirstAuto` falls back on."""

from typing import TypedDict

from viewshift.numerics.cost_search import fit_linear_by_cv
from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.graphs import neighbour_average
from viewshift.numerics.linear_models import (
    LinearModel,
    fit_linear,
    linear_probabilities,
    linear_scores,
)
from viewshift.numerics.matrices import one_hot
from viewshift.types import Floats, Integers, Matrix

COSTS = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
N_FOLDS = 3
# Near copies of a row flatter neighbours in cross-validation, so they must win clearly.
NEIGHBOUR_ERROR_RATIO = 0.7


class Control(TypedDict):
    linear: LinearModel
    neighbours: tuple[Matrix, Floats] | None
    """The source's rows and one-hot labels, if they are to be used instead."""


def fit_control(X: Matrix, labels: Integers, n_classes: int) -> Control:
    """Logistic regression, or a vote of neighbours where that errs far less on the source."""
    members = one_hot(labels, n_classes)
    linear = fit_linear_by_cv(X, labels, n_classes, "logistic", COSTS, N_FOLDS)
    linear_errors = neighbour_errors = 0
    for out in stratified_folds(labels, N_FOLDS):
        model = fit_linear(X[~out], labels[~out], n_classes, "logistic", linear["cost"])
        linear_errors += (linear_scores(model, X[out]).argmax(axis=1) != labels[out]).sum()
        shares = neighbour_average(X[out], X[~out], members[~out])
        neighbour_errors += (shares.argmax(axis=1) != labels[out]).sum()
    wins = neighbour_errors < NEIGHBOUR_ERROR_RATIO * linear_errors
    return Control(linear=linear, neighbours=(X, members) if wins else None)


def control_probabilities(control: Control, X: Matrix) -> Floats:
    if control["neighbours"] is not None:
        return neighbour_average(X, *control["neighbours"])
    return linear_probabilities(control["linear"], X)
