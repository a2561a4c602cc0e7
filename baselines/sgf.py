"""Sampling the geodesic flow (a reconstruction)."""

import numpy as np

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.geodesic import principal_geodesic
from viewshift.numerics.matrices import one_hot
from viewshift.numerics.partial_least_squares import pls_directions
from viewshift.parameters import COUNT, OPTIONAL_COUNT
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


class SGF(EmbeddingClassifier):
    """Projects rows on several subspaces between the source's and the target's, then applies PLS.

    The stacked projections have rank 2k at most, so 2k features with the same inner products (up
    to the factor N) replace them. Any row is labelled by its nearest source row in the PLS scores.

    Parameters
    ----------
    n_components : int
        k, the subspaces' dimension, lowered as GFK's is.
    n_subspaces : int
        N, counting both ends of the path.
    n_pls_components : int or None
        r. None leaves out PLS, so that the features use no labels.

    References
    ----------
    Gopalan, Li and Chellappa, "Domain adaptation for object recognition: an unsupervised approach",
    ICCV 2011.
    """

    search_space = {"n_components": (10, 20, 40), "n_pls_components": (10, None)}
    _parameter_constraints = {
        "n_components": COUNT,
        "n_subspaces": COUNT,
        "n_pls_components": OPTIONAL_COUNT,
    }

    def __init__(
        self, n_components: int = 20, n_subspaces: int = 10, n_pls_components: int | None = 10
    ) -> None:
        self.n_components = n_components
        self.n_subspaces = n_subspaces
        self.n_pls_components = n_pls_components

    def _fit_embedding(self, problem: Problem) -> None:
        source = problem.source.matrix
        path = principal_geodesic(source, problem.target.matrix, self.n_components)
        self.n_components_ = len(path.angles)
        self.projection_ = path.sampled_map(self.n_subspaces)
        if self.n_pls_components is not None:
            members = one_hot(problem.labels, problem.n_classes)
            _, rotations = pls_directions(source @ self.projection_, members, self.n_pls_components)
            self.projection_ = self.projection_ @ rotations
            self.n_pls_components_ = rotations.shape[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(views.matrix @ self.projection_)
