"""Sparse neighbour graphs, their Laplacians, and label propagation."""

import numpy as np
from scipy import sparse

from viewshift.numerics.matrices import squared_row_norms, unit_rows
from viewshift.numerics.neighbours import nearest_others, row_blocks, squared_distances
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


def binary_graph(X: Matrix, n_neighbours: int) -> Matrix:
    """n x n: 1 where either row is among the other's nearest."""
    neighbours, _ = nearest_others(X, n_neighbours)
    graph = directed_graph(neighbours, np.ones(neighbours.shape))
    return graph.maximum(graph.T)


def random_walk(graph: Matrix) -> Matrix:
    """D^-1 W, n x n: the chances of one step along an edge. A row with no edges stays put."""
    graph = graph + sparse.diags_array((degrees(graph) == 0).astype(np.float64))
    return sparse.csr_array(sparse.diags_array(1 / degrees(graph)) @ graph)


def propagate(scores: Floats, walk: Matrix, share: float, n_steps: int) -> Floats:
    """Steps of F <- (1 - share) scores + share walk F, from F = scores (n x C).

    Rows that sum to 1 still do. The distance to the fixed point shrinks by `share` at each step.
    """
    spread = scores
    for _ in range(n_steps):
        spread = (1 - share) * scores + share * (walk @ spread)
    return spread


def neighbour_average(
    queries: Matrix, references: Matrix, values: Floats, n_neighbours: int = 10
) -> Floats:
    """The mean of the nearest references' values, weighted down to 0 at the first one left out.

    The weights vary smoothly with distance, so neither ties nor rounding decide anything.
    """
    k = min(n_neighbours, references.shape[0] - 1)
    slack = 1e-6 * float(squared_row_norms(references).mean()) or 1.0
    averages = []
    for rows in row_blocks(queries.shape[0], references.shape[0]):
        distances = squared_distances(queries[rows], references)
        edge = np.partition(distances, k, axis=1)[:, [k]]
        weights = np.maximum(edge * (1 + 1e-9) + slack - distances, 0)
        averages.append(weights @ values / weights.sum(axis=1, keepdims=True))
    return np.vstack(averages)
