"""Rough leading directions, for steps that only need fewer columns."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from viewshift.types import Floats


def sketched_axes(X: Floats, k: int) -> Floats:
    """About the top k right singular vectors, as columns; every column, if there are only k.

    Unlike `principal_axes` it does not centre X, and a seeded random sketch makes it approximate.
    """
    if X.shape[1] <= k:
        return np.eye(X.shape[1])
    return np.asarray(randomized_svd(X, k, n_iter=2, random_state=0)[2].T)
