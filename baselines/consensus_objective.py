"""The consensus SVM's objective and its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from viewshift.baselines.agreement import Anchor, agreement
from viewshift.types import Floats, Matrix


@dataclass(frozen=True)
class ViewTerms:
    """One view in coordinates that suit L-BFGS: W = basis A, with an intercept as A's last row."""

    source: Matrix
    """The source rows that have this view, less any first coordinates in which all are zero."""
    signs: Floats
    """C x n_v: +1 for a row's class, -1 for the others."""
    target: Matrix
    """nt x (r + 1)."""
    penalties: Floats
    """r + 1 weights, such that |W|^2 = sum_i penalty_i |A_i|^2 for the standardised view."""
    basis: Matrix
    """(d + 1) x (r + 1): takes A to weights on the raw columns, then the intercept."""


def objective(
    flat: Floats,
    terms: Sequence[ViewTerms],
    shares: Floats,
    cost: float,
    weight: float,
    anchor: Anchor | None = None,
) -> tuple[float, Floats]:
    """The whole objective and its gradient, for all views' A in one vector."""
    parts = unpack(flat, terms, len(terms[0].signs))
    value, gradients = 0.0, []
    for view, A in zip(terms, parts, strict=True):
        reached = slice(-view.source.shape[1], None)
        slack = np.maximum(1 - view.signs * (view.source @ A[reached]).T, 0)
        gradients.append(view.penalties[:, None] * A)
        value += np.vdot(A, gradients[-1]) / 2 + cost * np.vdot(slack, slack)
        gradients[-1][reached] -= 2 * cost * ((view.signs * slack) @ view.source).T
    if weight > 0:
        scores = np.stack([(view.target @ A).T for view, A in zip(terms, parts, strict=True)])
        rewards, slopes = consensus(np.ascontiguousarray(scores), shares, anchor)
        value -= weight * rewards.sum()
        for gradient, view, slope in zip(gradients, terms, slopes, strict=True):
            gradient -= weight * (slope @ view.target).T
    return float(value), np.concatenate([gradient.ravel() for gradient in gradients])


def consensus(
    scores: Floats, shares: Floats, anchor: Anchor | None = None
) -> tuple[Floats, Floats]:
    """Each row's (C |p|^2 - 1)/(C - 1), and their sum's gradient in the scores (K x C x n)."""
    n_classes = scores.shape[1]
    per_view = softmax(scores, axis=1)
    weighted = per_view * shares[:, None]
    mean = weighted.sum(axis=0)
    squares, pull = agreement(mean, anchor)
    weighted *= pull - np.einsum("vcn,cn->vn", per_view, pull)[:, None]
    weighted *= 2 * n_classes / (n_classes - 1)
    return (n_classes * squares - 1) / (n_classes - 1), weighted


def unpack(flat: Floats, terms: Sequence[ViewTerms], n_classes: int) -> list[Floats]:
    ends = np.cumsum([len(view.penalties) for view in terms])
    return np.split(flat.reshape(-1, n_classes), ends[:-1])
