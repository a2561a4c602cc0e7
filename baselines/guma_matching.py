"""GUMA's matching of two sets of rows, so that distances along their graphs agree."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import dijkstra

from viewshift.types import Floats, Integers, Matrix

GAP_TOLERANCE = 1e-3


class Structure:
    """Es(F) / na, with Es = |Ka F - F Kb|^2 + c'Q c - c'Q 1, c = F'1 and Q = Kb .* Kb."""

    def __init__(self, Ka: Floats, Kb: Floats) -> None:
        self.Ka, self.Kb = Ka, Kb
        self.Ka_squared, self.Kb_squared, self.Q = Ka @ Ka, Kb @ Kb.T, Kb * Kb
        self.linear = -self.Q.sum(axis=0) / len(Ka)

    def quadratic_gradient(self, match: Integers) -> Floats:
        """The gradient (na x nb) of the quadratic terms, where F is a matching.

        It is 2 (Ka^2 F - 2 Ka F Kb + F Kb^2 + 1 c'Q) / na, and a product with F only picks rows.
        """
        gradient = (-2 * self.Ka) @ self.Kb[match]
        gradient += self.Kb_squared[match]
        gradient += self.Q[match].sum(axis=0)
        gradient[:, match] += self.Ka_squared
        gradient *= 2 / len(match)
        return gradient


def geodesics(X: Floats, graph: Matrix) -> Floats:
    """Shortest paths over Euclidean edges, as shares of the longest. Unreachable pairs get 1."""
    edges = graph.tocoo(copy=True)
    # Repeated rows must stay joined, and a zero would read as no edge.
    edges.data = np.maximum(np.linalg.norm(X[edges.row] - X[edges.col], axis=1), 1e-12)
    paths = dijkstra(edges.tocsr())
    return np.asarray(np.minimum(paths / (paths[np.isfinite(paths)].max() or 1), 1))


def assign(costs: Floats) -> Integers:
    """The distinct column of each row that makes the total cost least."""
    return np.asarray(linear_sum_assignment(costs)[1])


def improve_matching(
    structure: Structure, distances: Floats, match: Integers, n_steps: int
) -> tuple[Integers, list[float]]:
    """Frank-Wolfe on Es(F) / na + <distances, F>: the rounded F, and the objective at each step.

    The gradient is affine in F, so it is mixed as F is and only ever computed at a vertex.
    """
    rows = np.arange(len(match))
    linear = distances + structure.linear
    F = np.zeros_like(distances)
    F[rows, match] = 1
    gradient = structure.quadratic_gradient(match) + linear
    values = [float(np.vdot(gradient + linear, F) / 2)]
    for _ in range(n_steps):
        vertex = assign(gradient)
        gap = np.vdot(gradient, F) - gradient[rows, vertex].sum()
        if gap <= GAP_TOLERANCE * abs(values[-1]):
            break
        change = structure.quadratic_gradient(vertex)
        change += linear
        change -= gradient
        curvature = change[rows, vertex].sum() - np.vdot(change, F)
        length = gap / curvature if curvature > gap else 1.0
        F *= 1 - length
        F[rows, vertex] += length
        gradient += length * change
        values.append(float(values[-1] - length * gap + length**2 * curvature / 2))
    return assign(-F), values
