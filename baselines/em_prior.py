"""Adjusting a calibrated classifier to the target's class shares, by expectation maximisation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from viewshift.baselines.source_linear import SourceLinear
from viewshift.numerics.cost_search import held_out_log_probabilities
from viewshift.numerics.linear_models import linear_scores
from viewshift.numerics.matrices import one_hot
from viewshift.parameters import COUNT, COUNT_FROM_TWO, FLAG
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views

TOLERANCE = 1e-7


@dataclass(eq=False, repr=False)
class EMPrior(SourceLinear):
    """Estimates the target's class shares by maximum likelihood, and adjusts predictions to them.

    It is for label shift: each class looks the same in both domains, and only its share differs.
    The classifier is logistic regression. It is calibrated first, since the estimate is only as
    good as the probabilities. Rows of the source get no adjustment.

    Parameters
    ----------
    calibrate : bool, default=True
        Whether to fit a temperature, and a bias for each class, to held-out source rows.
    cost : float or None, default=None
        The inverse of the weight of the classifier's L2 penalty. None chooses it on the source as
        `SourceLinear` does.
    n_folds : int, default=5
        The folds of the source in which the classifier's probabilities are calibrated.
    max_iter : int, default=1000
        The most passes. They stop sooner once the shares settle.

    Attributes
    ----------
    class_shares_ : array of shape (n_classes,)
        The estimate of each class's share of the target, in the order of `classes_`.
    source_shares_ : array of shape (n_classes,)
        Each class's share of the source.
    cost_ : float
        The cost that was used.

    References
    ----------
    Saerens, Latinne and Decaestecker, "Adjusting the outputs of a classifier to new a priori
    probabilities", Neural Computation 14, 2002. Alexandari, Kundaje and Shrikumar, "Maximum
    likelihood with bias-corrected calibration is hard-to-beat at label shift adaptation", ICML
    2020.

    Examples
    --------
    >>> from viewshift.baselines import EMPrior
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> model = EMPrior(cost=1).fit(X, y, X_target=[[0], [8], [9], [9]])
    >>> model.class_shares_.round(2).tolist()
    [0.25, 0.75]
    """

    search_space: ClassVar[Any] = {"calibrate": (True, False)}
    _parameter_constraints = {
        **SourceLinear._parameter_constraints,
        "calibrate": FLAG,
        "n_folds": COUNT_FROM_TWO,
        "max_iter": COUNT,
    }

    calibrate: bool = True
    cost: float | None = None
    n_folds: int = 5
    max_iter: int = 1000

    def _fit(self, problem: Problem) -> None:
        super()._fit(problem)
        if self.calibrate:
            held_out = held_out_log_probabilities(
                problem.source.matrix, problem.labels, problem.n_classes, self.cost_, self.n_folds
            )
            inverse_temperature, biases = temperature_and_biases(held_out, problem.labels)
            self.model_["weights"] = inverse_temperature * self.model_["weights"]
            self.model_["intercepts"] = inverse_temperature * self.model_["intercepts"] + biases
        self.source_shares_ = np.bincount(problem.labels) / len(problem.labels)
        likelihoods = self._probabilities(problem.target, "source") / self.source_shares_
        self.class_shares_ = likeliest_shares(likelihoods, self.source_shares_, self.max_iter)

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        scores = linear_scores(self.model_, views.matrix)
        if domain == "target":
            with np.errstate(divide="ignore"):
                scores = scores + np.log(self.class_shares_ / self.source_shares_)
        return np.asarray(softmax(scores, axis=1))


def temperature_and_biases(scores: Floats, labels: Integers) -> tuple[float, Floats]:
    """The a >= 0 and b that give softmax(a scores + b) the least log loss; a is 1 / temperature."""
    members = one_hot(labels, scores.shape[1])

    def loss(values: Floats) -> tuple[float, Floats]:
        logs = log_softmax(values[0] * scores + values[1:], axis=1)
        grad = np.exp(logs) - members
        return -float((members * logs).sum()), np.r_[(grad * scores).sum(), grad.sum(axis=0)]

    start = np.r_[1.0, np.zeros(scores.shape[1])]
    bounds = [(0, None)] + [(None, None)] * scores.shape[1]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(found[0]), found[1:]


def likeliest_shares(likelihoods: Floats, shares: Floats, max_iter: int) -> Floats:
    """From a first guess, the q that maximises sum_i log sum_c q_c L_ic."""
    for _ in range(max_iter):
        before, shares = shares, shares * ((1 / (likelihoods @ shares)) @ likelihoods)
        shares /= len(likelihoods)
        if np.abs(shares - before).max() < TOLERANCE:
            break
    return shares
