"""Dense, literal forms of the steps that the subspace and kernel baselines share."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist


def unit(X):
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def centring(n):
    return np.eye(n) - 1 / n


def mmd_matrix(ys, guesses, marginal=1.0, conditional=0.0):
    def term(source, target):
        gap = np.r_[source / source.sum(), -1 * target / max(target.sum(), 1)]
        return np.outer(gap, gap)

    M = marginal * term(np.ones(len(ys)), np.ones(len(guesses)))
    M += conditional * sum(term(ys == c, guesses == c) for c in np.unique(ys))
    return M / np.linalg.norm(M)


def top_unit_vectors(gain, cost, k):
    return unit(linalg.eigh(gain, cost)[1][:, ::-1][:, :k].T).T


def principal(X, k):
    return np.linalg.svd(X - X.mean(axis=0))[2][:k].T


def nearest(Z, ys):
    return ys[cdist(Z[len(ys) :], Z[: len(ys)]).argmin(axis=1)]


def flow(Ps, Pt, t):
    """Phi(t) by the Grassmannian's logarithm and exponential, not by the product's route."""
    U, tangents, Vt = np.linalg.svd(Pt @ np.linalg.inv(Ps.T @ Pt) - Ps, full_matrices=False)
    angles = np.arctan(tangents)
    return Ps @ Vt.T * np.cos(t * angles) + U * np.sin(t * angles)


def flow_kernel(Ps, Pt):
    nodes, weights = np.polynomial.legendre.leggauss(16)
    points = [flow(Ps, Pt, (node + 1) / 2) for node in nodes]
    return sum(weight / 2 * Phi @ Phi.T for weight, Phi in zip(weights, points, strict=True))


def regularised_scores(X, ys, M, kernel="rbf", p=10):
    """K A at the authors' weights: lam = 10, gamma = 1, sigma = 0.1."""
    n, cosines = len(X), X @ X.T
    K = cosines if kernel == "linear" else np.exp(-cdist(X, X, "sqeuclidean") / 2)
    W = np.where(cosines >= np.sort(cosines, axis=1)[:, [-p - 1]], cosines, 0).clip(min=0)
    W = np.maximum(W, W.T)
    L = np.eye(n) - W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    Y = np.pad(np.eye(ys.max() + 1)[ys], ((0, n - len(ys)), (0, 0)))
    return K @ np.linalg.solve((np.diag(Y.sum(axis=1)) + 10 * M + L) @ K + 0.1 * np.eye(n), Y)


def features_of(model, data):
    return np.vstack([model.transform(data.Xs, "source"), model.transform(data.Xt)])


def fit(model, data):
    return model.fit(data.Xs, data.ys, X_target=data.Xt)


def assert_same_geometry(found, expected, tolerance=1e-6):
    """Equal up to a rotation of the features."""
    gram = expected @ expected.T
    np.testing.assert_allclose(found @ found.T, gram, atol=tolerance * np.abs(gram).max())
