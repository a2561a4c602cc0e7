"""Symmetric systems, formed by halves, which torch has no routine for."""

import torch
from torch import Tensor

BLOCK_ROWS = 192


def lower_gram(A: Tensor, scale: float = 1.0) -> Tensor:
    """scale A A', formed only on and below the diagonal, which is all a factorisation reads."""
    gram = A.new_zeros((len(A), len(A)))
    for start in range(0, len(A), BLOCK_ROWS):
        stop = start + BLOCK_ROWS
        gram[start:stop, :stop].addmm_(A[start:stop], A[:stop].T, alpha=scale)
    return gram


def shifted_root(lower: Tensor, shift: float) -> Tensor:
    """The Cholesky factor of shift I + a symmetric matrix, whose lower half it overwrites."""
    lower.diagonal().add_(shift)
    root: Tensor = torch.linalg.cholesky(lower)
    return root
