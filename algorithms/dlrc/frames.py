"""The coordinates (a frame) in which a layer's passes run, and the update of the map W in them.

A pass needs W only through Psi = W Xs and W R, where R = X - Xs Z. Q is the identity.
"""

import torch
from torch import Tensor
from torch.linalg import vector_norm
from torch.nn.functional import pad

from viewshift.algorithms.dlrc.linear_algebra import WarmThresholder, lower_gram, shifted_root

# What a matrix leaves outside a basis is estimated from this many random mixtures of its rows.
N_PROBES = 8
# A basis that must widen takes in enough to meet this share of the tolerance, to do so seldom.
HEADROOM = 0.3
ROUNDING = 1e-6
START_TOLERANCE = 1e-3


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


class GrowingFrame(Frame):
    """A frame for a W with far fewer rows than the source has samples.

    The passes then use little of the input's space, or of the codes':

    - W reads few directions of the input. For a basis V of them, V X stands in for X.
    - Only Psi' = Xs'W' and J turn the codes' columns; all else in a pass adds multiples of H. So
      for a basis U of those directions, Z = U'C + z (I - U'U) H with one number z, and likewise Y2.

    Both bases start small, and widen whenever J or W would reach outside them. Their vectors are
    rows, since BLAS takes up to fifteen times as long over a few columns.

    Here X is V X, P is P V', Xs is V Xs U' and H is U H. U always spans the rows of V Xs.
    H's singular values above `level` are taken in at the start, since J may hold them unprompted.
    """

    def __init__(self, X: Tensor, P: Tensor, H: Tensor, level: float) -> None:
        self._given, self._H_norm = Frame(X, P, H), _precise_norm(H)
        # A fixed stream: any other gives the same result, to the tolerance.
        self._generator = torch.Generator().manual_seed(0)
        self._U, self._V, self.X, self.H = H.T[:0], P[:0], X[:0], H[:0]
        self._add_inputs(torch.linalg.qr(P.T).Q.T)
        leading, _ = WarmThresholder(H, START_TOLERANCE)(H, level)
        self._add_codes(_directions(_outside(leading.T, self._U), self._U, START_TOLERANCE))
        self._W = self.P

    def widen_for_J(self, J: tuple[Tensor, Tensor], share: float, tolerance: float) -> bool:
        """A right vector v of J, of value s, would add (1 - threshold / s) share H v outside U."""
        left, right = J
        weights = share * vector_norm(left, dim=0) / vector_norm(right, dim=1)
        reach = weights[:, None] * right[:, : self.H.shape[1]]

        def missed(rows: Tensor) -> Tensor:
            return _outside(rows @ self._given.H.T, self._U)

        if len(reach) == 0 or vector_norm(missed(self._probes(reach))) <= tolerance:
            return False
        return self._add_codes(_directions(missed(reach), self._U, HEADROOM * tolerance))

    def widen_for_W(self, Y1: Tensor, Z: Tensor, share: float, tolerance: float) -> bool:
        """W is P less a multiple of Y1 R', whose part outside V counts by its product with X."""
        given = self._given
        if len(self._V) == len(given.X):
            return False

        def missed(rows: Tensor) -> Tensor:
            labelled = share * rows[:, : self.H.shape[1]]
            coded = (rows @ Z.T - labelled @ self.H.T) @ self._U + labelled @ given.H.T
            uncoded = rows - pad(coded, (0, rows.shape[1] - coded.shape[1]))
            return _outside(uncoded @ given.X.T, self._V)

        probed = missed(self._probes(Y1))
        if (effect := float(vector_norm(probed @ given.X))) <= tolerance:
            return False
        allowed = HEADROOM * tolerance * float(vector_norm(probed)) / effect
        return self._add_inputs(_directions(missed(Y1), self._V, allowed))

    def whole(self, C: Tensor, share: float) -> Tensor:
        n_labelled = self.H.shape[1]
        # A row per sample is the layout that the next layer wants.
        Z: Tensor = ((C - share * pad(self.H, (0, C.shape[1] - n_labelled))).T @ self._U).T
        Z[:, :n_labelled].add_(self._given.H, alpha=share)
        return Z

    def _probes(self, rows: Tensor) -> Tensor:
        """A few rows that have about the same norm as all of them, under any linear map."""
        mixtures = torch.randn((N_PROBES, len(rows)), generator=self._generator, dtype=rows.dtype)
        return mixtures.to(rows.device) @ rows / N_PROBES**0.5  # type: ignore[no-any-return]

    def _add_inputs(self, directions: Tensor) -> bool:
        added = directions @ self._given.X
        self._V = torch.vstack([self._V, directions])
        self.X, self.P = torch.vstack([self.X, added]), self._given.P @ self._V.T
        source = added[:, : self._U.shape[1]]
        rounding = ROUNDING * float(vector_norm(source))
        self._add_codes(_directions(_outside(source, self._U), self._U, rounding))
        return len(directions) > 0

    def _add_codes(self, directions: Tensor) -> bool:
        self._U = torch.vstack([self._U, directions])
        self.H = torch.vstack([self.H, directions @ self._given.H])
        self.Xs = self.X[:, : self._U.shape[1]] @ self._U.T
        self.H_outside = max(self._H_norm**2 - _precise_norm(self.H) ** 2, 0.0) ** 0.5
        return len(directions) > 0


def _precise_norm(A: Tensor) -> float:
    """Summed by rows first, since one long float32 sum is too rough to take differences of."""
    return float(vector_norm(vector_norm(A, dim=1).double()))


def _outside(rows: Tensor, basis: Tensor) -> Tensor:
    return torch.addmm(rows, rows @ basis.T, basis, alpha=-1)


def _directions(rows: Tensor, basis: Tensor, tolerance: float) -> Tensor:
    """The fewest directions to add to `basis` that hold `rows` but for a norm of `tolerance`."""
    squares, rotation = torch.linalg.eigh(rows.double() @ rows.double().T)
    n_negligible = int((squares.clamp(min=0).cumsum(0) <= tolerance**2).sum())
    room = basis.shape[1] - len(basis)
    kept = slice(max(n_negligible, len(rows) - room), None)
    found = (rotation[:, kept] / squares[kept].sqrt()).T.to(rows.dtype) @ rows
    # The shortest of them are mostly rounding, which need not be orthogonal to the basis.
    directions: Tensor = torch.linalg.qr(_outside(found, basis).T).Q.T
    return directions
