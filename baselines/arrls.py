"""Adaptation-regularised least squares."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import loguniform

from viewshift.heads import ScoringClassifier
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.matrices import one_hot, stack_rows, unit_rows
from viewshift.numerics.mmd import RegularisedSystem, gaussian_scores, joint_mmd_factor
from viewshift.numerics.neighbours import nearest_labels
from viewshift.parameters import COUNT, NON_NEGATIVE, OPTIONAL_COUNT, POSITIVE, MaxIterMixin, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class ARRLS(MaxIterMixin, ScoringClassifier):
    """Adaptation-regularised least squares: a kernel classifier that scores both domains alike.

    It fits kernel ridge regression to the source's labels, with two more penalties. The domains
    should have the same mean scores, overall and in each class; and neighbouring rows should have
    similar scores. The target's classes are guessed first by a classifier of the source. Rows are
    scaled to length 1, and a row gets the class with its largest score.

    With the Gaussian kernel, memory grows with the square of the number of rows.

    Parameters
    ----------
    kernel : {"rbf", "linear"}, default="rbf"
        Whether rows are compared by a Gaussian kernel of width 1, or by their inner product.
    ridge : float, default=0.1
        The penalty on the size of the classifier (the paper's sigma).
    mmd_weight : float, default=10.0
        The penalty on the gaps between the domains' mean scores, overall and in each class (the
        paper's lambda).
    graph_weight : float, default=1.0
        The penalty on giving different scores to neighbouring rows (the paper's gamma).
    n_neighbours : int, default=10
        The number of neighbours of each row, by angle, in the graph of both domains.
    first_labels : {"logistic", "nearest"}, default="logistic"
        Whether the first guesses come from one-against-the-rest logistic regression, or from the
        nearest source row.
    n_iterations : int, default=1
        The number of passes. The authors make one; each further pass starts from the labels of the
        last.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    centres_ : matrix of shape (n_source + n_target, n_features), or None
        The fitted rows at length 1, with which the kernel compares a row. None for the linear
        kernel.
    coefficients_ : ndarray of shape (n_source + n_target, n_classes)
        The weight of each centre in each class's score. With the linear kernel it has a row for
        each column instead.
    history_ : list of dict
        For each pass, its "step" and the share of target rows that it "relabelled".

    References
    ----------
    Long, Wang, Ding, Pan and Yu, "Adaptation regularization: a general framework for transfer
    learning", IEEE TKDE 2014.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import ARRLS
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = ARRLS().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.98
    """

    search_space = {
        "mmd_weight": loguniform(0.1, 100),
        "graph_weight": loguniform(0.01, 10),
        "ridge": loguniform(0.01, 1),
        "n_iterations": (1, 10),
    }
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "kernel": one_of("rbf", "linear"),
        "ridge": POSITIVE,
        "mmd_weight": NON_NEGATIVE,
        "graph_weight": NON_NEGATIVE,
        "n_neighbours": COUNT,
        "first_labels": one_of("logistic", "nearest"),
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
    }

    kernel: str = "rbf"
    ridge: float = 0.1
    mmd_weight: float = 10.0
    graph_weight: float = 1.0
    n_neighbours: int = 10
    first_labels: str = "logistic"
    n_iterations: int = 1
    max_iter: int | None = None

    def _fit(self, problem: Problem) -> None:
        labels, n_classes = problem.labels, problem.n_classes
        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        members = one_hot(labels, n_classes)
        system = RegularisedSystem(
            X, members, self.kernel, self.n_neighbours, self.graph_weight, self.ridge
        )
        pseudo_labels = self._first_pseudo_labels(X[: len(labels)], X[len(labels) :], problem)
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            gaps = joint_mmd_factor(labels, pseudo_labels, n_classes, n_classes, 1)
            self.coefficients_, scores = system.solve(gaps, self.mmd_weight)
            previous, pseudo_labels = pseudo_labels, scores[len(labels) :].argmax(axis=1)
            self.history_.append(
                {"step": step, "relabelled": float((pseudo_labels != previous).mean())}
            )
            problem.report(step, pseudo_labels.copy)
        self.centres_ = X if self.kernel == "rbf" else None

    def _first_pseudo_labels(self, source: Matrix, target: Matrix, problem: Problem) -> Integers:
        if self.first_labels == "nearest":
            return nearest_labels(target, source, problem.labels)
        model = fit_linear(
            source, problem.labels, problem.n_classes, "one-vs-rest logistic", intercept=False
        )
        return np.asarray(linear_scores(model, target).argmax(axis=1))

    def _class_scores(self, views: Views, domain: Side) -> Floats:
        rows = unit_rows(views.matrix)
        if self.centres_ is None:
            return np.asarray(rows @ self.coefficients_)
        return np.asarray(gaussian_scores(rows, self.centres_, self.coefficients_))
