"""The coordinates in which a layer's passes run, and the update of the map W in them.

A pass needs W only through Psi = W Xs and W R, where R = X - Xs Z. Q is the identity.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from viewshift.algorithms.dlrc.gram import lower_gram, shifted_root


class Frame:
    """The coordinates as given. Being whole, it has nothing outside it and never widens."""

    def __init__(self, X: Tensor, P: Tensor, H: Tensor) -> None:
        self.X, self.Xs, self.P, self.H = X, X[:, : len(H)], P, H
        self.H_outside = 0.0
        """The norm of the part of H that the frame leaves out."""
        self._W = P

    def Psi(self) -> Tensor:
        return self._W @ self.Xs

    def update_map(self, Z: Tensor, Y1: Tensor, mu: float, weight: float) -> Tensor:
        """Set W = (weight P - Y1 R') (weight I + mu R R')^-1, and return W R."""
        R = torch.addmm(self.X, self.Xs, Z, alpha=-1)
        numerator = torch.addmm(self.P, Y1, R.T, beta=weight, alpha=-1)
        root = shifted_root(lower_gram(R, mu), weight)
        self._W = torch.cholesky_solve(numerator.T, root).T
        return self._W @ R

    def widen_for_J(self, J: tuple[Tensor, Tensor], share: float, tolerance: float) -> bool:
        """Whether the frame had to grow. J is the SVT of a matrix with `share` of H outside."""
        return False

    def widen_for_W(self, Y1: Tensor, Z: Tensor, share: float, tolerance: float) -> bool:
        """Whether the frame had to grow. Y1 is the next pass's, and Z has `share` of H outside."""
        return False

    def caught_up(self, C: Tensor, share: float) -> Tensor:
        """C with a row for each direction added since, where it has `share` of H."""
        added = share * self.H[len(C) :]
        return torch.vstack([C, pad(added, (0, C.shape[1] - added.shape[1]))])

    def whole(self, C: Tensor, share: float) -> Tensor:
        """The ns x n matrix that is C within the frame and `share` of H outside."""
        return C
