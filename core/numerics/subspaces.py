"""Principal directions."""

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import randomized_svd

from viewshift.numerics.matrices import dense, squared_row_norms
from viewshift.resources import require_memory
from viewshift.types import Floats, Matrix

# Eigenvalues of a Gram matrix below this share of the largest are rounding, not data.
RANK_TOLERANCE = 1e-11


def top_eigenpairs(gram: Floats, k: int | None = None) -> tuple[Floats, Floats]:
    """The k largest eigenvalues of a positive semi-definite matrix, and their vectors as columns.

    Zero eigenvalues are dropped, so there may be fewer than k; there is always one.
    """
    size = len(gram)
    if k is None or k > size // 4:
        values, vectors = linalg.eigh(gram, driver="evd")
    else:
        values, vectors = linalg.eigh(gram, subset_by_index=(size - k, size - 1))
    values, vectors = np.maximum(values[::-1][:k], 0), vectors[:, ::-1][:, :k]
    rank = max(1, int((values > RANK_TOLERANCE * values[0]).sum()))
    return values[:rank], fix_signs(vectors[:, :rank])


def principal_axes(X: Matrix, k: int | None = None) -> tuple[Floats, Floats]:
    """The top k eigenvalues of the centred scatter Xc'Xc, and its directions (d x k).

    It works through the smaller Gram matrix, and sparse input stays sparse. There are fewer than k
    directions when the rank is lower.
    """
    n_rows, n_columns = X.shape
    require_memory("Finding principal directions", 4 * min(X.shape) ** 2)
    mean = np.asarray(X.mean(axis=0)).ravel()
    if isinstance(X, np.ndarray):
        X, mean = X - mean, np.zeros_like(mean)
    if n_columns <= n_rows:
        return top_eigenpairs(dense(X.T @ X) - n_rows * np.outer(mean, mean), k)
    offsets = X @ mean
    values, vectors = top_eigenpairs(dense(X @ X.T) - offsets[:, None] - offsets + mean @ mean, k)
    if values[0] == 0:
        return values, np.eye(n_columns, 1)
    directions = X.T @ vectors - np.outer(mean, vectors.sum(axis=0))
    return values, fix_signs(directions / np.sqrt(values))


def fix_signs(vectors: Floats) -> Floats:
    """Make each column's largest entry positive, so that no result hangs on the solver."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return vectors * np.where(largest < 0, -1, 1).astype(vectors.dtype)


def sketched_axes(X: Floats, k: int) -> Floats:
    """About the top k right singular vectors, as columns; every column, if there are only k.

    Unlike `principal_axes` it does not centre X, and a seeded random sketch makes it approximate.
    """
    if X.shape[1] <= k:
        return np.eye(X.shape[1])
    return np.asarray(randomized_svd(X, k, n_iter=2, random_state=0)[2].T)


def pls_directions(X: Matrix, Y: Floats, k: int) -> tuple[Floats, Floats]:
    """Orthonormal weights W, and rotations R such that Xc R are the scores; both d x k.

    The result is that of NIPALS on centred, unscaled columns. Only Xc'Y is deflated, so sparse
    input stays sparse. There are fewer than k columns once Y has nothing left to explain.
    """
    Y = Y - Y.mean(axis=0)
    covariance = np.asarray(X.T @ Y)
    negligible = RANK_TOLERANCE**2 * squared_row_norms(X).sum() * (Y**2).sum()
    weights, rotations, loadings = np.zeros((3, X.shape[1], k))
    for index in range(k):
        strength, response = top_eigenpairs(covariance.T @ covariance, 1)
        if strength[0] <= negligible:
            if index == 0:
                return np.eye(X.shape[1], 1), np.eye(X.shape[1], 1)
            return weights[:, :index], rotations[:, :index]
        weight = covariance @ response[:, 0]
        # It is orthogonal to the earlier weights in theory; rounding builds up as Xc'Y shrinks.
        weight -= weights @ (weights.T @ weight)
        weight /= np.linalg.norm(weight)
        rotation = weight - rotations @ (loadings.T @ weight)
        scores = X @ rotation
        scores -= scores.mean()
        loading = X.T @ scores / (scores @ scores)
        covariance -= np.outer(loading, scores @ Y)
        weights[:, index], rotations[:, index], loadings[:, index] = weight, rotation, loading
    return weights, rotations
