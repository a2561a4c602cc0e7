"""A vote of methods that take the target's clusters for classes, if the source's classes are so."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.alignment import align
from viewshift.algorithms.auto.blend import SourceBlend
from viewshift.algorithms.auto.columns import WIDE, rescale, unit_row_scaling
from viewshift.baselines.cmms import CMMS
from viewshift.numerics.fingerprints import find_rows, row_fingerprints
from viewshift.numerics.geodesic import principal_geodesic
from viewshift.numerics.graphs import directed_graph, neighbour_average, propagate, random_walk
from viewshift.numerics.matrices import class_means, one_hot, unit_rows
from viewshift.numerics.mmd import RegularisedSystem, joint_mmd_factor
from viewshift.numerics.neighbours import nearest_centres, nearest_others, refine_centres
from viewshift.numerics.subspaces import principal_axes, sketched_axes
from viewshift.types import Floats, Integers, Matrix

# The members work along this many principal axes, and clusters are judged along fewer.
N_MEMBER_AXES, N_CLUSTER_AXES = 128, 30
LEAST_TARGET_ROWS_PER_CLASS = 5
# In Cohen's kappa, k-means on the source must reach this, and this share of the blend's own.
LEAST_CLUSTER_AGREEMENT, LEAST_SHARE_OF_BLEND = 0.2, 0.4
# The clusters must remove this share of the best single column's disagreement.
LEAST_GAIN_OVER_COLUMN = 0.1
# The vote's weight if the class shares seem unchanged. The members tend to restore the source's
# shares, so it falls to 1/e of that at this total variation, for each class after the first.
TOP_WEIGHT, SHARES_SCALE = 0.75, 0.15
LEAST_WEIGHT = 0.05
# A member's merit owes this share to reverse validation.
REVERSE_SHARE = 0.25
# A member whose merit is lower by this much gets 1/e of the weight.
MERIT_SCALE = 0.05
N_NEIGHBOURS, NEIGHBOUR_SHARE, N_SMOOTHING_PASSES = 10, 0.5, 20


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
            self.axes_[name] = sketched_axes(rows, N_MEMBER_AXES)
            sources[name] = rows[: len(source)] @ self.axes_[name]
        agreements = {name: cluster_agreement(X, labels, n_classes) for name, X in sources.items()}
        by_clusters = max(agreements.values())
        by_column = column_agreement(source, labels, n_classes)
        chance = float(blend.source_shares_ @ blend.source_shares_)
        by_blend = (blend.source_accuracy_ - chance) / (1 - chance)
        needed = max(LEAST_CLUSTER_AGREEMENT, LEAST_SHARE_OF_BLEND * by_blend)
        moved = np.abs(guesses.mean(axis=0) - blend.source_shares_).sum() / 2
        weight = TOP_WEIGHT * float(np.exp(-((moved / SHARES_SCALE / (n_classes - 1)) ** 2)))

        objection = None
        if target.shape[1] < WIDE:
            objection = "there are too few columns to compare rows by angle"
        elif len(target) / n_classes < LEAST_TARGET_ROWS_PER_CLASS:
            objection = "the target has too few rows to show clusters"
        elif by_clusters < needed:
            objection = "the source's classes are not clusters"
        elif 1 - by_clusters > (1 - LEAST_GAIN_OVER_COLUMN) * (1 - by_column):
            objection = "one column tells the source's classes apart as well as its clusters do"
        elif weight < LEAST_WEIGHT:
            objection = "the class shares seem to have moved too far"
        self.evidence_: dict[str, Any] = {
            "cluster_agreement": by_clusters,
            "column_agreement": by_column,
            "objection": objection,
        }
        self.weight_ = 0.0
        self.members_: dict[str, float] = {}
        if objection is not None:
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
        self._pool({k: one_hot(v, n_classes) for k, v in votes.items()}, sources, labels, target)
        return self

    def shares(self, rows: Floats) -> Floats:
        """A fitted row's shares of the vote. Any other row gets those of its nearest ones."""
        positions = find_rows(row_fingerprints([rows]), self.fingerprints_)
        shares, unseen = self.shares_[positions], positions < 0
        if unseen.any():
            shares[unseen] = neighbour_average(self._place(rows[unseen]), self.rows_, self.shares_)
        return np.asarray(shares)

    def _pool(
        self, votes: dict[str, Floats], sources: dict[str, Floats], labels: Integers, target: Floats
    ) -> None:
        """Weigh the members' votes by merit, and smooth them over the target's neighbour graph."""
        self.frames_ = {name: principal_frame(self._reduce(target, name)) for name in sources}
        self.rows_, merits, walks = self._place(target), np.zeros(len(votes)), []
        for name, (axes, origin) in self.frames_.items():
            rows = directions(self._reduce(target, name), axes, origin)
            source = directions(sources[name], axes, sources[name].mean(axis=0) @ axes)
            walks.append(neighbour_walk(rows))
            merits += [merit(vote, walks[-1], rows, source, labels) for vote in votes.values()]
        weights = softmax(merits / len(walks) / MERIT_SCALE)
        self.members_ = dict(zip(votes, weights.tolist(), strict=True))
        pooled = np.tensordot(weights, list(votes.values()), axes=1)
        self.shares_ = smooth(pooled, sum(walks) / len(walks))
        self.fingerprints_ = row_fingerprints([target])

    def _reduce(self, rows: Floats, name: str) -> Floats:
        return np.asarray(rescale(self.scalings_[name], rows) @ self.axes_[name])

    def _place(self, rows: Floats) -> Floats:
        """The coordinates in which a row's neighbours are found."""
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
        mean_differences = joint_mmd_factor(labels, guesses, n_classes, 0, 1)
        scores = system.solve(mean_differences, 3.0)[1]
        previous, guesses = guesses, scores[len(labels) :].argmax(axis=1)
        if np.array_equal(previous, guesses):
            break
    return guesses


