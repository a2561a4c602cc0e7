"""For MVT-DAE+: guesses at the target's labels, and batches with views hidden."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from viewshift.numerics.graphs import cosine_graph, degrees
from viewshift.numerics.matrices import one_hot
from viewshift.numerics.networks import to_tensor
from viewshift.types import Floats, Matrix
from viewshift.views import Views

NEIGHBOURS_SHARE = 0.9
N_SMOOTHINGS = 20
CLASS_ROWS_PER_NEIGHBOUR = 4


def neighbour_walk(views: Views, n_neighbours: int, n_classes: int) -> Matrix:
    """n x n: the chances of a step from a row to a neighbour in any view that both have.

    A view with few rows gets fewer neighbours, or the walk would run from each class into the rest.
    """
    graph = sparse.csr_array((len(views), len(views)))
    for block, present in zip(views.blocks, views.present.T, strict=True):
        if present.sum() > 1:
            chosen = sparse.eye_array(len(views), format="csr")[present]
            most = int(present.sum()) // (CLASS_ROWS_PER_NEIGHBOUR * n_classes)
            graph = (
                graph + chosen.T @ cosine_graph(block[present], min(n_neighbours, most)) @ chosen
            )
    graph = graph + sparse.diags_array((degrees(graph) == 0).astype(float))
    return sparse.csr_array(sparse.diags_array(1 / degrees(graph)) @ graph)


def smoothed(probabilities: Floats, walk: Matrix) -> Floats:
    """Label propagation: F = (1 - a) P + a W F, by iteration."""
    spread = probabilities
    for _ in range(N_SMOOTHINGS):
        spread = (1 - NEIGHBOURS_SHARE) * probabilities + NEIGHBOURS_SHARE * (walk @ spread)
    return spread


def guesses_from(probabilities: Floats) -> Floats:
    """n x C: each row's likeliest class, weighted by its probability."""
    return probabilities * one_hot(probabilities.argmax(axis=1), probabilities.shape[1])


def hide_views(present: Tensor, rate: float, rng: np.random.Generator) -> Tensor:
    """n x K x 1: `present` after each view is hidden at this rate. A row keeps one at least."""
    draws = to_tensor(1 - rng.random(present.shape), present.device) * present
    kept = draws >= draws.amax(dim=1, keepdim=True).clamp_(max=rate)
    return torch.mul(present, kept).unsqueeze(2)
