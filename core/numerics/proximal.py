"""Steps that iterative solvers share: proximal maps, projections and multiplicative updates."""

import numpy as np
from scipy import linalg

from viewshift.numerics.matrices import squared_row_norms
from viewshift.types import Floats

# Entries decay geometrically. Below this they are set to 0, before they turn subnormal and slow.
NEGLIGIBLE = 1e-100


def shrink_singular_values(A: Floats, threshold: float) -> Floats:
    """SVT: lower each singular value by `threshold`, to no less than 0.

    It works through the smaller Gram matrix, and does no decomposition when the result must be 0.
    """
    if np.linalg.norm(A) <= threshold:
        return np.zeros_like(A)
    if A.shape[0] < A.shape[1]:
        return shrink_singular_values(A.T, threshold).T
    # Unlike NumPy's, this solver keeps single precision single.
    squares, vectors = linalg.eigh(A.T @ A, driver="evd", check_finite=False)
    kept = squares > threshold**2
    vectors, factors = vectors[:, kept], 1 - threshold / np.sqrt(squares[kept])
    return np.asarray(np.linalg.multi_dot([A, vectors * factors, vectors.T]))


def shrink_entries(A: Floats, threshold: float) -> Floats:
    """Lower each entry's magnitude by `threshold`, to no less than 0."""
    return A - np.clip(A, -threshold, threshold)


def shrink_rows(A: Floats, threshold: float) -> Floats:
    """Lower each row's length by `threshold`, to no less than 0."""
    lengths = np.sqrt(squared_row_norms(A))
    return A * (np.maximum(lengths - threshold, 0) / np.where(lengths > 0, lengths, 1))[:, None]


def project_on_simplex(A: Floats) -> Floats:
    """The nearest point to each row that is non-negative and sums to 1."""
    descending = -np.sort(-A, axis=1)
    offsets = (descending.cumsum(axis=1) - 1) / np.arange(1, A.shape[1] + 1)
    return np.asarray(np.maximum(A - offsets.max(axis=1, keepdims=True), 0))


def multiplicative_step(factor: Floats, gain: Floats, loss: Floats) -> Floats:
    """factor .* sqrt(gain ./ loss), for a gradient of loss - gain. A zero loss gives 0."""
    updated = gain / np.where(loss > NEGLIGIBLE, loss, np.inf)
    np.sqrt(updated, out=updated)
    updated *= factor
    updated[updated < NEGLIGIBLE] = 0
    return updated
