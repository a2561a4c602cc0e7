"""The `Auto` of version 0.1.0, which still predicts for the model files of that version."""

from typing import Self

import numpy as np

from viewshift.algorithms.auto.control import control_probabilities, fit_control
from viewshift.algorithms.auto.evidence import directions, principal_frame, weigh_evidence
from viewshift.algorithms.auto.sampling import sample_of_each_class
from viewshift.algorithms.auto.vote import blend, merit, neighbour_walk, smooth, weights_by_merit
from viewshift.base import TransferClassifier
from viewshift.baselines.cmms import CMMS
from viewshift.baselines.meda import MEDA
from viewshift.baselines.spl import SPL
from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.fingerprints import find_rows, row_fingerprints
from viewshift.numerics.graphs import neighbour_average
from viewshift.numerics.matrices import one_hot
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

# The members hold n x n matrices, so they see about this many rows of each domain at most.
MAX_ROWS = 2500


def members() -> dict[str, TransferClassifier]:
    """MEDA matches class means only here: matching overall means presumes equal class shares."""
    return {
        "meda": MEDA(balance=1.0, mmd_weight=3.0),
        "meda-graph": MEDA(30, balance=1.0, n_neighbours=5, graph_weight=5.0, mmd_weight=3.0),
        "cmms": CMMS(),
        "spl": SPL(),
    }


class FirstAuto(ProbabilisticClassifier):
    """Adapts by a weighted vote of methods if the source's classes are clusters, and else does not.

    The vote is weighted without target labels and smoothed over the target's neighbour graph. A
    target row that was not fitted blends the members' vote on it with that of the nearest fitted
    rows. Source rows, and all rows when it does not adapt, go to a source-only model. Probabilities
    from the vote are shares of it, and are not calibrated.

    Attributes
    ----------
    evidence_ : dict
        The figures behind the decision, and as "objection" the reason for not adapting, or None.
    weights_ : dict
        Each member's share of the vote, or {"source-only": 1.0}.
    """

    @classmethod
    def saved_as(cls, model: TransferClassifier) -> Self:
        """Files of version 0.1.0 name the class `Auto`, but hold the state of this one."""
        first = cls()
        first.__dict__.update(model.__dict__)
        return first

    def _fit(self, problem: Problem) -> None:
        problem = problem.capped(MAX_ROWS)
        source, labels, target = problem.source.matrix, problem.labels, problem.target.matrix
        self.control_ = fit_control(source, labels, problem.n_classes)
        kept = sample_of_each_class(labels, MAX_ROWS)
        source, labels = source[kept], labels[kept]
        self.evidence_ = weigh_evidence(source, labels, problem.n_classes, target.shape[0])
        self.weights_ = {"source-only": 1.0}
        if self.evidence_["objection"] is None:
            self._fit_vote(source, labels, target)

    def _fit_vote(self, source: Matrix, labels: Integers, target: Matrix) -> None:
        self.members_ = {
            name: member.fit(source, labels, X_target=target) for name, member in members().items()
        }
        votes = self._votes(target)

        self.axes_, self.origin_ = principal_frame(target)
        self.target_rows_ = directions(target, self.axes_, self.origin_)
        source_rows = directions(source, self.axes_, source.mean(axis=0) @ self.axes_)
        walk = neighbour_walk(self.target_rows_)
        merits = [merit(vote, walk, self.target_rows_, source_rows, labels) for vote in votes]
        weights = weights_by_merit(np.array(merits))
        self.weights_ = dict(zip(self.members_, weights.tolist(), strict=True))
        self.shares_ = smooth(np.tensordot(weights, votes, axes=1), walk)
        self.fingerprints_ = row_fingerprints([target])

    def _votes(self, rows: Matrix) -> list[Floats]:
        n_classes = len(self.classes_)
        return [one_hot(member.predict(rows), n_classes) for member in self.members_.values()]

    def _extend(self, rows: Matrix) -> Floats:
        """One step of the smoothing equation, with the fitted rows as the neighbours."""
        own = np.tensordot(list(self.weights_.values()), self._votes(rows), axes=1)
        placed = directions(rows, self.axes_, self.origin_)
        return blend(own, neighbour_average(placed, self.target_rows_, self.shares_))

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        if domain == "source" or self.evidence_["objection"] is not None:
            return control_probabilities(self.control_, views.matrix)
        positions = find_rows(row_fingerprints([views.matrix]), self.fingerprints_)
        shares, unseen = self.shares_[positions], positions < 0
        if unseen.any():
            shares[unseen] = self._extend(views.matrix[unseen])
        return np.asarray(shares)
