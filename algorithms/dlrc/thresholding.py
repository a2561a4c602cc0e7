"""Singular value thresholding of a matrix that changes a little from one call to the next."""

import torch
from torch import Tensor

SPARE_DIRECTIONS = 8
MAX_SWEEPS = 100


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

    def __call__(self, A: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
        """Factors (m x r and r x n) of SVT(A), which lowers each singular value by `threshold`."""
        size = float(torch.linalg.vector_norm(A))
        if size <= threshold:
            return A[:, :0], A[:0]
        block, rank = self.basis, 0
        for _ in range(MAX_SWEEPS):
            block = self._widened(block, rank)
            values, left, right = _ritz_triplets(A, block)
            block = (right @ A.T).T / values
            rank = int((values > threshold).sum())
            # A Ritz pair's residual counts by how far its true value may lie above the threshold.
            residuals = torch.linalg.vector_norm(block - left * values, dim=0)
            weights = (1 - threshold / (values + residuals)).clamp(min=0)
            has_room = len(values) >= min(rank + SPARE_DIRECTIONS // 2, len(A))
            if has_room and torch.linalg.vector_norm(weights * residuals) <= self.tolerance * size:
                break
        self.basis = block[:, : rank + SPARE_DIRECTIONS]
        return left[:, :rank] * (1 - threshold / values[:rank]), right[:rank]

    def _widened(self, block: Tensor, rank: int) -> Tensor:
        """The block, with random columns added if too few lie below the threshold."""
        height, width = block.shape
        if width >= min(rank + SPARE_DIRECTIONS // 2, height):
            return block
        missing = min(rank + rank // 2 + SPARE_DIRECTIONS, height) - width
        added = torch.randn((height, missing), generator=self.generator, dtype=block.dtype)
        return torch.hstack([block, added.to(block.device)])


def _ritz_triplets(A: Tensor, block: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The SVD U S V' of A projected on the block's span, largest first: S, U and S V'."""
    basis = torch.linalg.qr(block).Q
    projected = basis.T @ A
    squares, rotation = torch.linalg.eigh(projected.double() @ projected.double().T)
    rotation = rotation.flip(1).to(A.dtype)
    values = squares.flip(0).clamp(min=1e-20).sqrt().to(A.dtype)
    return values, basis @ rotation, rotation.T @ projected
