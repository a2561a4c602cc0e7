"""What the model reader makes of an `auto` that version 0.1.0 fitted. Nothing else uses it."""

from typing import Any

import numpy as np

from viewshift.algorithms.auto.clusters import directions
from viewshift.errors import InputError
from viewshift.heads import ProbabilisticClassifier
from viewshift.numerics.fingerprints import Fingerprints, find_rows, row_fingerprints
from viewshift.numerics.graphs import neighbour_average
from viewshift.numerics.linear_models import linear_probabilities
from viewshift.numerics.matrices import one_hot
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


class RetiredAuto(ProbabilisticClassifier):
    """A weighted vote of methods or, if fitting objected to that, a source-only control."""

    control_: dict[str, Any]
    evidence_: dict[str, Any]
    members_: dict[str, Any]
    weights_: dict[str, float]
    axes_: Floats
    origin_: Floats
    target_rows_: Floats
    fingerprints_: Fingerprints
    shares_: Floats

    def _fit(self, problem: Problem) -> None:
        raise InputError("This model only predicts. To fit again, use viewshift.algorithms.Auto.")

    def _probabilities(self, views: Views, domain: Side) -> Floats:
        X = views.matrix
        if domain == "source" or self.evidence_["objection"] is not None:
            if self.control_["neighbours"] is not None:
                return neighbour_average(X, *self.control_["neighbours"])
            return linear_probabilities(self.control_["linear"], X)
        positions = find_rows(row_fingerprints([X]), self.fingerprints_)
        shares, unseen = self.shares_[positions], positions < 0
        if unseen.any():
            # A new row gets half of its shares from the members, and half from the nearest rows.
            n_classes = len(self.classes_)
            votes = [one_hot(each.predict(X[unseen]), n_classes) for each in self.members_.values()]
            own = np.tensordot(list(self.weights_.values()), votes, axes=1)
            placed = directions(X[unseen], self.axes_, self.origin_)
            shares[unseen] = (own + neighbour_average(placed, self.target_rows_, self.shares_)) / 2
        return np.asarray(shares)
