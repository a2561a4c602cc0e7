"""The marginalised denoising term, in the fewest coordinates that the codes depend on.

Columns are samples. With S = X X' and q = 1 - p, the term's moments are P = q S and
Q = q^2 S + N, where N = p q diag(S) + ridge is diagonal. Three facts shrink the problem:

- After X is scaled by N^(-1/2), N is the identity and the input side may be rotated freely. So it
  needs at most n coordinates, and none in which the data is negligible beside the noise.
  (Rotating before scaling is wrong: the corruption acts on the original columns.)
- One more change of those coordinates makes Q the identity. The first W is then P itself.
- Each row of W is updated apart from the others, and Z sees only W'W. So the output side may be
  rotated too, and the directions that W all but erases may be dropped.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from viewshift.numerics.matrices import dense, squared_row_norms
from viewshift.types import Floats, Matrix

RIDGE = 1e-5
# Squared lengths under which a direction is dropped. The codes move by a few parts in 100,000.
INPUT_FLOOR = 2e-4
OUTPUT_FLOOR = 1e-4
ROUNDING_FLOOR = 1e-12


class Denoiser(NamedTuple):
    """Coordinates in which Q = I. The product P @ inputs is P Q^-1 X, up to a rotation."""

    inputs: Floats
    """X in those coordinates, K x n."""
    P: Floats
    """k x K."""
    data_norm: float
    """|X|, against which the constraint's residual is measured."""


def fit_denoiser(X: Matrix, corruption: float) -> Denoiser:
    """X is d x n, dense or sparse; `corruption` is p."""
    q, energies = 1 - corruption, squared_row_norms(X).astype(np.float64)
    noise = corruption * q * energies + RIDGE
    scaled = _fewer_rows(sparse.diags_array(noise**-0.5) @ X, INPUT_FLOOR)
    root = linalg.cholesky(q**2 * (scaled @ scaled.T) + np.eye(len(scaled)), check_finite=False)
    # Solving from the right takes the rows as they lie in memory.
    inputs = linalg.blas.dtrsm(1.0, root, scaled.T, side=1, overwrite_b=True).T.astype(np.float32)

    wide = X.shape[0] > X.shape[1]
    clean = (_fewer_rows(X, ROUNDING_FLOOR) if wide else dense(X)).astype(np.float32, copy=False)
    P = clean @ inputs.T * np.float32(q)
    if not wide:
        P = _project(P, (P @ (inputs @ inputs.T) @ P.T).astype(np.float64), OUTPUT_FLOOR)
    return Denoiser(inputs, P, float(np.sqrt(energies.sum())))


def _fewer_rows(M: Matrix, floor: float) -> Floats:
    """F with F'F = M'M but for directions under `floor`, and no more rows than columns."""
    M = M.astype(np.float64, copy=False)
    if M.shape[0] > M.shape[1]:
        return np.ascontiguousarray(_gram_root(dense(M.T @ M), floor).T)
    M = dense(M)
    return _project(M, M @ M.T, floor)


def _project(M: Floats, gram: Floats, floor: float) -> Floats:
    """The columns of M in an orthonormal basis of the directions where `gram` passes `floor`."""
    root = _gram_root(gram, floor)
    if root.shape[1] > 0.9 * len(M):
        return M
    basis = linalg.qr(root, mode="economic", overwrite_a=True, check_finite=False)[0]
    return np.asarray(basis.T.astype(M.dtype) @ M)


def _gram_root(gram: Floats, floor: float) -> Floats:
    """L with L L' = `gram`, by a pivoted Cholesky factorisation that stops at pivots under `floor`.

    It has at least one column.
    """
    factor, pivots, rank, _ = linalg.lapack.dpstrf(gram.T, tol=floor, lower=True, overwrite_a=True)
    root = np.zeros((len(gram), max(rank, 1)))
    root[pivots - 1, :rank] = np.tril(factor[:, :rank])
    return root
