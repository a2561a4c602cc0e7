"""Domain adaptation by subspace alignment."""

import numpy as np

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.quick_axes import leading_axes
from viewshift.parameters import COUNT
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


class DASA(EmbeddingClassifier):
    """Maps the source's principal directions Ps onto the target's Pt by least squares.

    Source rows become x Ps Ps'Pt and target rows x Pt. Any row is labelled by its nearest source
    row in those features.

    Parameters
    ----------
    n_components : int
        k. Each domain keeps at most its rank; `n_components_` is the target's number.

    References
    ----------
    Fernando, Habrard, Sebban and Tuytelaars, "Unsupervised visual domain adaptation using subspace
    alignment", ICCV 2013.
    """

    search_space = {"n_components": (10, 20, 40, 80)}
    _parameter_constraints = {"n_components": COUNT}

    def __init__(self, n_components: int = 80) -> None:
        self.n_components = n_components

    def _fit_embedding(self, problem: Problem) -> None:
        source_axes = leading_axes(problem.source.matrix, self.n_components)
        target_axes = leading_axes(problem.target.matrix, self.n_components)
        aligned = source_axes @ (source_axes.T @ target_axes)
        self.projections_ = {"source": aligned, "target": target_axes}
        self.n_components_ = target_axes.shape[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(views.matrix @ self.projections_[domain])
