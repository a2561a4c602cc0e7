"""Small operations that work alike on dense and sparse matrices."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix


def dense(X: Matrix) -> Floats:
    if not sparse.issparse(X):
        return np.asarray(X)
    require_memory("Making this sparse matrix dense", X.shape[0] * X.shape[1])
    return np.asarray(X.toarray())


def with_narrow_indices(X: Matrix) -> Matrix:
    """A sparse matrix as CSR with 32-bit indices, which scikit-learn's compiled solvers need."""
    if not sparse.issparse(X):
        return X
    X = sparse.csr_array(X)
    return sparse.csr_array((X.data, *sparse.safely_cast_index_arrays(X)), shape=X.shape)


def side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    if len(blocks) == 1:
        return blocks[0]
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def stack_rows(blocks: Sequence[Matrix]) -> Matrix:
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.vstack(blocks)


def squared_row_norms(X: Matrix) -> Floats:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", X, X))


def unit_rows(X: Matrix) -> Matrix:
    """Scale each row to length 1. Rows of zeros, and rows of NaN, stay as they are."""
    lengths = np.sqrt(squared_row_norms(X))
    lengths[~(lengths > 0)] = 1
    if sparse.issparse(X):
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ X)
    return X / lengths[:, None]


def column_moments(X: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and deviation (divisor n), ignoring NaN. A constant column's is 1."""
    counts = np.maximum((~np.isnan(X)).sum(axis=0), 1)
    means = np.nansum(X, axis=0) / counts
    deviations = np.sqrt(np.nansum((X - means) ** 2, axis=0) / counts)
    # Rounding in the mean leaves a constant column a deviation near eps times its size.
    return means, np.where(deviations > 1e-12 * np.abs(means), deviations, 1.0)


def one_hot(labels: Integers, n_classes: int) -> Floats:
    return np.asarray(labels[:, None] == np.arange(n_classes), dtype=np.float64)


def class_means(X: Matrix, labels: Integers, n_classes: int) -> Floats:
    """C x d. A class with no rows gets zeros."""
    members = one_hot(labels, n_classes)
    return np.asarray((X.T @ (members / np.maximum(members.sum(axis=0), 1))).T)


def times(X: Matrix, A: Floats) -> Floats:
    """X A, computed in the precision of X."""
    return np.asarray(X @ A.astype(X.dtype, copy=False), dtype=np.float64)


def weighted_sums(weights: Floats, X: Matrix) -> Floats:
    """weights X, computed in the precision of X."""
    return np.asarray(weights.astype(X.dtype, copy=False) @ X, dtype=np.float64)


def pooled_moments(source: Matrix, target: Matrix) -> tuple[Floats, Floats]:
    """Each column's mean and deviation over both domains. Sparse input stays sparse."""
    X = stack_rows([source, target])
    if not sparse.issparse(X):
        return column_moments(X)
    means = X.mean(axis=0)
    variances = X.multiply(X).mean(axis=0) - means**2
    return means, np.sqrt(np.where(variances > 1e-12 * means**2, variances, 1.0))


def split_signed_columns(source: Matrix, target: Matrix) -> tuple[Matrix, Matrix]:
    """Non-negative features: every positive part, then the negative parts that either one has."""
    X = stack_rows([source, target])
    signed = np.flatnonzero((X < 0).sum(axis=0))
    if sparse.issparse(X):
        parts = sparse.hstack([X.maximum(0), (-X[:, signed]).maximum(0)], format="csr")
    else:
        parts = np.hstack([np.maximum(X, 0), np.maximum(-X[:, signed], 0)])
    return parts[: source.shape[0]], parts[source.shape[0] :]
