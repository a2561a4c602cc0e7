"""Weighing several labellings of the target against each other, without its labels."""

import numpy as np
from scipy.special import softmax

from viewshift.algorithms.auto.evidence import kappa
from viewshift.numerics.graphs import directed_graph, propagate, random_walk
from viewshift.numerics.neighbours import nearest_others
from viewshift.types import Floats, Integers, Matrix

N_NEIGHBOURS = 10
NEIGHBOUR_SHARE = 0.5
N_SMOOTHING_PASSES = 20
REVERSE_SHARE = 0.25
# A member whose merit is lower by this much gets 1/e of the weight.
MERIT_SCALE = 0.05


def neighbour_walk(rows: Floats) -> Matrix:
    """n x n, with rows that sum to 1: one random step on the symmetric neighbour graph."""
    neighbours, _ = nearest_others(rows, N_NEIGHBOURS)
    graph = directed_graph(neighbours, np.ones(neighbours.shape))
    return random_walk(graph + graph.T)


def merit(votes: Floats, walk: Matrix, target: Floats, source: Floats, labels: Integers) -> float:
    """A weighted mean of two checks on a labelling of the target (n x C, one-hot).

    Neighbours should agree, which any clustering achieves. Ridge regression fitted to the labelling
    should also label the source correctly, which needs the clusters to carry the right names.
    """
    weights = np.linalg.solve(target.T @ target + np.eye(target.shape[1]), target.T @ votes)
    reverse_accuracy = float(((source @ weights).argmax(axis=1) == labels).mean())
    return (1 - REVERSE_SHARE) * kappa(votes, walk @ votes) + REVERSE_SHARE * reverse_accuracy


def weights_by_merit(merits: Floats) -> Floats:
    return np.asarray(softmax(merits / MERIT_SCALE))


def blend(own: Floats, neighbours: Floats) -> Floats:
    return (1 - NEIGHBOUR_SHARE) * own + NEIGHBOUR_SHARE * neighbours


def smooth(votes: Floats, walk: Matrix) -> Floats:
    """The fixed point of F = (1 - a) votes + a walk F. Rows still sum to 1."""
    return propagate(votes, walk, NEIGHBOUR_SHARE, N_SMOOTHING_PASSES)
