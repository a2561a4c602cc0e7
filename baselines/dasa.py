"""Domain adaptation by subspace alignment."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import randint

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.subspaces import principal_axes
from viewshift.parameters import COUNT
from viewshift.problem import Problem
from viewshift.types import Floats, Side
from viewshift.views import Views


@dataclass(eq=False, repr=False)
class DASA(EmbeddingClassifier):
    """Subspace alignment: maps the source's principal directions onto the target's.

    Each domain is projected on its own principal directions, and the source's are then turned to
    match the target's by least squares. A row gets the label of its nearest source row in those
    features. Means are not aligned, so centre each domain first.

    Parameters
    ----------
    n_components : int, default=80
        The number of principal directions. Each domain keeps at most its rank.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The number of directions that the target kept.
    projections_ : dict of ndarray of shape (n_features, n_components_)
        For "source" and for "target", the matrix that takes a row to its features.

    References
    ----------
    Fernando, Habrard, Sebban and Tuytelaars, "Unsupervised visual domain adaptation using subspace
    alignment", ICCV 2013.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import DASA, SourceNN
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> SourceNN().fit(X, y, X_target=X_target).score(X_target, y_target)
    0.48
    >>> model = DASA(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)
    0.7
    """

    search_space = {"n_components": randint(2, 101)}
    _parameter_constraints = {"n_components": COUNT}

    n_components: int = 80

    def _fit_embedding(self, problem: Problem) -> None:
        source_axes = principal_axes(problem.source.matrix, self.n_components)[1]
        target_axes = principal_axes(problem.target.matrix, self.n_components)[1]
        aligned = source_axes @ (source_axes.T @ target_axes)
        self.projections_ = {"source": aligned, "target": target_axes}
        self.n_components_ = target_axes.shape[1]

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(views.matrix @ self.projections_[domain])
