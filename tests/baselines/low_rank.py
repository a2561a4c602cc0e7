"""Nuclear-norm steps by a plain SVD, for the literal forms of the low-rank methods."""

import numpy as np


def nuclear_norm(A):
    return np.linalg.norm(A, "nuc")


def svt(A, threshold):
    left, values, right = np.linalg.svd(A, full_matrices=False)
    return left * np.maximum(values - threshold, 0) @ right
