"""Joint distribution adaptation."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import loguniform, randint

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.matrices import stack_rows, unit_rows
from viewshift.numerics.mmd import MeanMatching, joint_mmd_factor, marginal_mmd_factor
from viewshift.numerics.neighbours import nearest_labels
from viewshift.parameters import COUNT, OPTIONAL_COUNT, POSITIVE, MaxIterMixin, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class JDA(MaxIterMixin, EmbeddingClassifier):
    """Joint distribution adaptation: a projection in which each class's two means agree.

    It starts as `TCA` does, by matching the domains' overall means. Each further pass labels the
    target with the last projection, and matches the means class by class too. Rows are scaled to
    length 1 before and after the projection. A row gets the label of its nearest source row there.

    Parameters
    ----------
    n_components : int, default=100
        The number of directions to keep. Fewer are kept if the data's rank is lower.
    regularisation : float, default=1.0
        The penalty on the size of the projection (the paper's lambda). Larger values care less
        about the gaps between the means.
    kernel : {"linear", "primal"}, default="linear"
        Whether to project the rows' inner products with the fitted rows, or the columns themselves.
        The two give different features.
    n_iterations : int, default=10
        The largest number of passes. It stops sooner if the target's labels repeat.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The number of directions that were kept.
    projection_ : ndarray of shape (n_features, n_components_)
        The matrix that takes a row to its features, before they are scaled to length 1.
    history_ : list of dict
        For each pass, its "step" and the share of target rows that it "relabelled". The first pass
        counts every row.

    References
    ----------
    Long, Wang, Ding, Sun and Yu, "Transfer feature learning with joint distribution adaptation",
    ICCV 2013.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import JDA
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = JDA().fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.98
    """

    search_space = {
        "n_components": randint(2, 101),
        "kernel": ("linear", "primal"),
        "regularisation": loguniform(0.01, 100),
    }
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "n_components": COUNT,
        "regularisation": POSITIVE,
        "kernel": one_of("linear", "primal"),
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
    }

    n_components: int = 100
    regularisation: float = 1.0
    kernel: str = "linear"
    n_iterations: int = 10
    max_iter: int | None = None

    def _fit_embedding(self, problem: Problem) -> None:
        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        matching = MeanMatching(X, self.kernel)
        gaps = marginal_mmd_factor(len(problem.source), len(problem.target))
        pseudo_labels = np.full(len(problem.target), -1)
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            vectors = matching.solve(gaps, self.regularisation, self.n_components)
            source, target = np.split(unit_rows(matching.features @ vectors), [len(problem.source)])
            previous, pseudo_labels = pseudo_labels, nearest_labels(target, source, problem.labels)
            self.history_.append(
                {"step": step, "relabelled": float((pseudo_labels != previous).mean())}
            )
            problem.report(step, pseudo_labels.copy)
            if np.array_equal(pseudo_labels, previous):
                break
            gaps = joint_mmd_factor(
                problem.labels, pseudo_labels, problem.n_classes, problem.n_classes, 1
            )
        self.projection_ = matching.projection(vectors)
        self.n_components_ = self.projection_.shape[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(unit_rows(views.matrix @ self.projection_))
