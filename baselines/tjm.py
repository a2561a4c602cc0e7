"""Transfer joint matching."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import loguniform, randint

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.matrices import squared_row_norms, stack_rows, unit_rows
from viewshift.numerics.mmd import WeightedKernelMatching
from viewshift.numerics.neighbours import nearest_labels
from viewshift.parameters import COUNT, OPTIONAL_COUNT, POSITIVE, MaxIterMixin
from viewshift.problem import Problem
from viewshift.types import Floats, Integers, Matrix, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class TJM(MaxIterMixin, EmbeddingClassifier):
    """Transfer joint matching: `TCA` that also turns down the source rows least like the target.

    The projection is a weighted sum of the fitted rows. A penalty drives some source rows' weights
    to zero, and each pass sharpens that choice. It is learned without labels, from rows scaled to
    length 1. A row gets the label of its nearest source row in the projection.

    Parameters
    ----------
    n_components : int, default=20
        The number of directions to keep. Fewer are kept if the data's rank is lower.
    regularisation : float, default=1.0
        The penalty on the rows' weights (the paper's lambda). Larger values care less about the gap
        between the domains' means.
    n_iterations : int, default=10
        The number of passes of reweighting. A single pass is `TCA`.
    max_iter : int or None, default=None
        The name that scikit-learn gives to `n_iterations`. If given, it is used instead.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The number of directions that were kept.
    projection_ : ndarray of shape (n_features, n_components_)
        The matrix that takes a row of length 1 to its features.
    history_ : list of dict
        For each pass, its "step" and the summed sizes of the source rows' weights, as
        "source_row_norms".

    References
    ----------
    Long, Wang, Ding, Sun and Yu, "Transfer joint matching for unsupervised domain adaptation", CVPR
    2014.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import TJM
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = TJM(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    1.0
    """

    search_space = {"n_components": randint(2, 101), "regularisation": loguniform(0.01, 100)}
    iterations_parameter = "n_iterations"
    _parameter_constraints = {
        "n_components": COUNT,
        "regularisation": POSITIVE,
        "n_iterations": COUNT,
        "max_iter": OPTIONAL_COUNT,
    }

    n_components: int = 20
    regularisation: float = 1.0
    n_iterations: int = 10
    max_iter: int | None = None

    def _fit_embedding(self, problem: Problem) -> None:
        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        n_source = len(problem.source)
        matching = WeightedKernelMatching(X, n_source)
        penalties = None
        self.history_: list[dict[str, float]] = []
        for step in range(1, self.iteration_limit + 1):
            coefficients = matching.solve(self.regularisation, self.n_components, penalties)
            squares = squared_row_norms(coefficients[:n_source])
            penalties = 1 / np.sqrt(squares + np.finfo(float).eps)
            self.projection_ = matching.projection(coefficients)
            self.history_.append({"step": step, "source_row_norms": float(np.sqrt(squares).sum())})
            problem.report(step, partial(self._label_target, X, problem.labels))
        self.n_components_ = self.projection_.shape[1]

    def _label_target(self, X: Matrix, labels: Integers) -> Integers:
        source, target = np.split(X @ self.projection_, [len(labels)])
        return nearest_labels(target, source, labels)

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(unit_rows(views.matrix) @ self.projection_)
