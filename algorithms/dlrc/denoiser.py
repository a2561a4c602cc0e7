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

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from viewshift.numerics.matrices import dense, squared_row_norms
from viewshift.numerics.subspaces import gram_root
from viewshift.types import Floats, Matrix

RIDGE = 1e-5
# Squared lengths under which a direction is dropped. The codes move by a few parts in 100,000.
INPUT_FLOOR = 1e-4
OUTPUT_FLOOR = 1e-4
ROUNDING_FLOOR = 1e-12
# With less noise than this (p q), Q is too ill-conditioned for float32.
SINGLE_PRECISION_NOISE = 0.15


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
    scales = (corruption * q * energies + RIDGE) ** -0.5
    if X.shape[0] > X.shape[1]:
        inputs, P = _from_samples(X, scales, q)
    else:
        dtype = np.float32 if corruption * q >= SINGLE_PRECISION_NOISE else np.float64
        inputs, P = _from_features(dense(X).astype(dtype, copy=False), scales.astype(dtype), q)
    inputs, P = (array.astype(np.float32, copy=False) for array in (inputs, P))
    return Denoiser(inputs, P, float(np.sqrt(energies.sum())))


def _from_samples(X: Matrix, scales: Floats, q: float) -> tuple[Floats, Floats]:
    """The inputs and P where d > n. Roots of two n x n Gram matrices stand in for X."""
    scaled = _fewer_rows(sparse.diags_array(scales) @ X, INPUT_FLOOR)
    inputs = _solve_lower(_root_of_Q(scaled @ scaled.T, q), scaled).astype(np.float32)
    clean = _fewer_rows(X, ROUNDING_FLOOR).astype(np.float32)
    return inputs, clean @ inputs.T * np.float32(q)


def _from_features(X: Floats, scales: Floats, q: float) -> tuple[Floats, Floats]:
    """The inputs and P where d <= n. All but the inputs themselves follows from S."""
    scaled, cross = scales[:, None] * X, scales[:, None] * (X @ X.T)
    gram = cross * scales
    if (basis := _basis(gram, INPUT_FLOOR)) is not None:
        scaled, cross, gram = basis.T @ scaled, basis.T @ cross, basis.T @ gram @ basis
    root = _root_of_Q(gram, q)
    inputs, P = _solve_lower(root, scaled), _solve_lower(root, cross).T * q

    # With Q = L L', the inputs' Gram matrix is (I - L^-1 L^-T) / q^2. This is that of P @ inputs.
    shrunk = _solve_lower(root, P.T.copy(), transposed=True).T
    basis = _basis((P @ P.T - shrunk @ shrunk.T) / q**2, OUTPUT_FLOOR)
    return inputs, P if basis is None else basis.T @ P


def _root_of_Q(gram: Floats, q: float) -> Floats:
    """The lower triangle L with L L' = q^2 gram + I."""
    Q = q**2 * gram
    Q[np.diag_indices_from(Q)] += 1
    return np.asarray(linalg.cholesky(Q.T, lower=True, overwrite_a=True, check_finite=False))


def _solve_lower(L: Floats, M: Floats, transposed: bool = False) -> Floats:
    """L^-1 M or L^-T M, written over M. It is solved from the side that suits M's layout."""
    solve = partial(linalg.get_blas_funcs("trsm", [L]), 1.0, L, lower=True, overwrite_b=True)
    if M.flags.f_contiguous:
        return np.asarray(solve(M, trans_a=transposed))
    return np.asarray(solve(M.T, side=1, trans_a=not transposed).T)


def _fewer_rows(M: Matrix, floor: float) -> Floats:
    """F with F'F = M'M but for directions under `floor`, and no more rows than columns."""
    M = M.astype(np.float64, copy=False)
    return np.ascontiguousarray(gram_root(dense(M.T @ M), floor).T)


def _basis(gram: Floats, floor: float) -> Floats | None:
    """Orthonormal columns for the directions where `gram` passes `floor`; None if nearly all do."""
    root = gram_root(gram, floor)
    if root.shape[1] > 0.9 * len(gram):
        return None
    return np.asarray(linalg.qr(root, mode="economic", overwrite_a=True, check_finite=False)[0])
