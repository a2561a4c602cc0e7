"""For MVT-DAE+: letting a row's nearest target rows, in each view, share in its label."""

from typing import TypedDict

import numpy as np

from viewshift.algorithms.mvt_dae.self_training import (
    N_SMOOTHINGS,
    neighbours_among,
    walk_across_views,
)
from viewshift.numerics.graphs import neighbour_average, propagate
from viewshift.numerics.matrices import unit_rows
from viewshift.types import Floats, Matrix
from viewshift.views import Views

NEIGHBOURS_SHARE = 0.5


class Neighbourhood(TypedDict):
    """The fitted target rows that have one view."""

    directions: Matrix
    probabilities: Floats
    n_neighbours: int


def neighbourhoods(target: Views, probabilities: Floats, n_neighbours: int) -> list[Neighbourhood]:
    """One for each view, holding the probabilities after label propagation over all views."""
    n_classes = probabilities.shape[1]
    walk = walk_across_views(target, n_neighbours, n_classes)
    settled = propagate(probabilities, walk, NEIGHBOURS_SHARE, N_SMOOTHINGS)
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
    return np.asarray((1 - NEIGHBOURS_SHARE) * own + NEIGHBOURS_SHARE * theirs)
