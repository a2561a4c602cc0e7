"""Subspaces: principal and PLS directions, symmetric eigenproblems, and the span of the rows."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh
from sklearn.utils.extmath import randomized_svd

from viewshift.numerics.matrices import dense, squared_row_norms, stack_rows, unit_rows
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix

# Eigenvalues of a Gram matrix below this share of the largest are rounding, not data.
RANK_TOLERANCE = 1e-11
# Lanczos beats a dense solver once the matrix has this many rows for each wanted vector.
LANCZOS_ROWS_PER_VECTOR = 12
# This bounds the residual; a well separated eigenvalue is right to about its square.
LANCZOS_TOLERANCE = 1e-8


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


def sketched_axes(X: Floats, k: int) -> Floats:
    """About the top k right singular vectors, as columns; every column, if there are only k.

    Unlike `principal_axes` it does not centre X, and a seeded random sketch makes it approximate.
    """
    if X.shape[1] <= k:
        return np.eye(X.shape[1])
    return np.asarray(randomized_svd(X, k, n_iter=2, random_state=0)[2].T)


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


def gram_root(gram: Floats, floor: float | None = None) -> Floats:
    """L (m x rank) with L L' = gram, by Cholesky with pivots. A zero matrix gives one column.

    It stops at pivots under `floor`, in the precision of `gram`. With no floor it works in double
    precision, and stops where only rounding is left.
    """
    return _pivoted_root(gram, floor)[0]


class RowSpan:
    """X = coordinates B', where B (d x r) is orthonormal and r is at most min(n, d).

    `coordinates` is dense. Unless X has more columns than rows, B = I.
    """

    def __init__(self, X: Matrix) -> None:
        require_memory(
            "Working in the span of the rows", (X.shape[0] + 3 * min(X.shape)) * min(X.shape)
        )
        self._spanning_rows = None
        if X.shape[1] <= X.shape[0]:
            self.coordinates: Floats = dense(X)
            return
        self.coordinates, pivots = _pivoted_root(dense(X @ X.T))
        self._spanning_rows = X[pivots]
        self._triangle = self.coordinates[pivots] if self.coordinates.any() else np.eye(1)

    def lift(self, directions: Floats) -> Floats:
        """B P: directions among the coordinates (r x k) as directions among the columns."""
        if self._spanning_rows is None:
            return directions
        weights = linalg.solve_triangular(self._triangle, directions, lower=True, trans="T")
        return np.asarray(self._spanning_rows.T @ weights)


def _pivoted_root(gram: Floats, floor: float | None = None) -> tuple[Floats, Integers]:
    """L, and the rows of it that form a lower triangle."""
    if floor is None:
        gram = gram.astype(np.float64, copy=False)
        floor = RANK_TOLERANCE * max(float(gram.diagonal().max()), 0.0)
    # The transpose is the same matrix in LAPACK's layout.
    factor, order, rank, _ = linalg.get_lapack_funcs("pstrf", [gram])(gram.T, floor, lower=True)
    root = np.zeros((len(gram), max(rank, 1)), factor.dtype)
    root[order - 1, :rank] = np.tril(factor[:, :rank])
    return root, order[:rank] - 1 if rank else np.zeros(1, dtype=np.intp)


def pooled_axes(source: Matrix, target: Matrix, k: int) -> tuple[Floats, Floats]:
    """The mean (d) and top k principal directions (d x k) of both domains' unit rows."""
    X = unit_rows(stack_rows([source, target]))
    return np.asarray(X.mean(axis=0)).ravel(), principal_axes(X, k)[1]


def project_unit_rows(X: Matrix, mean: Floats, axes: Floats) -> Floats:
    """(unit(X) - mean) axes, without making sparse input dense."""
    return np.asarray(unit_rows(X) @ axes - mean @ axes)
