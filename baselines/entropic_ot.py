"""Entropic optimal transport."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import loguniform

from viewshift.heads import ScoringClassifier
from viewshift.numerics.neighbours import nearest_labels, nearness, squared_distances
from viewshift.parameters import COUNT, OPTIONAL_COUNT, POSITIVE
from viewshift.problem import Problem
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

# exp(-x) is still far from underflow at this x.
LARGEST_EXPONENT = 200
TOLERANCE = 1e-7


@dataclass(eq=False, repr=False)
class OT(ScoringClassifier):
    """Moves each source row to the mean of the target rows that it is transported to; then 1-NN.

    The plan comes from Sinkhorn's algorithm, in POT. Every row sends or receives an equal mass, so
    it suits domains with the same class shares. A row of the source gets its nearest one's label.

    Parameters
    ----------
    regularisation : float, default=0.1
        The weight of the plan's entropy, as a share of the mean cost. More spreads each source row
        over more of the target.
    max_iter : int, default=1000
        The most passes of Sinkhorn's algorithm.
    max_target_rows : int or None, default=5000
        The plan covers a sample of at most this many target rows.

    Attributes
    ----------
    rows_ : dict of arrays of shape (n_source_rows, n_features)
        The source's rows, as given under "source" and as moved under "target".
    source_labels_ : array of shape (n_source_rows,)
        Their labels, as positions in `classes_`.

    References
    ----------
    Courty, Flamary, Tuia and Rakotomamonjy, "Optimal transport for domain adaptation", IEEE TPAMI
    39(9), 2017, where it is called OT-IT.

    Examples
    --------
    >>> from viewshift.baselines import OT
    >>> X, y, X_target = [[0], [1], [4], [5]], list("aabb"), [[10], [11], [14], [15]]
    >>> model = OT().fit(X, y, X_target=X_target)
    >>> model.predict(X_target).tolist()
    ['a', 'a', 'b', 'b']
    """

    search_space = {"regularisation": loguniform(0.02, 1)}
    _parameter_constraints = {
        "regularisation": POSITIVE,
        "max_iter": COUNT,
        "max_target_rows": OPTIONAL_COUNT,
    }

    regularisation: float = 0.1
    max_iter: int = 1000
    max_target_rows: int | None = 5000

    def _fit(self, problem: Problem) -> None:
        source, target = problem.source.matrix, problem.capped(self.max_target_rows).target.matrix
        n_values = source.shape[0] * (5 * target.shape[0] + 2 * source.shape[1])
        require_memory("Optimal transport", n_values, "Lower max_target_rows, or sample the source")
        plan = transport_plan(source, target, self.regularisation, self.max_iter)
        self.rows_ = {"source": source, "target": (plan / plan.sum(axis=1, keepdims=True)) @ target}
        self.source_labels_ = problem.labels

    def _predict(self, views: Views, domain: Side) -> Integers:
        return nearest_labels(views.matrix, self.rows_[domain], self.source_labels_)

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        return nearness(views.matrix, self.rows_[domain], self.source_labels_, len(self.classes_))


def transport_plan(source: Matrix, target: Matrix, regularisation: float, max_iter: int) -> Floats:
    """The plan with even margins that minimises its cost less `regularisation` times its entropy.

    Costs are squared distances less each row's least, then each column's, in units of their mean.
    Taking those off changes no plan, and keeps a distant domain from setting the unit.
    """
    # POT imports every array library that it can find, which takes seconds.
    import ot

    costs = squared_distances(source, target)
    costs -= costs.min(axis=1, keepdims=True)
    costs -= costs.min(axis=0)
    costs /= (costs.mean() or 1.0) * regularisation
    margins = (np.full(n, 1 / n) for n in costs.shape)
    # Working in logarithms is many times slower, so it is kept for costs that need it.
    method = "sinkhorn_log" if costs.max() > LARGEST_EXPONENT else "sinkhorn"
    plan = ot.sinkhorn(*margins, costs, 1.0, method, max_iter, TOLERANCE, warn=False)
    return np.asarray(plan)
