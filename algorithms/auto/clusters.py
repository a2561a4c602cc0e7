"""A vote of methods that take the target's clusters for classes."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.alignment import align
from viewshift.algorithms.auto.blend import WIDE, SourceBlend
from viewshift.algorithms.auto.evidence import (
    LEAST_CLUSTER_AGREEMENT,
    cluster_agreement,
    column_agreement,
    directions,
    judge_clusters,
    principal_frame,
)
from viewshift.algorithms.auto.scaling import rescale, unit_row_scaling
from viewshift.algorithms.auto.vote import merit, neighbour_walk, smooth, weights_by_merit
from viewshift.baselines.cmms import CMMS
from viewshift.numerics.adaptation_regularisation import RegularisedSystem
from viewshift.numerics.fingerprints import find_rows, row_fingerprints
from viewshift.numerics.geodesic import principal_geodesic
from viewshift.numerics.graphs import neighbour_average
from viewshift.numerics.matrices import one_hot, unit_rows
from viewshift.numerics.mmd import joint_mmd_factor
from viewshift.numerics.subspaces import sketched_axes
from viewshift.types import Floats, Integers

N_DIRECTIONS = 128
# Plain clustering of the source must reach this share of the blend's skill there, in kappa.
LEAST_SKILL_SHARE = 0.4
# The vote's weight if the class shares seem unchanged. The members tend to restore the source's
# shares, so it falls to 1/e of that at this total variation, for each class after the first.
TOP_WEIGHT, SHARES_SCALE = 0.75, 0.15
LEAST_WEIGHT = 0.05


class ClusterVote(BaseEstimator):  # type: ignore[misc]
    """MEDA and CMMS label the target, in each scaling in which the source's classes are clusters.

    Attributes
    ----------
    evidence_ : dict
        How far the classes are clusters, and as "objection" the reason for no vote, or None.
    weight_ : float
        The vote's share of the result; 0 if there is an objection.
    members_ : dict
        Each member's share of the vote.
    """

    def fit(
        self, source: Floats, labels: Integers, target: Floats, blend: SourceBlend, guesses: Floats
    ) -> Self:
        """`guesses` holds the blend's probabilities for the target, from which MEDA starts."""
        n_classes = guesses.shape[1]
        self.scalings_ = {"standard": blend.scaling_}
        if source.shape[1] >= WIDE:
            self.scalings_["unit rows"] = unit_row_scaling()
        self.axes_, sources = {}, {}
        for name, scaling in self.scalings_.items():
            rows = rescale(scaling, np.vstack([source, target]))
            self.axes_[name] = sketched_axes(rows, N_DIRECTIONS)
            sources[name] = rows[: len(source)] @ self.axes_[name]
        agreements = {name: cluster_agreement(X, labels, n_classes) for name, X in sources.items()}
        moved = np.abs(guesses.mean(axis=0) - blend.source_shares_).sum() / 2
        weight = TOP_WEIGHT * float(np.exp(-((moved / SHARES_SCALE / (n_classes - 1)) ** 2)))
        by_column = column_agreement(source, labels, n_classes)
        chance = float(blend.source_shares_ @ blend.source_shares_)
        skill = (blend.source_accuracy_ - chance) / (1 - chance)
        needed = max(LEAST_CLUSTER_AGREEMENT, LEAST_SKILL_SHARE * skill)
        best = max(agreements.values())
        self.evidence_ = judge_clusters(
            best, by_column, target.shape[1], len(target) / n_classes, WIDE, needed
        )
        if self.evidence_["objection"] is None and weight < LEAST_WEIGHT:
            self.evidence_["objection"] = "the class shares seem to have moved too far"
        self.weight_ = 0.0
        self.members_: dict[str, float] = {}
        if self.evidence_["objection"] is not None:
            self.axes_ = {}
            return self

        start, votes = guesses.argmax(axis=1), {}
        if agreements["standard"] >= needed:
            centre = sources["standard"].mean(axis=0)
            X = sources["standard"] - centre
            aligned = self._reduce(align(blend.alignment_, target), "standard") - centre
            votes["meda"] = refine_by_meda(X, labels, aligned, start)
            cmms = CMMS(n_components=64, n_iterations=5).fit(X, labels, X_target=aligned)
            votes["cmms"] = cmms.predict(aligned, domain="target")
        if agreements["unit rows"] >= needed:
            rows = self._reduce(target, "unit rows")
            votes["angle meda"] = refine_by_meda(sources["unit rows"], labels, rows, start)
        self.weight_ = weight
        self._count({k: one_hot(v, n_classes) for k, v in votes.items()}, sources, labels, target)
        return self

    def shares(self, rows: Floats) -> Floats:
        """A fitted row's shares of the vote. Any other row gets those of its nearest ones."""
        positions = find_rows(row_fingerprints([rows]), self.fingerprints_)
        shares, unseen = self.shares_[positions], positions < 0
        if unseen.any():
            shares[unseen] = neighbour_average(self._place(rows[unseen]), self.rows_, self.shares_)
        return np.asarray(shares)

    def _count(
        self, votes: dict[str, Floats], sources: dict[str, Floats], labels: Integers, target: Floats
    ) -> None:
        self.frames_ = {name: principal_frame(self._reduce(target, name)) for name in sources}
        self.rows_, merits, walks = self._place(target), np.zeros(len(votes)), []
        for name, (axes, origin) in self.frames_.items():
            rows = directions(self._reduce(target, name), axes, origin)
            source = directions(sources[name], axes, sources[name].mean(axis=0) @ axes)
            walks.append(neighbour_walk(rows))
            merits += [merit(vote, walks[-1], rows, source, labels) for vote in votes.values()]
        weights = weights_by_merit(merits / len(walks))
        self.members_ = dict(zip(votes, weights.tolist(), strict=True))
        pooled = np.tensordot(weights, list(votes.values()), axes=1)
        self.shares_ = smooth(pooled, sum(walks) / len(walks))
        self.fingerprints_ = row_fingerprints([target])

    def _reduce(self, rows: Floats, name: str) -> Floats:
        return np.asarray(rescale(self.scalings_[name], rows) @ self.axes_[name])

    def _place(self, rows: Floats) -> Floats:
        frames = self.frames_.items()
        return np.hstack([directions(self._reduce(rows, name), *frame) for name, frame in frames])


def refine_by_meda(source: Floats, labels: Integers, target: Floats, guesses: Integers) -> Integers:
    """MEDA's passes, from given labels. It matches class means only, which presumes no shares."""
    n_classes = int(labels.max()) + 1
    rows = np.vstack([source, target]) @ principal_geodesic(source, target, 20).flow_map()
    system = RegularisedSystem(
        unit_rows(rows), one_hot(labels, n_classes), "rbf", 10, graph_weight=1.0, ridge=0.1
    )
    for _ in range(10):
        gaps = joint_mmd_factor(labels, guesses, n_classes, 0, 1)
        previous, guesses = guesses, system.solve(gaps, 3.0)[1][len(labels) :].argmax(axis=1)
        if np.array_equal(previous, guesses):
            break
    return guesses
