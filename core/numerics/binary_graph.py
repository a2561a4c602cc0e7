"""The unweighted neighbour graph."""

import numpy as np

from viewshift.numerics.graphs import directed_graph
from viewshift.numerics.neighbours import nearest_others
from viewshift.types import Matrix


def binary_graph(X: Matrix, n_neighbours: int) -> Matrix:
    """n x n: 1 where either row is among the other's nearest."""
    neighbours, _ = nearest_others(X, n_neighbours)
    graph = directed_graph(neighbours, np.ones(neighbours.shape))
    return graph.maximum(graph.T)
