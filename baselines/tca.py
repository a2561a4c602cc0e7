"""Transfer component analysis."""

import numpy as np

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.matrices import stack_rows, unit_rows
from viewshift.numerics.mmd import marginal_mmd_factor
from viewshift.numerics.transfer_components import MeanMatching, WeightedKernelMatching
from viewshift.parameters import COUNT, FLAG, POSITIVE, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


class TCA(EmbeddingClassifier):
    """Keeps the directions of most variance along which the two domains' means agree.

    Rows are scaled to length 1 first. Any row is labelled by its nearest source row in the
    projection.

    Parameters
    ----------
    n_components : int
        k; `n_components_` is lower where the data's rank is.
    regularisation : float
        lambda, the weight of |W|^2 against the MMD term, whose matrix has norm 1.
    kernel : "linear" or "primal"
        Whether W acts on K = X X' or on X. The two give different features.
    unit_features : bool
        Whether projected rows are scaled to length 1, as JDA's are.

    References
    ----------
    Pan, Tsang, Kwok and Yang, "Domain adaptation via transfer component analysis", IEEE TNN 2011.
    """

    search_space = {"n_components": (20, 100), "regularisation": (0.1, 1.0, 10.0)}
    _parameter_constraints = {
        "n_components": COUNT,
        "regularisation": POSITIVE,
        "kernel": one_of("linear", "primal"),
        "unit_features": FLAG,
    }

    def __init__(
        self,
        n_components: int = 20,
        regularisation: float = 1.0,
        kernel: str = "linear",
        unit_features: bool = False,
    ) -> None:
        self.n_components = n_components
        self.regularisation = regularisation
        self.kernel = kernel
        self.unit_features = unit_features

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
