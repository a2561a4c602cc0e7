"""Principal directions."""

import numpy as np
from scipy import linalg

from viewshift.numerics.matrices import dense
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
