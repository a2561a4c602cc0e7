"""Generalised unsupervised manifold alignment."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import dijkstra

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.graphs import binary_graph, laplacian
from viewshift.numerics.neighbours import nearest_labels, squared_distances
from viewshift.numerics.subspaces import pooled_axes, project_unit_rows
from viewshift.parameters import COUNT, NON_NEGATIVE, OPTIONAL_COUNT, MaxIterMixin
from viewshift.problem import Problem
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

GAP_TOLERANCE = 1e-3
RIDGE = 1e-6
# A much larger B must not shrink A below what the projections need.
MIN_MATCHES = 200


@dataclass(eq=False, repr=False)
class GUMA(MaxIterMixin, EmbeddingClassifier):
    """Generalised unsupervised manifold alignment: two projections, fitted to matched rows.

    It pairs each row of the smaller domain with a row of the larger, so that distances along each
    domain's graph of neighbours agree, and so do the pairs' features. It then fits one projection
    for each domain that brings the pairs together, and repeats. No label is used until a row gets
    that of its nearest source row. This is a reconstruction from the method's outline, with
    constants of our own.

    Parameters
    ----------
    n_components : int, default=20
        The number of directions in each projection. It is lowered to `n_principal_`.
    n_principal : int, default=30
        The number of principal directions, of both domains together, to which the rows are first
        reduced.
    n_neighbours : int, default=10
        The number of neighbours of each row in its domain's graph.
    feature_weight : float, default=0.1
        How much the distance between a pair's features counts in the matching, beside the graphs.
    locality_weight : float, default=0.1
        The penalty on a projection that parts neighbouring rows.
    n_rounds : int, default=5
        The largest number of rounds of matching and projecting. It stops sooner if the pairs
        repeat.
    n_matching_steps : int, default=20
        The largest number of Frank-Wolfe steps with which a round improves the pairs.
    max_matches : int or None, default=300
        The most rows of the smaller domain that are paired. None means all.
    max_candidates : int or None, default=1200
        The most rows of the larger domain that they may be paired with. None means all. Both
        domains are sampled at the same rate, down to 200 pairs.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_rounds`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_principal_ : int
        The number of principal directions that were kept.
    n_components_ : int
        The number of directions in each projection.
    means_ : dict
        For "source" and for "target", what is taken off a row of length 1 before it is projected.
    components_ : dict
        For "source" and for "target", the projection, of shape (n_features, n_components_).
    history_ : list of dict
        For each round, its "step", the matching's "objective" and the share of pairs that
        "changed".

    References
    ----------
    Cui, Chang, Shan and Chen, "Generalized unsupervised manifold alignment", NIPS 2014.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import GUMA
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = GUMA(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.98
    """

    search_space = {"n_components": (10, 20), "feature_weight": (0.1, 1.0)}
    iterations_parameter = "n_rounds"
    _parameter_constraints = {
        "n_components": COUNT,
        "n_principal": COUNT,
        "n_neighbours": COUNT,
        "feature_weight": NON_NEGATIVE,
        "locality_weight": NON_NEGATIVE,
        "n_rounds": COUNT,
        "max_iter": OPTIONAL_COUNT,
        "n_matching_steps": COUNT,
        "max_matches": OPTIONAL_COUNT,
        "max_candidates": OPTIONAL_COUNT,
    }

    n_components: int = 20
    n_principal: int = 30
    n_neighbours: int = 10
    feature_weight: float = 0.1
    locality_weight: float = 0.1
    n_rounds: int = 5
    n_matching_steps: int = 20
    max_matches: int | None = 300
    max_candidates: int | None = 1200
    max_iter: int | None = None

    def _fit_embedding(self, problem: Problem) -> None:
        domains = {"source": problem.source.matrix, "target": problem.target.matrix}
        mean, axes = pooled_axes(domains["source"], domains["target"], self.n_principal)
        rows = {side: project_unit_rows(X, mean, axes) for side, X in domains.items()}
        centres = {side: X.mean(axis=0) for side, X in rows.items()}
        rows = {side: X - centres[side] for side, X in rows.items()}
        small, large = sorted(rows, key=lambda side: len(rows[side]))
        A, B = sample_alike(rows[small], rows[large], self.max_matches, self.max_candidates)
        require_memory("GUMA", 4 * len(B) ** 2 + 8 * len(A) * len(B), "Lower max_candidates")
        self.n_principal_ = axes.shape[1]
        self.n_components_ = k = min(self.n_components, self.n_principal_)

        graphs = [binary_graph(X, self.n_neighbours) for X in (A, B)]
        structure = Structure(*(K.astype(np.float32) for K in map(geodesics, (A, B), graphs)))
        Sa, Sb = (
            self.locality_weight * X.T @ (laplacian(graph) @ X)
            for X, graph in zip((A, B), graphs, strict=True)
        )
        P: dict[str, Floats] = dict.fromkeys(rows, np.eye(self.n_principal_, k))
        match = assign(squared_distances(A[:, :k], B[:, :k]))
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            distances = squared_distances(A @ P[small], B @ P[large])
            distances *= self.feature_weight / (distances.mean() or 1)
            previous = match
            match, values = improve_matching(
                structure, distances.astype(np.float32), match, self.n_matching_steps
            )
            P[small], P[large] = fit_projections(A, B[match], Sa, Sb, k)
            changed = float(np.mean(match != previous))
            self.history_.append({"step": step, "objective": values[-1], "changed": changed})
            Zt, Zs = (rows[side] @ P[side] for side in ("target", "source"))
            problem.report(step, partial(nearest_labels, Zt, Zs, problem.labels))
            if step > 1 and not changed:
                break
        self.means_ = {side: mean + axes @ centres[side] for side in rows}
        self.components_ = {side: axes @ P[side] for side in rows}

    def _embed(self, views: Views, domain: Side) -> Floats:
        return project_unit_rows(views.matrix, self.means_[domain], self.components_[domain])


class Structure:
    """How far a matching F of two sets of rows distorts the distances Ka and Kb within them.

    It is Es(F) / na, with Es = |Ka F - F Kb|^2 + c'Q c - c'Q 1, c = F'1 and Q = Kb .* Kb.
    """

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


def sample_alike(
    A: Floats, B: Floats, max_a: int | None, max_b: int | None
) -> tuple[Floats, Floats]:
    """The same share of both sets, since their ratio sets how much of B a matching must cover."""
    share = min(1, (max_a or len(A)) / len(A), (max_b or len(B)) / len(B))
    B = B[: round(share * len(B))]
    return A[: max(round(share * len(A)), MIN_MATCHES)][:max_a][: len(B)], B


def fit_projections(
    A: Floats, matched: Floats, Sa: Floats, Sb: Floats, k: int
) -> tuple[Floats, Floats]:
    """Pa and Pb (r x k) that minimise |A Pa - matched Pb|^2 + tr(Pa'Sa Pa) + tr(Pb'Sb Pb)."""
    AA, AB, BB = A.T @ A, A.T @ matched, matched.T @ matched
    cost = np.block([[AA + Sa, -AB], [-AB.T, BB + Sb]])
    scale = linalg.block_diag(AA, BB) + RIDGE * np.eye(len(cost))
    vectors = linalg.eigh(cost, scale)[1][:, :k]
    return vectors[: len(AA)], vectors[len(AA) :]
