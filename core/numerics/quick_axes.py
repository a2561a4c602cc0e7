"""Principal directions in single precision, where that is faster and has digits to spare."""

import numpy as np

from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Floats, Matrix

SINGLE_PRECISION_SIZE = 200
# The most that the largest variance may be, over the smallest that matters.
SINGLE_PRECISION_RATIO = 1e4


def is_large_and_dense(X: Matrix) -> bool:
    return isinstance(X, np.ndarray) and min(X.shape) >= SINGLE_PRECISION_SIZE


def quick_principal_axes(X: Matrix, k: int) -> Floats:
    """The top k principal directions (d x k), or fewer if the rank is lower."""
    if is_large_and_dense(X) and k < min(X.shape):
        centred = X - X.mean(axis=0)
        centred /= max(centred.max(), -centred.min()) or 1
        values, axes = principal_axes(centred.astype(np.float32), k)
        if len(values) == k and values[0] < SINGLE_PRECISION_RATIO * values[-1]:
            return axes.astype(np.float64)
    return principal_axes(X, k)[1]
