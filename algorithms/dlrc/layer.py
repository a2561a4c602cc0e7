"""One layer of low-rank coding, by the augmented Lagrange multiplier method.

    minimise |Z|_* + lambda E|X - W corrupt(X)|^2 + alpha |Z_l - H|^2   subject to   W X = W Xs Z

Columns are samples: first the source's, then the other labelled ones, then the rest.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.linalg import vector_norm

from viewshift.algorithms.dlrc.denoiser import Denoiser
from viewshift.algorithms.dlrc.thresholding import WarmThresholder
from viewshift.types import Floats

MAX_PENALTY = 1e6
# Past this penalty (or its ratio to lambda), the systems are too ill-conditioned for float32.
SINGLE_PRECISION_PENALTY = 50.0
GRAM_BLOCK_ROWS = 256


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
    def dtype(self) -> torch.dtype:
        last = math.log(self.penalty) + (self.n_passes - 1) * math.log(self.penalty_growth)
        limit = math.log(SINGLE_PRECISION_PENALTY * min(1, self.denoising_weight))
        return torch.float32 if last <= limit else torch.float64

    @property
    def svt_tolerance(self) -> float:
        """J may be rougher where alpha damps the steps that it gives Z."""
        damping = 0 if self.exact_unlabelled else self.structure_weight
        return 1e-5 * min(1 + damping, 10)


class Layer(NamedTuple):
    Z: Floats
    """ns x n."""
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
    n_source, n_labelled = H.shape
    X, expansion = _merge_unlabelled(X, n_labelled)
    Xs, mu = X[:, :n_source], settings.penalty

    W, WR, Y1 = P, P @ X, X.new_zeros((len(P), X.shape[1]))
    # `scaled_Y2` is Y2 / mu. These three are the large arrays, so they change in place.
    Z, scaled_Y2, step = (X.new_zeros((n_source, X.shape[1])) for _ in range(3))
    threshold = WarmThresholder(Z, settings.svt_tolerance)
    residuals = []
    for _ in range(settings.n_passes):
        # J = SVT(Z + Y2 / mu, 1 / mu) is kept as its two factors.
        J = threshold(scaled_Y2.add_(Z), 1 / mu)
        remainder = scaled_Y2.addmm_(*J, alpha=-1)

        _code_step(step, Z, H, remainder, W @ Xs, torch.add(Y1, WR, alpha=mu), mu, settings)
        Z += step

        R = torch.addmm(X, Xs, Z, alpha=-1)
        W = _update_map(P, Y1, R, mu, settings.denoising_weight)
        WR = W @ R

        # Y1 += mu W R and Y2 += mu (Z - J).
        next_mu = min(settings.penalty_growth * mu, MAX_PENALTY)
        Y1.add_(WR, alpha=mu)
        scaled_Y2 = remainder.add_(step).mul_(mu / next_mu)
        mu = next_mu

        rank_gap = torch.addmm(Z, *J, alpha=-1, out=step)
        residuals.append((_share(WR, denoiser.data_norm), _share(rank_gap, float(vector_norm(Z)))))
        if max(residuals[-1]) < settings.tolerance:
            break
    if expansion is not None:
        Z = torch.hstack([Z[:, :n_labelled], Z[:, n_labelled:] @ expansion])
    return Layer(Z.float().cpu().numpy(), residuals)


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
    step: Tensor,
    Z: Tensor,
    H: Tensor,
    remainder: Tensor,
    Psi: Tensor,
    pull: Tensor,
    mu: float,
    settings: LayerSettings,
) -> None:
    """Write the change of Z into `step`. It solves

        ((2 alpha + mu) I + mu Psi'Psi) step = 2 alpha (Hb - Z) - mu remainder + Psi' pull

    with Psi = W Xs, remainder = Z + Y2 / mu - J and pull = Y1 + mu W (X - Xs Z). Hb is H on the
    labelled columns and Z on the others. The exact step for those others has no alpha.
    """
    weight, n_labelled = 2 * settings.structure_weight, H.shape[1]
    labelled, unlabelled = slice(n_labelled), slice(n_labelled, None)
    torch.mul(remainder, -mu, out=step)
    step[:, labelled].add_(H, alpha=weight).sub_(Z[:, labelled], alpha=weight)
    if settings.exact_unlabelled:
        _solve_shifted(step[:, labelled], Psi, pull[:, labelled], weight + mu, mu)
        _solve_shifted(step[:, unlabelled], Psi, pull[:, unlabelled], mu, mu)
    else:
        _solve_shifted(step, Psi, pull, weight + mu, mu)


def _solve_shifted(B: Tensor, Psi: Tensor, C: Tensor, shift: float, mu: float) -> None:
    """B <- (shift I + mu Psi'Psi)^-1 (B + Psi'C), where Psi is k x ns.

    When k < ns, Woodbury's identity gives B / shift + Psi' (shift I + mu Psi Psi')^-1 D,
    with D = C - mu Psi B / shift.
    """
    if len(Psi) < Psi.shape[1]:
        D = torch.addmm(C, Psi, B, alpha=-mu / shift)
        inverse = torch.cholesky_inverse(_shifted_root(Psi, shift, mu))
        B.addmm_(Psi.T @ inverse, D, beta=1 / shift)
    else:
        B.copy_(torch.cholesky_inverse(_shifted_root(Psi.T, shift, mu)) @ B.addmm_(Psi.T, C))


def _update_map(P: Tensor, Y1: Tensor, R: Tensor, mu: float, denoising_weight: float) -> Tensor:
    """W = (2 lambda P - Y1 R') (2 lambda Q + mu R R')^-1, k x K, where Q = I."""
    weight = 2 * denoising_weight
    numerator = torch.addmm(P, Y1, R.T, beta=weight, alpha=-1)
    return torch.cholesky_solve(numerator.T, _shifted_root(R, weight, mu)).T


def _shifted_root(A: Tensor, shift: float, scale: float) -> Tensor:
    """The Cholesky factor of shift I + scale A A'. Only the blocks that it reads are computed."""
    gram = A.new_zeros((len(A), len(A)))
    for start in range(0, len(A), GRAM_BLOCK_ROWS):
        stop = start + GRAM_BLOCK_ROWS
        gram[start:stop, :stop].addmm_(A[start:stop], A[:stop].T, alpha=scale)
    gram.diagonal().add_(shift)
    root: Tensor = torch.linalg.cholesky(gram)
    return root


def _share(gap: Tensor, whole: float) -> float:
    return float(vector_norm(gap)) / whole if whole > 0 else 0.0
