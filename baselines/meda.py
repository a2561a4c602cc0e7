"""Manifold embedded distribution alignment."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import loguniform, randint

from viewshift.heads import FeatureLearner, ScoringClassifier
from viewshift.numerics.geodesic import principal_geodesic
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.matrices import one_hot, unit_rows
from viewshift.numerics.mmd import RegularisedSystem, gaussian_scores, joint_mmd_factor
from viewshift.numerics.neighbours import nearest_labels
from viewshift.parameters import COUNT, NON_NEGATIVE, OPTIONAL_COUNT, POSITIVE, SHARE, MaxIterMixin
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Side
from viewshift.views import Views

LEAST_BALANCE = 1e-3


@dataclass(eq=False, repr=False)
class MEDA(MaxIterMixin, FeatureLearner, ScoringClassifier):
    """Manifold embedded distribution alignment: `ARRLS`, repeated, on the features of `GFK`.

    Each pass fits a kernel classifier whose mean scores agree between the domains, and relabels the
    target with it. `balance` divides the effort between matching the domains as wholes and matching
    them class by class. A row gets the class with its largest score, and `transform` gives the
    geodesic flow features at length 1.

    Memory grows with the square of the number of rows.

    Parameters
    ----------
    n_components : int, default=20
        The dimension of the geodesic flow's subspaces. It is lowered to half the number of columns,
        and to either domain's rank.
    balance : float or None, default=0.5
        The share of the matching that goes to the class means, from 0 to 1 (the paper's mu). None
        estimates it in each pass, as the paper does.
    n_iterations : int, default=10
        The largest number of passes. It stops sooner if the target's labels repeat.
    n_neighbours : int, default=10
        The number of neighbours of each row, by angle, in the graph of both domains.
    graph_weight : float, default=1.0
        The penalty on giving different scores to neighbouring rows (the paper's rho).
    mmd_weight : float, default=10.0
        The penalty on the gaps between the domains' mean scores, overall and in each class (the
        paper's lambda).
    ridge : float, default=0.1
        The penalty on the size of the classifier (the paper's eta).
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The dimension that was used.
    projection_ : ndarray of shape (n_features, 2 * n_components_)
        The matrix that takes a row to its geodesic flow features.
    centres_ : ndarray of shape (n_source + n_target, 2 * n_components_)
        The fitted rows' features, with which the kernel compares a row.
    coefficients_ : ndarray of shape (n_source + n_target, n_classes)
        The weight of each centre in each class's score.
    balance_ : float
        The balance of the last pass.
    history_ : list of dict
        For each pass, its "step", its "balance" and the share of target rows that it "relabelled".

    References
    ----------
    Wang, Feng, Chen, Yu, Huang and Yu, "Visual domain adaptation with manifold embedded
    distribution alignment", ACM Multimedia 2018.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import MEDA
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = MEDA().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    1.0
    """

    search_space = {
        "n_components": randint(5, 61),
        "mmd_weight": loguniform(0.1, 100),
        "graph_weight": loguniform(0.01, 10),
        "ridge": loguniform(0.01, 1),
    }
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "n_components": COUNT,
        "balance": [*SHARE, None],
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
        "n_neighbours": COUNT,
        "graph_weight": NON_NEGATIVE,
        "mmd_weight": NON_NEGATIVE,
        "ridge": POSITIVE,
    }

    n_components: int = 20
    balance: float | None = 0.5
    n_iterations: int = 10
    n_neighbours: int = 10
    graph_weight: float = 1.0
    mmd_weight: float = 10.0
    ridge: float = 0.1
    max_iter: int | None = None

    def _fit(self, problem: Problem) -> None:
        labels, n_classes = problem.labels, problem.n_classes
        path = principal_geodesic(problem.source.matrix, problem.target.matrix, self.n_components)
        self.projection_, self.n_components_ = path.flow_map(), len(path.angles)
        source = problem.source.matrix @ self.projection_
        target = problem.target.matrix @ self.projection_
        self.centres_ = rows = unit_rows(np.vstack([source, target]))
        system = RegularisedSystem(
            rows,
            one_hot(labels, n_classes),
            "rbf",
            self.n_neighbours,
            self.graph_weight,
            self.ridge,
        )
        pseudo_labels = nearest_labels(rows[len(labels) :], rows[: len(labels)], labels)
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            mu = self.balance
            if mu is None:
                mu = estimate_balance(source, labels, target, pseudo_labels)
            gaps = joint_mmd_factor(labels, pseudo_labels, n_classes, n_classes * (1 - mu), mu)
            self.coefficients_, scores = system.solve(gaps, self.mmd_weight)
            previous, pseudo_labels = pseudo_labels, scores[len(labels) :].argmax(axis=1)
            relabelled = float((pseudo_labels != previous).mean())
            self.history_.append({"step": step, "relabelled": relabelled, "balance": float(mu)})
            problem.report(step, pseudo_labels.copy)
            if relabelled == 0:
                break
        self.balance_ = mu

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(unit_rows(views.matrix @ self.projection_))

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        scores = gaussian_scores(self._embed(views, domain), self.centres_, self.coefficients_)
        return np.asarray(scores)


def estimate_balance(
    source: Floats, labels: Integers, target: Floats, pseudo_labels: Integers
) -> float:
    """mu = dc / (dc + d0): the mean distance within classes, against that between the domains."""
    within = np.mean(
        [
            proxy_distance(source[labels == c], target[pseudo_labels == c])
            for c in np.unique(pseudo_labels)
        ]
    )
    total = within + proxy_distance(source, target)
    balance = float(within / total) if total > 0 else 0.0
    return balance if balance >= LEAST_BALANCE else 0.0


def proxy_distance(first: Floats, second: Floats) -> float:
    """2 (1 - 2 e), where e is the training error of a linear SVM that tells the two sets apart."""
    rows, sides = np.vstack([first, second]), np.repeat([0, 1], [len(first), len(second)])
    scores = linear_scores(fit_linear(rows, sides, 2, "squared hinge"), rows)
    return max(0.0, 2 * (1 - 2 * float((scores.argmax(axis=1) != sides).mean())))
