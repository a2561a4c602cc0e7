"""Maximum mean discrepancy (MMD), and the systems of TCA, TJM, JDA, ARRLS and MEDA that use it.

The n x n MMD matrix is never formed: it is held as a thin factor E, with M = E E'.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import aslinearoperator

from viewshift.numerics.graphs import cosine_graph, normalised_laplacian
from viewshift.numerics.matrices import dense, one_hot
from viewshift.numerics.neighbours import row_blocks, squared_distances
from viewshift.numerics.subspaces import (
    RowSpan,
    gram_root,
    top_eigenvectors_of,
    top_generalised_low_rank,
    unit_columns,
)
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix


def mean_gap(n_source: int, n_target: int) -> Floats:
    """m0, such that m0' X is the source's mean less the target's when X stacks the two."""
    return np.concatenate([np.full(n_source, 1 / n_source), np.full(n_target, -1 / n_target)])


def marginal_mmd_factor(n_source: int, n_target: int) -> Floats:
    """E (n x 1), such that M = E E' compares the overall means and has |M| = 1."""
    return _normalised(mean_gap(n_source, n_target)[:, None])


def joint_mmd_factor(
    source_labels: Integers,
    target_labels: Integers,
    n_classes: int,
    marginal_weight: float,
    conditional_weight: float,
) -> Floats:
    """E (n x (C + 1)), such that M = E E' weighs the overall and class means, with |M| = 1."""
    source, target = one_hot(source_labels, n_classes), one_hot(target_labels, n_classes)
    class_gaps = np.vstack(
        [source / np.maximum(source.sum(axis=0), 1), -target / np.maximum(target.sum(axis=0), 1)]
    )
    overall_gap = mean_gap(len(source), len(target))
    return _normalised(
        np.column_stack([marginal_weight**0.5 * overall_gap, conditional_weight**0.5 * class_gaps])
    )


def _normalised(factor: Floats) -> Floats:
    return np.asarray(factor / np.sqrt(np.linalg.norm(factor.T @ factor)))


class MeanMatching:
    """Solves F'H F w = v (F'E E'F + lam I) w for many E, with F = X, or F = K = X X'.

    If L L' = X'X, the features X L (n x rank) have K's inner products, and stand in for it.
    """

    def __init__(self, X: Matrix, kernel: str) -> None:
        require_memory("Matching means", 3 * (X.shape[0] + 3 * min(X.shape)) * min(X.shape))
        self._span = RowSpan(X)
        rows = self._span.coordinates
        self._root = gram_root(rows.T @ rows) if kernel == "linear" else None
        self.features = rows if self._root is None else rows @ self._root
        centred = self.features - self.features.mean(axis=0)
        self._scatter = centred.T @ centred

    def solve(self, mmd_factor: Floats, regularisation: float, k: int) -> Floats:
        """The top k vectors, of length 1, to be applied to `features`."""
        gaps = self.features.T @ mmd_factor
        return top_generalised_low_rank(self._scatter, gaps, regularisation, k)

    def projection(self, vectors: Floats) -> Floats:
        """P (d x k) with X P = features @ vectors."""
        return self._span.lift(vectors if self._root is None else self._root @ vectors)


class WeightedKernelMatching:
    """Solves K H K w = v (q q' + lam diag(g)) w for many g, with K = X X' and q = K E.

    With L L' = X'H X, K H K = (X L)(X L)'. So w = A^(-1) X L u, where A is the right-hand matrix
    and u an eigenvector of L'X' A^(-1) X L. Lanczos finds a few of those from products alone, and
    Sherman-Morrison gives A^(-1). g is 1 on target rows. Sparse input stays sparse.
    """

    def __init__(self, X: Matrix, n_source: int) -> None:
        self._span = None if sparse.issparse(X) else RowSpan(X)
        self._rows = X = X if self._span is None else self._span.coordinates
        self._source, target = X[:n_source], X[n_source:]
        mean = np.asarray(X.mean(axis=0)).reshape(-1, 1)
        if self._span is None:
            source_gram = aslinearoperator(self._source.T) @ aslinearoperator(self._source)
            self._target_gram = aslinearoperator(target.T) @ aslinearoperator(target)
            means = aslinearoperator(mean) @ aslinearoperator(np.ones((1, X.shape[0])))
            self._root = aslinearoperator(X.T) - means
            self._gram = source_gram + self._target_gram
        else:
            self._target_gram = target.T @ target
            self._gram = self._source.T @ self._source + self._target_gram
            self._root = gram_root(self._gram - len(X) * mean @ mean.T)
        self._gap = X @ (X.T @ marginal_mmd_factor(n_source, target.shape[0]))

    def solve(
        self, regularisation: float, k: int, source_penalties: Floats | None = None
    ) -> Floats:
        """W (n x k), with columns of length 1. `source_penalties` is g on source rows, or all 1."""
        X, n_source = self._rows, self._source.shape[0]
        weights = np.ones((X.shape[0], 1))
        if source_penalties is not None:
            weights[:n_source, 0] = 1 / source_penalties
        # lam A^(-1) = diag(weights) - c c'
        correction = weights * self._gap / np.sqrt(regularisation + (weights * self._gap**2).sum())
        pulled_back = X.T @ correction

        def apply(vectors: Floats) -> Floats:
            directions = self._root @ vectors
            if source_penalties is None:
                product = self._gram @ directions
            else:
                product = self._source.T @ (weights[:n_source] * (self._source @ directions))
                product += self._target_gram @ directions
            return np.asarray(self._root.T @ (product - pulled_back @ (pulled_back.T @ directions)))

        images = X @ (self._root @ top_eigenvectors_of(apply, self._root.shape[1], k))
        return unit_columns(weights * images - correction @ (correction.T @ images))

    def projection(self, coefficients: Floats) -> Floats:
        """P = X'W (d x k), so that X P = K W."""
        directions = np.asarray(self._rows.T @ coefficients)
        return directions if self._span is None else self._span.lift(directions)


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
