"""Thin products with a large matrix, which cost only the reading of it.

Holding that matrix in single precision halves the cost. The results are always double.
"""

import numpy as np

from viewshift.types import Floats, Matrix


def times(X: Matrix, A: Floats) -> Floats:
    """X A, computed in the precision of X."""
    return np.asarray(X @ A.astype(X.dtype, copy=False), dtype=np.float64)


def weighted_sums(weights: Floats, X: Matrix) -> Floats:
    """weights X, computed in the precision of X."""
    return np.asarray(weights.astype(X.dtype, copy=False) @ X, dtype=np.float64)
