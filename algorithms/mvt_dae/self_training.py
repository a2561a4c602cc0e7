"""How MVT-DAE+ uses the target: label propagation, pseudo-labels, and batches with views hidden."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypedDict

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from viewshift.algorithms.mvt_dae.auto_encoders import Batch
from viewshift.numerics.graphs import cosine_graph, neighbour_average, propagate, random_walk
from viewshift.numerics.matrices import one_hot, unit_rows
from viewshift.numerics.networks import to_tensor
from viewshift.types import Floats, Matrix
from viewshift.views import Views

PSEUDO_LABEL_SMOOTHING = 0.9
N_SMOOTHINGS = 20
CLASS_ROWS_PER_NEIGHBOUR = 4
PREDICTION_SMOOTHING = 0.5


def walk_across_views(views: Views, n_neighbours: int, n_classes: int) -> Matrix:
    """n x n: the chances of a step from a row to a neighbour in any view that both have."""
    graph = sparse.csr_array((len(views), len(views)))
    for block, present in zip(views.blocks, views.present.T, strict=True):
        if present.sum() > 1:
            chosen = sparse.eye_array(len(views), format="csr")[present]
            k = neighbours_among(int(present.sum()), n_neighbours, n_classes)
            graph = graph + chosen.T @ cosine_graph(block[present], k) @ chosen
    return random_walk(graph)


def neighbours_among(n_rows: int, n_neighbours: int, n_classes: int) -> int:
    """A view with few rows gets fewer neighbours, or a walk would run from class to class."""
    return min(n_neighbours, n_rows // (CLASS_ROWS_PER_NEIGHBOUR * n_classes))


def smoothed(probabilities: Floats, walk: Matrix) -> Floats:
    """Probabilities for self-training, which lean on the neighbours heavily."""
    return propagate(probabilities, walk, PSEUDO_LABEL_SMOOTHING, N_SMOOTHINGS)


def weighted_pseudo_labels(probabilities: Floats) -> Floats:
    """n x C: each row's likeliest class, weighted by its probability."""
    return probabilities * one_hot(probabilities.argmax(axis=1), probabilities.shape[1])


def hide_views(present: Tensor, rate: float, rng: np.random.Generator) -> Tensor:
    """n x K x 1: `present` after each view is hidden at this rate. A row keeps one at least."""
    draws = to_tensor(1 - rng.random(present.shape), present.device) * present
    kept = draws >= draws.amax(dim=1, keepdim=True).clamp_(max=rate)
    return torch.mul(present, kept).unsqueeze(2)


def with_views_hidden(
    source: Iterable[Sequence[Tensor]],
    target: Iterable[Sequence[Tensor]],
    rate: float,
    rng: np.random.Generator,
) -> Iterator[Batch]:
    """Pair the domains' batches, each of codes, the views present, and (pseudo-)labels."""
    for (codes, present, members), (others, others_present, guessed) in zip(
        source, target, strict=True
    ):
        shown = hide_views(present, rate, rng)
        target_codes = _pooled(others, hide_views(others_present, rate, rng))
        source_codes = (codes * shown, shown[:, :, 0], _pooled(codes, shown))
        yield Batch(*source_codes, members, target_codes, guessed)


def _pooled(codes: Tensor, shown: Tensor) -> Tensor:
    """`views.pooled`, on the device."""
    return codes.masked_fill(shown == 0, -torch.inf).amax(dim=1).nan_to_num_(neginf=0)


class Neighbourhood(TypedDict):
    """The fitted target rows that have one view."""

    directions: Matrix
    probabilities: Floats
    n_neighbours: int


def neighbourhoods(target: Views, probabilities: Floats, n_neighbours: int) -> list[Neighbourhood]:
    """One for each view, holding the probabilities after label propagation over all views."""
    n_classes = probabilities.shape[1]
    walk = walk_across_views(target, n_neighbours, n_classes)
    settled = propagate(probabilities, walk, PREDICTION_SMOOTHING, N_SMOOTHINGS)
    return [
        Neighbourhood(
            directions=unit_rows(block[present]),
            probabilities=settled[present],
            n_neighbours=neighbours_among(int(present.sum()), n_neighbours, n_classes),
        )
        for block, present in zip(target.blocks, target.present.T, strict=True)
    ]


def with_neighbours(views: Views, own: Floats, fitted: list[Neighbourhood]) -> Floats:
    """One more step of the propagation, from any rows to the fitted ones."""
    total, n_views = np.zeros_like(own), np.zeros((len(own), 1))
    for block, present, near in zip(views.blocks, views.present.T, fitted, strict=True):
        if near["n_neighbours"] and present.any():
            # A fitted row finds itself first.
            total[present] += neighbour_average(
                unit_rows(block[present]),
                near["directions"],
                near["probabilities"],
                near["n_neighbours"] + 1,
            )
            n_views[present] += 1
    theirs = np.divide(total, n_views, out=own.copy(), where=n_views > 0)
    return np.asarray((1 - PREDICTION_SMOOTHING) * own + PREDICTION_SMOOTHING * theirs)
