"""BBSE: black box shift estimation."""

from dataclasses import dataclass

import numpy as np

from viewshift.baselines.source_linear import ReweightedLinear
from viewshift.numerics.cost_search import held_out_log_probabilities
from viewshift.numerics.linear_models import linear_scores
from viewshift.numerics.matrices import one_hot
from viewshift.parameters import COUNT_FROM_TWO
from viewshift.problem import Problem
from viewshift.types import Floats, Integers


@dataclass(eq=False, repr=False)
class BBSE(ReweightedLinear):
    """Estimates the target's class shares from a classifier's known errors, and refits for them.

    It is for label shift: each class looks the same in both domains, and only its share differs.
    The classifier is logistic regression.

    Parameters
    ----------
    cost : float or None, default=None
        The inverse of the weight of the classifier's L2 penalty. None chooses it on the source as
        `SourceLinear` does.
    n_folds : int, default=5
        The folds of the source in which the classifier's errors are counted.

    Attributes
    ----------
    class_shares_ : array of shape (n_classes,)
        The estimate of each class's share of the target, in the order of `classes_`.
    effective_rows_ : float
        How many equally weighted rows the weighted source is worth. If it is a small part of the
        source, the result rests on a few rows.
    cost_ : float
        The cost that was used.

    References
    ----------
    Lipton, Wang and Smola, "Detecting and correcting for label shift with black box predictors",
    ICML 2018.

    Examples
    --------
    >>> from viewshift.baselines import BBSE
    >>> X, y = [[0], [1], [2], [7], [8], [9]], list("aaabbb")
    >>> model = BBSE(cost=1).fit(X, y, X_target=[[0], [8], [9], [9]])
    >>> model.class_shares_.round(2).tolist()
    [0.25, 0.75]
    """

    _parameter_constraints = {**ReweightedLinear._parameter_constraints, "n_folds": COUNT_FROM_TWO}
    _reads_control = True

    cost: float | None = None
    n_folds: int = 5

    def _source_weights(self, problem: Problem) -> Floats:
        labels, n_classes = problem.labels, problem.n_classes
        held_out = held_out_log_probabilities(
            problem.source.matrix, labels, n_classes, self.cost_, self.n_folds
        )
        on_target = linear_scores(self.model_, problem.target.matrix)
        ratios = share_ratios(labels, held_out.argmax(axis=1), on_target.argmax(axis=1), n_classes)
        counts = ratios * np.bincount(labels)
        self.class_shares_ = counts / counts.sum()
        return ratios[labels]


def share_ratios(
    labels: Integers, on_source: Integers, on_target: Integers, n_classes: int
) -> Floats:
    """Solve C w = mu for each class's target share over its source share; negatives become 0.

    C holds the source's joint shares of prediction and label, and mu the target's shares of the
    predictions. If C is singular, w is the best solution that is nearest to no shift.
    """
    joint = one_hot(on_source, n_classes).T @ one_hot(labels, n_classes) / len(labels)
    predicted = np.bincount(on_target, minlength=n_classes) / len(on_target)
    ratios = 1 + np.linalg.lstsq(joint, predicted - joint.sum(axis=1))[0]
    # Nothing is left if the target gets only predictions that no source row got.
    return np.maximum(ratios, 0) if ratios.max() > 1e-9 else np.ones(n_classes)
