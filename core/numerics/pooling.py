"""Preparations that are fitted on the rows of both domains together."""

import numpy as np
from scipy import sparse

from viewshift.numerics.matrices import column_moments, stack_rows, unit_rows
from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Floats, Matrix


def pooled_moments(source: Matrix, target: Matrix) -> tuple[Floats, Floats]:
    """Each column's mean and deviation over both domains. Sparse input stays sparse."""
    X = stack_rows([source, target])
    if not sparse.issparse(X):
        return column_moments(X)
    means = X.mean(axis=0)
    variances = X.multiply(X).mean(axis=0) - means**2
    return means, np.sqrt(np.where(variances > 1e-12 * means**2, variances, 1.0))


def pooled_axes(source: Matrix, target: Matrix, k: int) -> tuple[Floats, Floats]:
    """The mean (d) and top k principal directions (d x k) of both domains' unit rows."""
    X = unit_rows(stack_rows([source, target]))
    return np.asarray(X.mean(axis=0)).ravel(), principal_axes(X, k)[1]


def project_unit_rows(X: Matrix, mean: Floats, axes: Floats) -> Floats:
    """(unit(X) - mean) axes, without making sparse input dense."""
    return np.asarray(unit_rows(X) @ axes - mean @ axes)


def split_signed_columns(source: Matrix, target: Matrix) -> tuple[Matrix, Matrix]:
    """Non-negative features: every positive part, then the negative parts that either one has."""
    X = stack_rows([source, target])
    signed = np.flatnonzero((X < 0).sum(axis=0))
    if sparse.issparse(X):
        parts = sparse.hstack([X.maximum(0), (-X[:, signed]).maximum(0)], format="csr")
    else:
        parts = np.hstack([np.maximum(X, 0), np.maximum(-X[:, signed], 0)])
    return parts[: source.shape[0]], parts[source.shape[0] :]
