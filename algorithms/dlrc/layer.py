"""One layer of low-rank coding, by the augmented Lagrange multiplier method.

    minimise |Z|_* + lambda E|X - W corrupt(X)|^2 + alpha |Z_l - H|^2   subject to   W X = W Xs Z

Columns are samples: first the source's, then the other labelled ones, then the rest.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.linalg import vector_norm

from viewshift.algorithms.dlrc.denoiser import Denoiser
from viewshift.algorithms.dlrc.frames import Frame, GrowingFrame
from viewshift.algorithms.dlrc.linear_algebra import WarmThresholder, lower_gram, shifted_root
from viewshift.types import Floats

MAX_PENALTY = 1e6
# Past this penalty (or its ratio to lambda), the systems are too ill-conditioned for float32.
SINGLE_PRECISION_PENALTY = 50.0
# The share of |W X| that a growing frame may leave out.
MAP_TOLERANCE = 1e-5
# Where a growing frame starts to cost less than the plain one.
SOURCE_ROWS_PER_MAP_ROW = 4
MIN_GROWING_SOURCE = 400


@dataclass(frozen=True)
class LayerSettings:
    """The parameters of `DLRC` that one layer uses."""

    structure_weight: float
    denoising_weight: float
    corruption: float
    n_passes: int
    tolerance: float
    penalty: float
    penalty_growth: float
    exact_unlabelled: bool

    @property
    def penalties(self) -> list[float]:
        """mu, at each pass."""
        penalties = [self.penalty]
        while len(penalties) < self.n_passes:
            penalties.append(min(self.penalty_growth * penalties[-1], MAX_PENALTY))
        return penalties

    @property
    def dtype(self) -> torch.dtype:
        limit = SINGLE_PRECISION_PENALTY * min(1, self.denoising_weight)
        return torch.float32 if max(self.penalties) <= limit else torch.float64

    @property
    def svt_tolerance(self) -> float:
        """J may be rougher where alpha damps the steps that it gives Z."""
        damping = 0 if self.exact_unlabelled else self.structure_weight
        return 1e-5 * min(1 + damping, 10)


class Layer(NamedTuple):
    Z: Floats
    """ns x n."""
    WX: Floats
    """The samples after the last W, up to a rotation."""
    residuals: list[tuple[float, float]]
    """After each pass, |W (X - Xs Z)| / |X| and |Z - J| / |Z|."""


def solve_layer(
    denoiser: Denoiser, structure: Floats, settings: LayerSettings, device: torch.device
) -> Layer:
    """`structure` is H, ns x nl, for the first nl columns."""
    X, P, H = (
        torch.as_tensor(array, dtype=settings.dtype, device=device)
        for array in (denoiser.inputs, denoiser.P, structure)
    )
    n_labelled = H.shape[1]
    X, expansion = _merge_unlabelled(X, n_labelled)
    frame, penalties = _choose_frame(X, P, H, settings), settings.penalties
    alpha, lam = settings.structure_weight, settings.denoising_weight

    WR, Y1 = frame.P @ frame.X, X.new_zeros((len(P), X.shape[1]))
    # `scaled_Y2` is Y2 / mu. These two are large, so they change in place.
    Z, scaled_Y2 = (X.new_zeros((len(frame.H), X.shape[1])) for _ in range(2))
    # Outside the frame they are z H and y H.
    z = y = 0.0
    threshold = WarmThresholder(Z, settings.svt_tolerance)
    map_tolerance = MAP_TOLERANCE * _norm(WR)
    residuals = []
    for mu, next_mu in pairwise([*penalties, penalties[-1]]):
        # J = SVT(Z + Y2 / mu, 1 / mu) is kept as its two factors.
        J, y = threshold(scaled_Y2.add_(Z), 1 / mu), y + z
        while frame.widen_for_J(J, y, threshold.allowed_error):
            Z, scaled_Y2 = frame.caught_up(Z, z), frame.caught_up(scaled_Y2, y)
            J = threshold(scaled_Y2, 1 / mu)
        remainder = scaled_Y2.addmm_(*J, alpha=-1)

        pull = torch.add(Y1, WR, alpha=mu)
        step = _code_step(Z, frame.H, remainder, frame.Psi(), pull, mu, settings)
        step_outside = (2 * alpha * (1 - z) - mu * y) / (2 * alpha + mu)
        Z, z = Z.add_(step), z + step_outside

        # Y2 += mu (Z - J).
        scaled_Y2, y = remainder.add_(step).mul_(mu / next_mu), (y + step_outside) * mu / next_mu
        rank_gap = math.hypot(_norm(torch.addmm(Z, *J, alpha=-1, out=step)), z * frame.H_outside)
        rank_residual = _share(rank_gap, math.hypot(_norm(Z), z * frame.H_outside))

        # W, and then Y1 += mu W R.
        WR = frame.update_map(Z, Y1, mu, 2 * lam)
        while frame.widen_for_W(torch.add(Y1, WR, alpha=mu), Z, z, 2 * lam * map_tolerance):
            Z, scaled_Y2 = frame.caught_up(Z, z), frame.caught_up(scaled_Y2, y)
            WR = frame.update_map(Z, Y1, mu, 2 * lam)
        Y1.add_(WR, alpha=mu)

        residuals.append((_share(_norm(WR), denoiser.data_norm), rank_residual))
        if max(residuals[-1]) < settings.tolerance:
            break

    def by_sample(M: Tensor) -> Floats:
        if expansion is not None:
            M = torch.hstack([M[:, :n_labelled], M[:, n_labelled:] @ expansion])
        return M.float().cpu().numpy()

    return Layer(by_sample(frame.whole(Z, z)), by_sample(WR.addmm_(frame.Psi(), Z)), residuals)


def _choose_frame(X: Tensor, P: Tensor, H: Tensor, settings: LayerSettings) -> Frame:
    """The cheaper for W's shape. Both give the same codes."""
    if len(H) >= max(SOURCE_ROWS_PER_MAP_ROW * len(P), MIN_GROWING_SOURCE):
        # mu Z + Y2 holds at most sum(mu) H, and J keeps its singular values above 1.
        return GrowingFrame(X, P, H, level=0.5 / sum(settings.penalties))
    return Frame(X, P, H)


