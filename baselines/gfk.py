"""The geodesic flow kernel."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.stats import randint

from viewshift.heads import EmbeddingClassifier
from viewshift.numerics.geodesic import Geodesic, flow_dimension
from viewshift.numerics.matrices import one_hot, stack_rows
from viewshift.numerics.subspaces import pls_directions, principal_axes
from viewshift.parameters import OPTIONAL_COUNT, one_of
from viewshift.problem import Problem
from viewshift.types import Floats, Matrix, Side
from viewshift.views import Views

# A disagreement that rounds to 1.00.
FULL_DISAGREEMENT = 0.995


@dataclass(eq=False, repr=False)
class GFK(EmbeddingClassifier):
    """Geodesic flow kernel: distances averaged over the path between the domains' subspaces.

    Each domain is summed up by its principal directions. The method turns the source's smoothly
    into the target's, and compares two rows in every subspace on the way, so that directions which
    the domains share count most. It does not match the domains' means, and works best when each
    domain is centred. A row gets the label of its nearest source row.

    Parameters
    ----------
    n_components : int or None, default=20
        The dimension of the subspaces. It is lowered to half the number of columns, and to either
        domain's rank. None chooses it by the paper's subspace disagreement measure.
    source_subspace : {"pca", "pls"}, default="pca"
        Whether the source's subspace holds its principal directions, or those that partial least
        squares finds with its labels.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The source's labels, sorted.
    n_components_ : int
        The dimension that was used.
    projection_ : ndarray of shape (n_features, 2 * n_components_)
        The matrix that takes a row to features whose inner product is the kernel.

    References
    ----------
    Gong, Shi, Sha and Grauman, "Geodesic flow kernel for unsupervised domain adaptation", CVPR
    2012.

    Examples
    --------
    >>> from viewshift import make_shifted_blobs
    >>> from viewshift.baselines import GFK
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> model = GFK(n_components=2).fit(X, y, X_target=X_target)
    >>> model.score(X_target, y_target)  # SourceNN, which does not adapt, scores 0.48
    0.7
    >>> model.transform(X_target).shape
    (50, 4)
    """

    search_space = {"n_components": randint(2, 61)}
    _parameter_constraints = {
        "n_components": OPTIONAL_COUNT,
        "source_subspace": one_of("pca", "pls"),
    }

    n_components: int | None = 20
    source_subspace: str = "pca"

    def _fit_embedding(self, problem: Problem) -> None:
        source, target = problem.source.matrix, problem.target.matrix
        wanted = self.n_components or disagreement_dimension(source, target)
        k = flow_dimension(wanted, source.shape[1])
        if self.source_subspace == "pls":
            source_axes, _ = pls_directions(source, one_hot(problem.labels, problem.n_classes), k)
        else:
            _, source_axes = principal_axes(source, k)
        path = Geodesic.between(source_axes, principal_axes(target, k)[1])
        self.projection_ = path.flow_map()
        self.n_components_ = len(path.angles)

    def _embed(self, views: Views, domain: Side) -> Floats:
        return np.asarray(views.matrix @ self.projection_)


def disagreement_dimension(source: Matrix, target: Matrix) -> int:
    """The first k at which both domains' subspaces hold a direction orthogonal to the pooled one.

    The measure is the mean, over the two domains, of the sine of the largest principal angle.
    """
    pooled = principal_axes(stack_rows([source, target]))[1]
    overlaps = [principal_axes(X)[1].T @ pooled for X in (source, target)]
    limit = min(min(overlap.shape) for overlap in overlaps)
    for k in range(1, limit):
        cosines = np.array([linalg.svdvals(overlap[:k, :k])[-1] for overlap in overlaps])
        if np.sqrt(np.maximum(1 - cosines**2, 0)).mean() >= FULL_DISAGREEMENT:
            return k
    return int(limit)
