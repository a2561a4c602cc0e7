"""The source-only model that `Auto` falls back on."""

import numpy as np
from scipy.special import softmax

from viewshift.algorithms.auto.vote import neighbour_average
from viewshift.baselines.source_linear import COSTS, N_FOLDS
from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.linear_models import (
    fit_linear,
    fit_linear_by_cv,
    linear_scores,
    stratified_folds,
)
from viewshift.numerics.matrices import one_hot
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views

# Near copies of a row flatter neighbours in cross-validation, so they must win clearly.
NEIGHBOUR_ERROR_RATIO = 0.7


class SourceControl(ProbabilisticClassifier):
    """`SourceLinear`'s model, or a vote of neighbours where that errs far less on the source."""

    def _fit(self, problem: Problem) -> None:
        X, labels, n_classes = problem.source.matrix, problem.labels, problem.n_classes
        members = one_hot(labels, n_classes)
        self.model_ = fit_linear_by_cv(X, labels, n_classes, "logistic", COSTS, N_FOLDS)
        linear_errors = neighbour_errors = 0
        for out in stratified_folds(labels, N_FOLDS):
            model = fit_linear(X[~out], labels[~out], n_classes, "logistic", self.model_["cost"])
            linear_errors += (linear_scores(model, X[out]).argmax(axis=1) != labels[out]).sum()
            shares = neighbour_average(X[out], X[~out], members[~out])
            neighbour_errors += (shares.argmax(axis=1) != labels[out]).sum()
        wins = neighbour_errors < NEIGHBOUR_ERROR_RATIO * linear_errors
        self.neighbours_ = (X, members) if wins else None

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        if self.neighbours_ is not None:
            return neighbour_average(views.matrix, *self.neighbours_)
        return np.asarray(softmax(linear_scores(self.model_, views.matrix), axis=1))
