"""Partial least squares against several responses."""

import numpy as np

from viewshift.numerics.matrices import squared_row_norms
from viewshift.numerics.subspaces import RANK_TOLERANCE, top_eigenpairs
from viewshift.types import Floats, Matrix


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
