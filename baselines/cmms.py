"""Class centroid matching with a self-learned target graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.stats import loguniform

from viewshift.heads import FeatureLearner, ScoringClassifier
from viewshift.numerics.graphs import directed_graph, laplacian
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.matrices import class_means, one_hot, stack_rows, unit_rows
from viewshift.numerics.neighbours import nearest_centres, nearest_others, squared_distances
from viewshift.numerics.proximal import project_on_simplex
from viewshift.numerics.subspaces import RowSpan, top_generalised, unit_columns
from viewshift.parameters import COUNT, NON_NEGATIVE, OPTIONAL_COUNT, POSITIVE, MaxIterMixin
from viewshift.problem import Problem
from viewshift.resources import require_memory
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views

# Keeps the graph's weights defined when all of a row's neighbours are equally far.
LEAST_SOFTNESS = 1e-12


@dataclass(eq=False, repr=False)
class CMMS(MaxIterMixin, FeatureLearner, ScoringClassifier):
    """Class centroid matching: clusters of the target, each tied to one of the source's classes.

    It learns a projection in which each target cluster lies near a source class's mean, the
    source's classes are tight, and neighbouring target rows stay close. The clusters and the graph
    of neighbours are learned again in each pass. A row gets the class of its nearest centre: a
    cluster's for the target, and a class mean for the source.

    Time grows with the square of the number of target rows.

    Parameters
    ----------
    n_components : int, default=100
        The number of directions to keep. Fewer are kept if the data's rank is lower.
    cluster_weight : float, default=0.1
        The pull of each target row on its cluster's centre, where the source's class mean pulls
        with 1 (the paper's alpha).
    regularisation : float, default=0.2
        The penalty on the size of the projection (the paper's beta).
    structure_weight : float, default=5.0
        The penalty on spread within the source's classes, and on distance between neighbouring
        target rows (the paper's gamma).
    n_neighbours : int, default=10
        The number of neighbours of each target row.
    n_iterations : int, default=10
        The number of passes.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The number of directions that were kept.
    projection_ : ndarray of shape (n_features, n_components_)
        The matrix that projects a row of length 1.
    mean_ : ndarray of shape (n_components_,)
        The mean of the projected rows, which is taken off before they are scaled to length 1.
    centres_ : dict
        For "source" and for "target", each class's centre in the learned features.
    history_ : list of dict
        For each pass, its "step" and the share of target rows that it "relabelled".

    References
    ----------
    Tian, Tang, Hu, Ren and Zhang, "Domain adaptation by class centroid matching and local manifold
    self-learning", IEEE TIP 2020.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import CMMS
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = CMMS(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.98
    """

    search_space = {
        "regularisation": loguniform(0.01, 1),
        "cluster_weight": loguniform(0.01, 1),
        "structure_weight": loguniform(0.5, 50),
    }
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "n_components": COUNT,
        "cluster_weight": POSITIVE,
        "regularisation": POSITIVE,
        "structure_weight": NON_NEGATIVE,
        "n_neighbours": COUNT,
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
    }

    n_components: int = 100
    cluster_weight: float = 0.1
    regularisation: float = 0.2
    structure_weight: float = 5.0
    n_neighbours: int = 10
    n_iterations: int = 10
    max_iter: int | None = None

    def _fit(self, problem: Problem) -> None:
        labels, n_classes, n_source = problem.labels, problem.n_classes, len(problem.source)
        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        require_memory("CMMS", (3 * X.shape[0] + 10 * min(X.shape)) * min(X.shape))
        svm = fit_linear(X[:n_source], labels, n_classes, "squared hinge")
        pseudo_labels = linear_scores(svm, X[n_source:]).argmax(axis=1)

        span = RowSpan(X)
        source, target = np.split(span.coordinates, [n_source])
        centred = span.coordinates - span.coordinates.mean(axis=0)
        scatter = centred.T @ centred
        matching = CentroidMatching(source, labels, n_classes, target, self.cluster_weight)
        within = source - matching.means[labels]
        structure = self.structure_weight / np.sqrt(2)
        fixed_cost = structure * within.T @ within / np.sqrt(max(n_source - n_classes, 1))
        fixed_cost += self.regularisation * np.eye(len(scatter))
        graph, softness = first_graph(target, self.n_neighbours)

        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            cost = fixed_cost + matching.cost(pseudo_labels) + structure * roughness(target, graph)
            directions = unit_columns(top_generalised(scatter, cost, self.n_components))
            source_features, target_features = np.split(unit_rows(centred @ directions), [n_source])
            means = class_means(source_features, labels, n_classes)
            sums, shares = pull_centres(means, target_features, pseudo_labels, self.cluster_weight)
            self.centres_ = {"source": means, "target": shares[:, None] * sums}
            previous = pseudo_labels
            pseudo_labels = nearest_centres(target_features, self.centres_["target"])
            self.history_.append(
                {"step": step, "relabelled": float((pseudo_labels != previous).mean())}
            )
            problem.report(step, pseudo_labels.copy)
            if step < self.iteration_limit:
                graph = learned_graph(target_features, self.n_neighbours, softness)
        self.projection_, self.n_components_ = span.lift(directions), directions.shape[1]
        self.mean_ = span.coordinates.mean(axis=0) @ directions

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(unit_rows(unit_rows(views.matrix) @ self.projection_ - self.mean_))

    def _predict(self, views: Views, domain: Side) -> Integers:
        return nearest_centres(self._embed(views, domain), self.centres_[domain])

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        return -np.sqrt(squared_distances(self._embed(views, domain), self.centres_[domain]))


class CentroidMatching:
    """min over F of |Ms P - F|^2 + alpha |Xt P - G F|^2, as a quadratic form in P."""

    def __init__(
        self, source: Floats, labels: Integers, n_classes: int, target: Floats, alpha: float
    ) -> None:
        self.means = class_means(source, labels, n_classes)
        self._source_counts = np.bincount(labels, minlength=n_classes)
        self._target, self._alpha = target, alpha
        self._squares = self.means.T @ self.means + alpha * target.T @ target

    def cost(self, pseudo_labels: Integers) -> Floats:
        """X'R X / |R|, with |R| in closed form, so that the n x n matrix R is never made."""
        sums, u = pull_centres(self.means, self._target, pseudo_labels, self._alpha)
        a, n, t = self._alpha, self._source_counts, np.bincount(pseudo_labels, minlength=len(u))
        source_block, cross_block = ((1 - u) / n) ** 2, (a * u) ** 2 * t / n
        target_block = a**2 * t - 2 * a**3 * u * t + (a**2 * u * t) ** 2
        norm = np.sqrt((source_block + 2 * cross_block + target_block).sum())
        return np.asarray((self._squares - (sums.T * u) @ sums) / norm)


def pull_centres(
    means: Floats, target: Floats, pseudo_labels: Integers, alpha: float
) -> tuple[Floats, Floats]:
    """N = Ms + alpha G'Xt and u = 1 / (1 + alpha t). The best centres are diag(u) N."""
    members = one_hot(pseudo_labels, len(means))
    return means + alpha * members.T @ target, 1 / (1 + alpha * members.sum(axis=0))


def first_graph(X: Floats, n_neighbours: int) -> tuple[Matrix, float]:
    """Weights that fall with squared distance, to 0 at neighbour k + 1; and their mean softness."""
    neighbours, squared = nearest_others(X, n_neighbours + 1)
    if squared.shape[1] < 2:
        return directed_graph(neighbours, np.ones_like(squared)), LEAST_SOFTNESS
    margins = squared[:, -1:] - squared[:, :-1] + LEAST_SOFTNESS
    totals = margins.sum(axis=1, keepdims=True)
    return directed_graph(neighbours[:, :-1], margins / totals), float(totals.mean()) / 2


def learned_graph(X: Floats, n_neighbours: int, softness: float) -> Matrix:
    """Each row's weights minimise sum(w e) + softness |w|^2 on the simplex (e: distance^2)."""
    neighbours, squared = nearest_others(X, n_neighbours)
    if squared.size == 0:
        return directed_graph(neighbours, squared)
    return directed_graph(
        neighbours, project_on_simplex((squared[:, :1] - squared) / (2 * softness))
    )


def roughness(X: Floats, graph: Matrix) -> Floats:
    """X'L X / |L|, for the Laplacian of the graph made symmetric."""
    penalty = laplacian((graph + graph.T) / 2)
    return np.asarray(X.T @ (penalty @ X) / (sparse.linalg.norm(penalty) or 1.0))
