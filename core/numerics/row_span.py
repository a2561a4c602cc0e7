"""Wide data in the few coordinates that its rows span, with every inner product kept."""

import numpy as np
from scipy import linalg

from viewshift.numerics.matrices import dense
from viewshift.numerics.subspaces import RANK_TOLERANCE
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix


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
