"""Sampling the geodesic flow (a reconstruction)."""

from dataclasses import dataclass

import numpy as np

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.geodesic import principal_geodesic
from viewshift.numerics.matrices import one_hot
from viewshift.numerics.subspaces import pls_directions
from viewshift.parameters import COUNT, OPTIONAL_COUNT
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class SGF(EmbeddingClassifier):
    """Sampling geodesic flow: features from several subspaces between the two domains' own.

    It follows the path of `GFK`, but projects the rows on a few subspaces along it. Partial least
    squares then keeps the combinations that best predict the source's labels, and a row gets the
    label of its nearest source row in them. This is a reconstruction from the method's outline,
    with defaults of our own.

    Parameters
    ----------
    n_components : int, default=20
        The dimension of the subspaces. It is lowered to half the number of columns, and to either
        domain's rank.
    n_subspaces : int, default=10
        The number of evenly spaced subspaces, counting both ends of the path.
    n_pls_components : int or None, default=10
        The number of features that partial least squares keeps. None leaves that step out, so that
        the features use no labels.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The dimension that was used.
    n_pls_components_ : int
        The number of features that were kept. It is set only if `n_pls_components` is not None.
    projection_ : ndarray of shape (n_features, n_learned_features)
        The matrix that takes a row to its features. The stacked projections span at most twice
        `n_components_` directions, so that many columns stand in for them all.

    References
    ----------
    Gopalan, Li and Chellappa, "Domain adaptation for object recognition: an unsupervised approach",
    ICCV 2011.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import SGF
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = SGF(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.7
    """

    search_space = {"n_components": (10, 20, 40), "n_pls_components": (10, None)}
    _parameter_constraints = {
        "n_components": COUNT,
        "n_subspaces": COUNT,
        "n_pls_components": OPTIONAL_COUNT,
    }

    n_components: int = 20
    n_subspaces: int = 10
    n_pls_components: int | None = 10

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
