"""Transfer component analysis."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import loguniform, randint

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.matrices import stack_rows, unit_rows
from viewshift.numerics.mmd import MeanMatching, WeightedKernelMatching, marginal_mmd_factor
from viewshift.parameters import COUNT, FLAG, POSITIVE, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class TCA(EmbeddingClassifier):
    """Transfer component analysis: a projection in which the two domains have the same mean.

    It keeps the directions along which the rows vary most, among those along which the source's
    mean and the target's agree. Rows are scaled to length 1 first. A row gets the label of its
    nearest source row in the projection.

    Parameters
    ----------
    n_components : int, default=20
        The number of directions to keep. Fewer are kept if the data's rank is lower.
    regularisation : float, default=1.0
        The penalty on the size of the projection (the paper's mu). Larger values care less about
        the gap between the means, and so come closer to principal component analysis.
    kernel : {"linear", "primal"}, default="linear"
        Whether to project the rows' inner products with the fitted rows, as the paper does, or the
        columns themselves. The two give different features.
    unit_features : bool, default=False
        Whether to scale each projected row to length 1, as `JDA` does.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The number of directions that were kept.
    projection_ : ndarray of shape (n_features, n_components_)
        The matrix that takes a row of length 1 to its features.

    References
    ----------
    Pan, Tsang, Kwok and Yang, "Domain adaptation via transfer component analysis", IEEE TNN 2011.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import TCA, SourceNN
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> SourceNN().fit(X, y, X_target=X_target).score(X_target, y_target)
    0.48
    >>> model = TCA(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    1.0
    >>> model.transform(X_target).shape
    (50, 2)
    """

    search_space = {"n_components": randint(2, 101), "regularisation": loguniform(0.01, 100)}
    _parameter_constraints = {
        "n_components": COUNT,
        "regularisation": POSITIVE,
        "kernel": one_of("linear", "primal"),
        "unit_features": FLAG,
    }

    n_components: int = 20
    regularisation: float = 1.0
    kernel: str = "linear"
    unit_features: bool = False

    def _fit_embedding(self, problem: Problem) -> None:
        X = unit_rows(stack_rows([problem.source.matrix, problem.target.matrix]))
        if self.kernel == "linear":
            dual = WeightedKernelMatching(X, len(problem.source))
            self.projection_ = dual.projection(dual.solve(self.regularisation, self.n_components))
        else:
            primal = MeanMatching(X, "primal")
            gap = marginal_mmd_factor(len(problem.source), len(problem.target))
            vectors = primal.solve(gap, self.regularisation, self.n_components)
            self.projection_ = primal.projection(vectors)
        self.n_components_ = self.projection_.shape[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        features = unit_rows(views.matrix) @ self.projection_
        return np.asarray(unit_rows(features) if self.unit_features else features)