def cluster_agreement(source: Floats, labels: Integers, n_classes: int) -> float:
    """Kappa between the labels and k-means started from the class means."""
    rows = directions(source, *principal_frame(source))
    clusters = nearest_centres(rows, refine_centres(rows, class_means(rows, labels, n_classes)))
    return kappa(one_hot(labels, n_classes), one_hot(clusters, n_classes))


def column_agreement(source: Floats, labels: Integers, n_classes: int) -> float:
    """Kappa between the labels and the nearest class mean in the best single column."""
    column = source[:, [best_column(source, labels, n_classes)]]
    nearest = nearest_centres(column, class_means(column, labels, n_classes))
    return kappa(one_hot(labels, n_classes), one_hot(nearest, n_classes))


def best_column(X: Floats, labels: Integers, n_classes: int) -> int:
    """The column with the largest share of its variance between the classes."""
    shares = np.bincount(labels, minlength=n_classes) / len(labels)
    means = class_means(X, labels, n_classes)
    mean, squares = shares @ means, (X * X).mean(axis=0)
    variance = squares - mean**2
    varies = variance > 1e-12 * squares
    return int((shares @ (means - mean) ** 2 / np.where(varies, variance, np.inf)).argmax())


def kappa(first: Floats, second: Floats) -> float:
    """Cohen's agreement beyond chance, for two n x C tables of class shares. One class gives 0."""
    chance = first.mean(axis=0) @ second.mean(axis=0)
    observed = (first * second).sum(axis=1).mean()
    return float((observed - chance) / (1 - chance)) if chance < 1 - 1e-12 else 0.0


def principal_frame(X: Floats) -> tuple[Floats, Floats]:
    """The leading principal axes (d x k), and the mean's position along them."""
    _, axes = principal_axes(X, N_CLUSTER_AXES)
    return axes, X.mean(axis=0) @ axes


def directions(X: Matrix, axes: Floats, origin: Floats) -> Floats:
    """Each row's direction from the origin, along the axes."""
    return np.asarray(unit_rows(X @ axes - origin))


def neighbour_walk(rows: Floats) -> Matrix:
    """n x n, with rows that sum to 1: one random step on the symmetric neighbour graph."""
    neighbours, _ = nearest_others(rows, N_NEIGHBOURS)
    graph = directed_graph(neighbours, np.ones(neighbours.shape))
    return random_walk(graph + graph.T)


def merit(votes: Floats, walk: Matrix, target: Floats, source: Floats, labels: Integers) -> float:
    """A weighted mean of two checks on a labelling of the target (n x C, one-hot).

    Neighbours should agree, which any clustering achieves. Ridge regression fitted to the labelling
    should also label the source correctly (reverse validation), which needs the clusters to carry
    the right names.
    """
    weights = np.linalg.solve(target.T @ target + np.eye(target.shape[1]), target.T @ votes)
    reverse_accuracy = float(((source @ weights).argmax(axis=1) == labels).mean())
    return (1 - REVERSE_SHARE) * kappa(votes, walk @ votes) + REVERSE_SHARE * reverse_accuracy


def smooth(votes: Floats, walk: Matrix) -> Floats:
    """The fixed point of F = (1 - a) votes + a walk F. Rows still sum to 1."""
    return propagate(votes, walk, NEIGHBOUR_SHARE, N_SMOOTHING_PASSES)
