"""Stage 1: one dictionary per view, tied together by a low-rank tensor of the source's codes.

ADMM on sum_v |X_v - S_v D_v|^2 + sum_m eps_m |unfold_m(S)|_*. X_v is N x d_v, D_v is Q x d_v, and S
is the K x N x Q stack of the codes S_v. Each mode m has a copy T_m of S and a scaled multiplier
A_m.
"""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy import sparse

from viewshift.numerics.lasso import sparse_codes
from viewshift.numerics.matrices import dense, squared_row_norms
from viewshift.numerics.proximal import shrink_singular_values
from viewshift.numerics.ridge import solve_shifted
from viewshift.sharing import shared_stage
from viewshift.types import Booleans, Floats, Matrix
from viewshift.views import Views

PENALTY = 2.0
"""ADMM's mu: the value at which the paper's update of the codes, which has no mu, is exact."""
N_MODES = 3
REFERENCE_ROWS = 500
"""Singular values grow with sqrt(N), so a rank weight is stated for this many rows and scaled."""
TOLERANCE = 1e-3
DAMPING = 1e-2
STARTING_NOISE = 1e-2


class ViewDictionary:
    """One view's atoms while they are learned. They start with a length of 1.

    Every update needs X D' and D D' only. So where columns outnumber rows, the atoms are held as
    mixtures of the rows, D = W X, and the view costs no more than its N x N Gram matrix. Otherwise
    `weights` is D itself, and the view is thin if it also has fewer columns than atoms.
    """

    def __init__(self, X: Matrix, present: Booleans, mixtures: Floats) -> None:
        self.present = present
        self.X = X[present]
        n_rows, width = self.X.shape
        self.holds_mixtures = width > n_rows
        self.is_thin = not self.holds_mixtures and width < len(mixtures)
        n_values = self.X.nnz if sparse.issparse(X) else n_rows * width
        needs_gram = self.holds_mixtures and n_rows**2 < 2 * n_values
        self.row_gram = dense(self.X @ self.X.T) if needs_gram else None
        self.squared_norm = float(squared_row_norms(self.X).sum())
        self._set_atoms(self._as_weights(mixtures[:, present]))
        lengths = np.sqrt(np.where(self.gram.diagonal() > 0, self.gram.diagonal(), 1))
        self._set_atoms(self.weights / lengths[:, None])

    def atoms(self) -> Floats:
        """D, Q x d."""
        return np.asarray(self.weights @ self.X) if self.holds_mixtures else self.weights

    def best_codes(self, anchor: Floats) -> Floats:
        """S = (X D' + c anchor) (D D' + c I)^-1, with c = 3 mu / 2; N x Q.

        `anchor` is the mean of T_m - A_m. A row that lacks the view has no data term and takes it.
        For a thin view, S = anchor + (X - anchor D) (D'D + c I)^-1 D' costs less.
        """
        pull, codes, start = N_MODES * PENALTY / 2, anchor.copy(), anchor[self.present]
        if self.is_thin:
            D = self.weights
            coder = solve_shifted(D.T @ D, pull, D.T)
            codes[self.present] = start + (dense(self.X) - start @ D) @ coder
        else:
            wanted = self.correlations + pull * start
            codes[self.present] = solve_shifted(self.gram.copy(), pull, wanted.T).T
        return codes

    def refit(self, codes: Floats) -> None:
        """D = (S'S + delta I)^-1 (S'X + delta D).

        That is least squares, with the directions that a low-rank S leaves open kept as they were.
        """
        codes = codes[self.present].astype(np.float64)
        usage = codes.T @ codes
        damping = DAMPING * (usage.diagonal().mean() or 1.0)
        wanted = self._as_weights(codes.T) + damping * self.weights
        self._set_atoms(solve_shifted(usage, damping, wanted))

    def squared_error(self, codes: Floats) -> float:
        """|X - S D|^2 over the rows that have the view."""
        codes = codes[self.present]
        if self.is_thin:
            return float(np.square(dense(self.X) - codes @ self.weights).sum())
        return self.squared_norm + float(np.vdot(codes, codes @ self.gram - 2 * self.correlations))

    def _as_weights(self, mixtures: Floats) -> Floats:
        return mixtures if self.holds_mixtures else np.asarray(mixtures @ self.X)

    def _set_atoms(self, weights: Floats) -> None:
        if not self.holds_mixtures:
            correlations = self.X @ weights.T
        elif self.row_gram is None:
            correlations = self.X @ (self.X.T @ weights.T)
        else:
            correlations = self.row_gram @ weights.T
        self.weights: Floats = weights
        self.correlations: Floats = correlations
        self.gram: Floats = weights @ (correlations if self.holds_mixtures else weights.T)


