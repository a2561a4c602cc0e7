"""Self-training on the target's most confident rows."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import uniform

from viewshift.baselines.source_linear import SourceLinear
from viewshift.numerics.linear_models import fit_linear
from viewshift.numerics.matrices import stack_rows
from viewshift.parameters import COUNT, OPTIONAL_COUNT, SHARE
from viewshift.problem import Problem
from viewshift.types import Booleans, Floats


@dataclass(eq=False, repr=False)
class SelfTraining(SourceLinear):
    """Logistic regression, fitted again and again with its own labels for some target rows.

    Each round labels the whole target afresh, and takes a growing share of each predicted class,
    most confident first. Taking a share of each class keeps the easy ones from crowding out the
    rest.

    Parameters
    ----------
    final_share : float, default=0.8
        The share of each predicted class that the last round takes. It is reached in equal steps.
    max_iter : int, default=5
        The number of rounds.
    cost : float or None, default=None
        The inverse of the weight of the classifier's L2 penalty. None chooses it on the source as
        `SourceLinear` does.
    max_target_rows : int or None, default=10000
        It learns from a sample of at most this many target rows.

    Attributes
    ----------
    history_ : list of dict
        The number of target rows that each round took.
    cost_ : float
        The cost that was used.

    References
    ----------
    Yarowsky, "Unsupervised word sense disambiguation rivaling supervised methods", ACL 1995. The
    selection by class is after Zou, Yu, Kumar and Wang, "Unsupervised domain adaptation for
    semantic segmentation via class-balanced self-training", ECCV 2018.

    Examples
    --------
    >>> from viewshift.baselines import SelfTraining
    >>> X, y, X_target = [[0], [1], [8], [9]], list("aabb"), [[2], [3], [10], [11]]
    >>> model = SelfTraining(cost=1).fit(X, y, X_target=X_target)
    >>> model.predict([[5], [8]]).tolist()
    ['a', 'b']
    """

    search_space = {"final_share": uniform(0.1, 0.9)}
    _parameter_constraints = {
        **SourceLinear._parameter_constraints,
        "final_share": SHARE,
        "max_iter": COUNT,
        "max_target_rows": OPTIONAL_COUNT,
    }

    final_share: float = 0.8
    max_iter: int = 5
    cost: float | None = None
    max_target_rows: int | None = 10_000

    def _fit(self, problem: Problem) -> None:
        problem = problem.capped(self.max_target_rows)
        super()._fit(problem)
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.max_iter + 1):
            probabilities = self._probabilities(problem.target, "target")
            taken = most_confident(probabilities, self.final_share * step / self.max_iter)
            X = stack_rows([problem.source.matrix, problem.target.matrix[taken]])
            labels = np.concatenate([problem.labels, probabilities[taken].argmax(axis=1)])
            self.model_ = fit_linear(X, labels, problem.n_classes, cost=self.cost_)
            self.history_.append({"step": step, "target_rows": int(taken.sum())})
            problem.report(step, lambda: self._predict(problem.target, "target"))


def most_confident(probabilities: Floats, share: float) -> Booleans:
    """Marks that share of each predicted class, to the nearest row."""
    labels, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    taken = np.zeros(len(labels), dtype=bool)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        taken[rows[np.argsort(-confidence[rows], kind="stable")[: round(share * len(rows))]]] = True
    return taken
