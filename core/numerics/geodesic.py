"""The shortest path between two subspaces, and kernels that average over it."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Floats, Matrix

# Below this sine, the direction in which a subspace turns is rounding.
LEAST_SINE = 1e-8


@dataclass(frozen=True)
class Geodesic:
    """Phi(t) = A diag(cos t theta) + B diag(sin t theta), for t from 0 to 1."""

    start: Floats
    """A, d x k."""
    turn: Floats
    """B, d x k, with a zero column where the angle is 0."""
    angles: Floats

    @classmethod
    def between(cls, source: Floats, target: Floats) -> "Geodesic":
        """From two orthonormal bases, best directions first. The wider is cut to the other."""
        k = min(source.shape[1], target.shape[1])
        source, target = source[:, :k], target[:, :k]
        left, cosines, right = linalg.svd(source.T @ target)
        start = source @ left
        rest = target @ right.T - start * cosines
        sines = np.linalg.norm(rest, axis=0)
        turn = rest / np.where(sines > LEAST_SINE, sines, np.inf)
        return cls(start, turn, np.arctan2(sines, cosines))

    def flow_map(self) -> Floats:
        """R (d x 2k) with R R' = the integral of Phi Phi' over t."""
        cos_squared = (1 + np.sinc(2 * self.angles / np.pi)) / 2
        return self._root(cos_squared, np.sin(self.angles) * np.sinc(self.angles / np.pi) / 2)

    def sampled_map(self, n_subspaces: int) -> Floats:
        """R (d x 2k) with R R' = the mean of Phi Phi' over equally spaced t, both ends included."""
        turned = np.outer(np.linspace(0, 1, n_subspaces), self.angles)
        cosines, sines = np.cos(turned), np.sin(turned)
        return self._root((cosines**2).mean(axis=0), (cosines * sines).mean(axis=0))

    def _root(self, cos_squared: Floats, cos_sin: Floats) -> Floats:
        """[A B] times the Cholesky factor of each angle's 2 x 2 block of moments."""
        first = np.sqrt(cos_squared)
        mixed = cos_sin / first
        second = np.sqrt(np.maximum(1 - cos_squared - mixed**2, 0))
        return np.hstack([self.start * first + self.turn * mixed, self.turn * second])


def flow_dimension(k: int, n_columns: int) -> int:
    """k, lowered to d / 2: two larger subspaces must share directions."""
    return max(1, min(k, n_columns // 2))


def principal_geodesic(source: Matrix, target: Matrix, k: int) -> Geodesic:
    """The path from the source's top k principal directions to the target's."""
    k = flow_dimension(k, source.shape[1])
    return Geodesic.between(principal_axes(source, k)[1], principal_axes(target, k)[1])