@shared_stage
def learn_dictionaries(
    source: Views,
    n_atoms: int,
    rank_weights: Sequence[float],
    max_passes: int,
    rng: np.random.Generator,
) -> tuple[list[Floats], list[dict[str, float]]]:
    """Each view's Q x d_v dictionary, and a record of each pass.

    `rank_weights` are eps_m for the modes of views, rows and atoms.
    """
    thresholds = np.multiply(rank_weights, np.sqrt(len(source) / REFERENCE_ROWS) / PENALTY).tolist()
    mixtures = starting_mixtures(source.present, n_atoms, rng)
    views = [
        ViewDictionary(block, present, mixtures)
        for block, present in zip(source.blocks, source.present.T, strict=True)
    ]
    # Single precision halves the cost of the SVTs, which is most of a pass.
    codes = np.zeros((len(views), len(source), n_atoms), dtype=np.float32)
    copies = np.zeros((N_MODES, *codes.shape), dtype=np.float32)
    multipliers = np.zeros_like(copies)
    history = []
    for step in range(1, max_passes + 1):
        previous, anchors = codes, (copies - multipliers).mean(axis=0)
        codes = np.stack([view.best_codes(anchors[v]) for v, view in enumerate(views)])
        for v, view in enumerate(views):
            view.refit(codes[v])
        for mode, threshold in enumerate(thresholds):
            copies[mode] = shrink_mode(codes + multipliers[mode], mode, threshold)
        gaps = codes - copies
        multipliers += gaps

        size = float(np.linalg.norm(codes)) or 1.0
        residual = max(float(np.linalg.norm(gap)) for gap in gaps) / size
        change = float(np.linalg.norm(codes - previous)) / size
        error = sum(view.squared_error(codes[v]) for v, view in enumerate(views)) / len(source)
        history.append({"step": step, "error": error, "residual": residual, "change": change})
        if max(residual, change) < TOLERANCE:
            break
    return [view.atoms() for view in views], history


def starting_mixtures(present: Booleans, n_atoms: int, rng: np.random.Generator) -> Floats:
    """Q x N. Atom q starts from the same random row in every view, complete rows first.

    A little of every row is added. It is all there is to an atom whose row lacks the view, and to
    the atoms past the N-th, which so start as random mixtures.
    """
    n_rows = len(present)
    rows = np.lexsort((rng.random(n_rows), -present.sum(axis=1)))[:n_atoms]
    mixtures = rng.normal(scale=STARTING_NOISE / np.sqrt(n_rows), size=(n_atoms, n_rows))
    mixtures[np.arange(len(rows)), rows] = 1
    return mixtures


def shrink_mode(tensor: Floats, mode: int, threshold: float) -> Floats:
    """fold(SVT(unfold_mode(tensor), threshold))."""
    if threshold == 0:
        return tensor
    moved = np.moveaxis(tensor, mode, 0)
    shrunk = shrink_singular_values(moved.reshape(len(moved), -1), threshold)
    return np.moveaxis(shrunk.reshape(moved.shape), 0, mode)


class Coding(TypedDict):
    """The lasso's settings. A network must go on getting the codes that it was trained on."""

    non_negative: bool
    ridge: float
    thin_products: bool


def typical_lengths(views: Views) -> list[float]:
    """Each view's root mean square row length; 1 for a view with nothing in it."""
    return [
        float(np.sqrt(squared_row_norms(block)[present].sum() / max(present.sum(), 1))) or 1.0
        for block, present in zip(views.blocks, views.present.T, strict=True)
    ]


def divided(views: Views, lengths: Sequence[float]) -> Views:
    blocks = (block / length for block, length in zip(views.blocks, lengths, strict=True))
    return Views(tuple(blocks), views.present)


@shared_stage
def view_codes(
    views: Views, dictionaries: Sequence[Floats], sparsity: float, coding: Coding
) -> Floats:
    """n x K x Q: the s that minimises |x_v - s D_v|^2 + sparsity |s|_1, with a ridge.

    A missing view has zeros.
    """
    codes = np.zeros((*views.present.shape, len(dictionaries[0])))
    for v, (block, dictionary) in enumerate(zip(views.blocks, dictionaries, strict=True)):
        present = views.present[:, v]
        codes[present, v] = sparse_codes(block[present], dictionary, sparsity, **coding)
    return codes