def _merge_unlabelled(X: Tensor, n_labelled: int) -> tuple[Tensor, Tensor | None]:
    """Replace the unlabelled columns Xu = F V' by F (K x K), if that is smaller. Returns V' too.

    Every step multiplies those columns from the left, and sees them only through Xu Xu' = F F'.
    So the codes of Xu are exactly the codes of F times V'.
    """
    if X.shape[1] - n_labelled < 1.25 * len(X):
        return X, None
    V, triangle = torch.linalg.qr(X[:, n_labelled:].T)
    return torch.hstack([X[:, :n_labelled], triangle.T]), V.T


def _code_step(
    Z: Tensor,
    H: Tensor,
    remainder: Tensor,
    Psi: Tensor,
    pull: Tensor,
    mu: float,
    settings: LayerSettings,
) -> Tensor:
    """The change of Z, which solves

        ((2 alpha + mu) I + mu Psi'Psi) step = 2 alpha (Hb - Z) - mu remainder + Psi' pull

    with Psi = W Xs, remainder = Z + Y2 / mu - J and pull = Y1 + mu W (X - Xs Z). Hb is H on the
    labelled columns and Z on the others. The exact step for those others has no alpha.
    """
    weight, n_labelled = 2 * settings.structure_weight, H.shape[1]
    labelled, unlabelled = slice(n_labelled), slice(n_labelled, None)
    step = remainder * -mu
    step[:, labelled].add_(H, alpha=weight).sub_(Z[:, labelled], alpha=weight)
    if settings.exact_unlabelled:
        _solve_shifted(step[:, labelled], Psi, pull[:, labelled], weight + mu, mu)
        _solve_shifted(step[:, unlabelled], Psi, pull[:, unlabelled], mu, mu)
    else:
        _solve_shifted(step, Psi, pull, weight + mu, mu)
    return step


def _solve_shifted(B: Tensor, Psi: Tensor, C: Tensor, shift: float, mu: float) -> None:
    """B <- (shift I + mu Psi'Psi)^-1 (B + Psi'C), where Psi is k x ns.

    When k < ns, Woodbury's identity gives B / shift + Psi' (shift I + mu Psi Psi')^-1 D,
    with D = C - mu Psi B / shift.
    """
    if len(Psi) < Psi.shape[1]:
        D = torch.addmm(C, Psi, B, alpha=-mu / shift)
        inverse = torch.cholesky_inverse(shifted_root(lower_gram(Psi, mu), shift))
        B.addmm_(Psi.T @ inverse, D, beta=1 / shift)
    else:
        inverse = torch.cholesky_inverse(shifted_root(lower_gram(Psi.T, mu), shift))
        B.copy_(inverse @ B.addmm_(Psi.T, C))


def _norm(A: Tensor) -> float:
    return float(vector_norm(A))


def _share(gap: float, whole: float) -> float:
    return gap / whole if whole > 0 else 0.0
