"""Symmetric systems, formed by halves, which torch has no routine for."""

import torch
from scipy import linalg
from torch import Tensor

BLOCK_ROWS = 192


def add_lower(total: Tensor, A: Tensor, B: Tensor, scale: float) -> Tensor:
    """Add scale A B' to `total` on and below the diagonal, which is all a factorisation reads."""
    for start in range(0, len(A), BLOCK_ROWS):
        stop = start + BLOCK_ROWS
        total[start:stop, :stop].addmm_(A[start:stop], B[:stop].T, alpha=scale)
    return total


def lower_gram(A: Tensor, scale: float = 1.0) -> Tensor:
    """scale A A', right on and below the diagonal."""
    return add_lower(A.new_zeros((len(A), len(A))), A, A, scale)


def shifted_root(lower: Tensor, shift: float) -> Tensor:
    """The Cholesky factor of shift I + a symmetric matrix, whose lower half it overwrites."""
    lower.diagonal().add_(shift)
    root: Tensor = torch.linalg.cholesky(lower)
    return root


def divide(B: Tensor, root: Tensor) -> Tensor:
    """B (L L')^-1. On a processor this takes two thirds of the time of `cholesky_solve`."""
    # SciPy's is faster still, but on several threads the two libraries' pools would compete.
    if B.is_cpu and torch.get_num_threads() == 1:
        solved = linalg.cho_solve((root.numpy(), True), B.numpy().T, check_finite=False)
        return torch.from_numpy(solved.T)
    half = torch.linalg.solve_triangular(root.T, B.T.contiguous().T, upper=True, left=False)
    quotient: Tensor = torch.linalg.solve_triangular(root, half, upper=False, left=False)
    return quotient
