"""A look at the target, without its labels: did the class shares move, or the columns?"""

from typing import Self

import numpy as np
from scipy import linalg, optimize
from scipy.special import softmax
from sklearn.base import BaseEstimator

from viewshift.algorithms.auto.scaling import SharedScaling, rescale
from viewshift.numerics.matrices import class_means, one_hot
from viewshift.numerics.neighbours import squared_distances
from viewshift.numerics.subspaces import sketched_axes
from viewshift.types import Floats, Integers

N_DIRECTIONS = 40
# The distance between the domains is a mean over pairs of rows, which this many settle.
MAX_COMPARED_ROWS = 1000
COVARIANCE_SHRINKAGE = 0.2
# The variances tried for a move of the class shares, and for a drift of the columns.
SHARE_VARIANCES = np.array([0.003, 0.03, 0.3, 1.0])
DRIFT_OVER_NOISE = np.geomspace(1, 1e8, 49)


class SourceSurvey(BaseEstimator):  # type: ignore[misc]
    """The source's rows along the leading directions, against which target rows are compared."""

    def __init__(self, scaling: SharedScaling) -> None:
        self.scaling = scaling

    def fit(self, source: Floats, labels: Integers, target: Floats) -> Self:
        domains = [rescale(self.scaling, rows) for rows in (source, target)]
        self.axes_ = sketched_axes(np.vstack([X - X.mean(axis=0) for X in domains]), N_DIRECTIONS)
        self.points_, self.labels_ = domains[0] @ self.axes_, labels
        self.steepness_ = 1 / (float(self.points_.var(axis=0).sum()) or 1.0)
        self.class_kernel_ = self._averages().T @ self._kernel(self.points_) @ self._averages()
        return self

    def misfit(self, rows: Floats) -> float:
        """The squared maximum mean discrepancy from the nearest mixture of the source's classes.

        It is 0 if only the class shares moved.
        """
        points = self._place(rows[:MAX_COMPARED_ROWS])
        between = self._kernel(points).mean(axis=0) @ self._averages()
        shares = _on_simplex(self.class_kernel_, between)
        # Leaving out each row's likeness to itself makes the misfit 0 on average when it should be.
        n_rows, counts = len(points), np.bincount(self.labels_)
        own = np.diag((1 - np.diag(self.class_kernel_)) / np.maximum(counts - 1, 1))
        within = (self._kernel(points, points).sum() - n_rows) / max(n_rows * (n_rows - 1), 1)
        misfit = shares @ (self.class_kernel_ - own) @ shares - 2 * shares @ between + within
        return max(0.0, float(misfit))

    def shares_despite_drift(self, rows: Floats) -> Floats:
        """The class shares behind the move of the mean, allowing for a drift of the columns.

        In whitened columns, move = (shares - source's shares) @ class means + drift. The part of
        the move that no shares could cause shows how large a drift is likely in the other part.
        """
        counts = np.bincount(self.labels_)
        prior, centre = counts / counts.sum(), self.points_.mean(axis=0)
        means = class_means(self.points_, self.labels_, len(counts))
        residuals = self.points_ - means[self.labels_]
        scatter = (1 - COVARIANCE_SHRINKAGE) * residuals.T @ residuals / len(residuals)
        ridge = COVARIANCE_SHRINKAGE * float(residuals.var(axis=0).mean()) + 1e-9
        root = linalg.cholesky(scatter + ridge * np.eye(len(scatter)), lower=True)
        means = linalg.solve_triangular(root, (means - centre).T, lower=True).T
        move = linalg.solve_triangular(root, self._place(rows).mean(axis=0) - centre, lower=True)

        between, directions = linalg.eigh((means.T * prior) @ means)
        drifts = (1 / len(residuals) + 1 / len(rows)) * DRIFT_OVER_NOISE
        variances = drifts[:, None, None] + SHARE_VARIANCES[:, None] * np.maximum(between, 0)
        belief = softmax(-0.5 * (np.log(variances) + (move @ directions) ** 2 / variances).sum(2))
        shares = np.zeros(len(prior))
        for drift, spread in np.argwhere(belief > belief.max() / 20):
            pull = drifts[drift] / SHARE_VARIANCES[spread]
            fitted = _on_simplex(means @ means.T + np.diag(pull / prior), means @ move + pull)
            shares += belief[drift, spread] * fitted
        return np.asarray(shares / shares.sum())

    def _place(self, rows: Floats) -> Floats:
        return np.asarray(rescale(self.scaling, rows) @ self.axes_)

    def _kernel(self, points: Floats, others: Floats | None = None) -> Floats:
        distances = squared_distances(points, self.points_ if others is None else others)
        return np.asarray(np.exp(-self.steepness_ * distances))

    def _averages(self) -> Floats:
        counts = np.bincount(self.labels_)
        return np.asarray(one_hot(self.labels_, len(counts)) / counts)


def _on_simplex(quadratic: Floats, linear: Floats) -> Floats:
    """The shares p that minimise p'Qp / 2 - l'p. A heavy extra equation makes them sum to 1."""
    size = float(np.trace(quadratic))
    root = linalg.cholesky(quadratic + 1e-8 * size * np.eye(len(linear)))
    heavy = 30 * np.sqrt(size)
    sides = np.append(linalg.solve_triangular(root, linear, trans="T"), heavy)
    shares = optimize.nnls(np.vstack([root, np.full(len(linear), heavy)]), sides)[0]
    return np.asarray(shares / shares.sum())
