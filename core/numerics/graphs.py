"""Sparse neighbour graphs and their Laplacians."""

import numpy as np
from scipy import sparse

from viewshift.numerics.matrices import squared_row_norms, unit_rows
from viewshift.numerics.neighbours import nearest_others
from viewshift.types import Floats, Integers, Matrix


def directed_graph(neighbours: Integers, weights: Floats) -> Matrix:
    """The n x n matrix with weights[i, j] on the edge from i to neighbours[i, j]."""
    n_rows, k = neighbours.shape
    edges = (np.repeat(np.arange(n_rows), k), neighbours.ravel())
    return sparse.csr_array((weights.ravel(), edges), shape=(n_rows, n_rows))


def cosine_graph(X: Matrix, n_neighbours: int) -> Matrix:
    """Link each row to itself and to its most similar rows, weighted by the cosine.

    Symmetrised by the maximum, which also drops negative cosines. A row of zeros has no edges.
    """
    n_rows = X.shape[0]
    live = np.flatnonzero(squared_row_norms(X) > 0)
    if len(live) == 0:
        return sparse.csr_array((n_rows, n_rows))
    neighbours, squared = nearest_others(unit_rows(X[live]), n_neighbours)
    graph = directed_graph(neighbours, np.maximum(1 - squared / 2, 0))
    graph = (graph.maximum(graph.T) + sparse.eye_array(len(live))).tocoo()
    return sparse.csr_array((graph.data, (live[graph.row], live[graph.col])), (n_rows, n_rows))


def degrees(graph: Matrix) -> Floats:
    return np.asarray(graph.sum(axis=1)).ravel()


def laplacian(graph: Matrix) -> Matrix:
    """D - W."""
    return sparse.csr_array(sparse.diags_array(degrees(graph)) - graph)


def normalised_laplacian(graph: Matrix) -> Matrix:
    """I - D^(-1/2) W D^(-1/2), with a zero row for a vertex that has no edges."""
    degree = degrees(graph)
    scale = sparse.diags_array(np.where(degree > 0, degree, np.inf) ** -0.5)
    return sparse.csr_array(scale @ laplacian(graph) @ scale)
