"""Generalised and matrix-free symmetric eigenproblems."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from viewshift.numerics.matrices import unit_rows
from viewshift.numerics.subspaces import RANK_TOLERANCE, fix_signs, top_eigenpairs
from viewshift.resources import require_memory
from viewshift.types import Floats

# Lanczos beats a dense solver once the matrix has this many rows for each wanted vector.
LANCZOS_ROWS_PER_VECTOR = 12
# This bounds the residual; a well separated eigenvalue is right to about its square.
LANCZOS_TOLERANCE = 1e-8


def unit_columns(vectors: Floats) -> Floats:
    return np.asarray(unit_rows(vectors.T).T)


def top_generalised(gain: Floats, cost: Floats, k: int) -> Floats:
    """The top k vectors of gain w = v cost w with v > 0, as columns with W' cost W = I."""
    root = linalg.cholesky(cost, lower=True)
    half_reduced, _ = linalg.lapack.dsygst(gain, root, lower=True)
    # Only the lower triangle is filled in, and only that one is read.
    _, vectors = top_eigenpairs(half_reduced, k)
    return fix_signs(linalg.solve_triangular(root, vectors, lower=True, trans="T"))


def top_generalised_low_rank(gain: Floats, factor: Floats, ridge: float, k: int) -> Floats:
    """As `top_generalised` for cost = Q Q' + ridge I with Q thin, but with columns of length 1.

    cost^(-1/2) is a multiple of I - U diag(s) U', so the problem becomes an ordinary one by a
    low-rank update.
    """
    axes, lengths, _ = linalg.svd(factor, full_matrices=False)
    shrunk = axes * (1 - np.sqrt(ridge / (ridge + lengths**2)))
    overlap = gain @ axes
    update = (overlap - shrunk @ (axes.T @ overlap) / 2) @ shrunk.T
    _, vectors = top_eigenpairs(gain - update - update.T, k)
    return fix_signs(unit_columns(vectors - shrunk @ (axes.T @ vectors)))


def top_eigenvectors_of(apply: Callable[[Floats], Floats], size: int, k: int) -> Floats:
    """As `top_eigenpairs`' vectors, for a matrix known by its product with blocks of columns."""
    if size >= max(LANCZOS_ROWS_PER_VECTOR * k, 100):
        operator = LinearOperator((size, size), lambda v: apply(v.reshape(-1, 1)), dtype=float)
        start = np.random.default_rng(0).normal(size=size)
        try:
            values, vectors = eigsh(operator, k, which="LA", v0=start, tol=LANCZOS_TOLERANCE)
        except ArpackError:
            pass  # Lanczos can stall on a matrix of very low rank; the dense solver cannot.
        else:
            rank = max(1, int((values > RANK_TOLERANCE * values[-1]).sum()))
            return fix_signs(vectors[:, ::-1][:, :rank])
    require_memory("This eigenproblem", 6 * size**2)
    return top_eigenpairs(apply(np.eye(size)), k)[1]
