"""The structure matrix H, and the pseudo-labels that extend it to the target."""

import math
from typing import NamedTuple

import numpy as np

from viewshift.numerics.neighbours import squared_distances, vote_among_nearest
from viewshift.types import Floats, Integers, Matrix


class PseudoLabels(NamedTuple):
    rows: Integers
    """The target rows that count as labelled."""
    labels: Integers


NO_PSEUDO_LABELS = PseudoLabels(np.empty(0, dtype=np.intp), np.empty(0, dtype=np.intp))


def structure_matrix(points: Matrix, labels: Integers, n_source: int, bandwidth: float) -> Floats:
    """H_ij = exp(-|x_i - x_j|^2 / (2 sigma^2)) within a class and 0 across; columns sum to 1.

    `points` has one row per labelled sample, the source's first. H is ns x nl.
    """
    H = np.zeros((n_source, len(labels)), dtype=np.float32)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        atoms = members[members < n_source]
        distances = squared_distances(points[atoms], points[members])
        # The shift cancels in the scaling, and keeps a narrow kernel from rounding to all zeros.
        kernel = np.exp((distances.min(axis=0) - distances) / (2 * bandwidth**2))
        H[np.ix_(atoms, members)] = kernel / kernel.sum(axis=0)
    return H


def closest_rows(distances: Floats, source_labels: Integers, share: float) -> PseudoLabels:
    """1-NN labels for the share of the target that is closest to the source. Input: nt x ns."""
    rows = np.argsort(distances.min(axis=1), kind="stable")[: int(share * len(distances))]
    return PseudoLabels(rows, vote_among_nearest(distances[rows], source_labels))


def surest_rows(scores: Floats, share: float) -> PseudoLabels:
    """Of the rows given each class, the share with the widest margins. Input: nt x C."""
    labels = scores.argmax(axis=1)
    runner_up, best = np.sort(scores, axis=1)[:, -2:].T
    ranked = np.argsort(runner_up - best, kind="stable")
    classes = (ranked[labels[ranked] == label] for label in np.unique(labels))
    rows = np.concatenate([members[: math.ceil(share * len(members))] for members in classes])
    return PseudoLabels(rows, labels[rows])
