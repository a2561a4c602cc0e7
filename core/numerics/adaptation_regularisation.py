"""Kernel least squares with a graph penalty and an MMD penalty: the system of ARRLS and MEDA."""

import numpy as np
from scipy import linalg, sparse

from viewshift.numerics.graphs import cosine_graph, normalised_laplacian
from viewshift.numerics.matrices import dense
from viewshift.numerics.neighbours import row_blocks, squared_distances
from viewshift.resources import require_memory
from viewshift.types import Floats, Matrix


def gaussian_kernel(A: Matrix, B: Matrix) -> Floats:
    """exp(-|a - b|^2 / 2), a width that suits rows of length 1."""
    exponents = squared_distances(A, B)
    exponents *= -0.5
    return np.asarray(np.exp(exponents, out=exponents))


def gaussian_scores(X: Matrix, centres: Matrix, coefficients: Floats) -> Floats:
    """K(X, centres) A, a block of rows at a time."""
    blocks = row_blocks(X.shape[0], centres.shape[0])
    return np.vstack([gaussian_kernel(X[rows], centres) @ coefficients for rows in blocks])


class RegularisedSystem:
    """((J + lam E E' + gamma L) K + sigma I) A = [Ys; 0], for many E.

    X stacks the source on the target, and J marks the source. The part without E is factored once,
    and E enters by Woodbury's identity. A linear kernel with d < n is solved for w = X'A instead.
    """

    def __init__(
        self,
        X: Matrix,
        source_members: Floats,
        kernel: str,
        n_neighbours: int,
        graph_weight: float,
        ridge: float,
    ) -> None:
        n_rows, n_columns = X.shape
        self._rows, self._kernel = X, kernel
        self._is_primal = kernel == "linear" and n_columns < n_rows
        require_memory("The kernel system", 3 * n_rows * (n_columns if self._is_primal else n_rows))
        if self._is_primal:
            self._features = X
        else:
            self._features = dense(X @ X.T) if kernel == "linear" else gaussian_kernel(X, X)
        self._targets = np.pad(source_members, ((0, n_rows - len(source_members)), (0, 0)))
        penalty = graph_weight * normalised_laplacian(cosine_graph(X, n_neighbours))
        penalty = penalty + sparse.diags_array(self._targets.sum(axis=1))
        system = dense(self._reduced(penalty @ self._features))
        system[np.diag_indices_from(system)] += ridge
        # Factoring the transpose lets LAPACK work in place.
        self._factors = linalg.lu_factor(system.T, overwrite_a=True, check_finite=False)

    def solve(self, mmd_factor: Floats, mmd_weight: float) -> tuple[Floats, Floats]:
        """The coefficients (A, or w = X'A for the linear kernel), and every row's scores K A."""
        n_classes, gaps = self._targets.shape[1], mmd_weight**0.5 * mmd_factor
        sides = self._reduced(np.hstack([self._targets, gaps]))
        solutions = linalg.lu_solve(self._factors, sides, trans=1, check_finite=False)
        scores = self._features @ solutions
        plain, coupling = np.hsplit(gaps.T @ scores, [n_classes])
        mixture = np.vstack(
            [np.eye(n_classes), -linalg.solve(np.eye(len(coupling)) + coupling, plain)]
        )
        coefficients = solutions @ mixture
        if self._kernel == "linear" and not self._is_primal:
            coefficients = self._rows.T @ coefficients
        return coefficients, scores @ mixture

    def _reduced(self, columns: Matrix) -> Matrix:
        return self._rows.T @ columns if self._is_primal else columns
