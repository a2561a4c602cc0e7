"""Gram matrices, their factors, and singular value thresholding (SVT), in torch."""

import torch
from torch import Tensor
from torch.nn.functional import pad

BLOCK_ROWS = 192
SPARE_DIRECTIONS = 8
MAX_SWEEPS = 100
# Once the block is this share of the height, one eigendecomposition costs less than its sweeps.
WIDEST_BLOCK = 0.08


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


class WarmThresholder:
    """Finds the singular values above a threshold by subspace iteration from its last basis.

    Few of them pass, so this costs some thin products where a full SVD costs a cube. The result's
    error is about `tolerance` times the matrix's norm.
    """

    def __init__(self, like: Tensor, tolerance: float) -> None:
        self.tolerance = tolerance
        # A fixed start: any other gives the same result, to the tolerance.
        self.generator = torch.Generator().manual_seed(0)
        self.basis = like.new_empty((len(like), 0))
        self.allowed_error = 0.0
        """That of the last result."""

    def __call__(self, A: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
        """Factors (m x r and r x n) of SVT(A), which lowers each singular value by `threshold`."""
        size = float(torch.linalg.vector_norm(A))
        self.allowed_error = self.tolerance * size
        if size <= threshold:
            return A[:, :0], A[:0]
        # Rounding in a Gram matrix moves the values near the threshold by eps size^2 / threshold.
        precise = torch.finfo(A.dtype).eps * size > self.tolerance * threshold
        # Where A's rank is under the block's width, the last values are rounding. Dividing by them
        # would give residuals that never fall.
        floor = min(torch.finfo(A.dtype).eps ** 0.5 * size, threshold)
        # A may have gained rows since the last call.
        block, rank = pad(self.basis, (0, 0, 0, len(A) - len(self.basis))), 0
        for _ in range(MAX_SWEEPS):
            block = self._widened(block, rank)
            if block.shape[1] > WIDEST_BLOCK * len(A):
                return self._directly(A, threshold, precise)
            values, left, right = _ritz_triplets(A, block, precise)
            block = (right @ A.T).T / values.clamp(min=floor)
            rank = int((values > threshold).sum())
            # A Ritz pair's residual counts by how far its true value may lie above the threshold.
            residuals = torch.linalg.vector_norm(block - left * values, dim=0)
            weights = (1 - threshold / (values + residuals)).clamp(min=0)
            has_room = len(values) >= min(rank + SPARE_DIRECTIONS // 2, len(A))
            if has_room and torch.linalg.vector_norm(weights * residuals) <= self.allowed_error:
                break
        self.basis = block[:, : rank + SPARE_DIRECTIONS]
        return left[:, :rank] * (1 - threshold / values[:rank]), right[:rank]

    def _directly(self, A: Tensor, threshold: float, precise: bool) -> tuple[Tensor, Tensor]:
        values, left = _singular_pairs(A, precise)
        rank = int((values > threshold).sum())
        self.basis = left[:, : rank + SPARE_DIRECTIONS]
        return left[:, :rank] * (1 - threshold / values[:rank]), left[:, :rank].T @ A

    def _widened(self, block: Tensor, rank: int) -> Tensor:
        """The block, with random columns added if too few lie below the threshold."""
        height, width = block.shape
        if width >= min(rank + SPARE_DIRECTIONS // 2, height):
            return block
        missing = min(rank + rank // 2 + SPARE_DIRECTIONS, height) - width
        added = torch.randn((height, missing), generator=self.generator, dtype=block.dtype)
        return torch.hstack([block, added.to(block.device)])


def _ritz_triplets(A: Tensor, block: Tensor, precise: bool) -> tuple[Tensor, Tensor, Tensor]:
    """The SVD U S V' of A projected on the block's span, largest first: S, U and S V'."""
    basis = torch.linalg.qr(block).Q
    projected = basis.T @ A
    values, rotation = _singular_pairs(projected, precise)
    return values, basis @ rotation, rotation.T @ projected


def _singular_pairs(A: Tensor, precise: bool) -> tuple[Tensor, Tensor]:
    """A's singular values and left vectors, largest first, from A A'; in float64 if `precise`."""
    squares, vectors = torch.linalg.eigh(lower_gram(A.double() if precise else A))
    return squares.flip(0).clamp(min=1e-20).sqrt().to(A.dtype), vectors.flip(1).to(A.dtype)
