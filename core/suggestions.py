"""Active learning: which of the target's rows are worth labelling."""

import numpy as np
from scipy import sparse
from sklearn.cluster import kmeans_plusplus

from viewshift.errors import InputError
from viewshift.numerics.matrices import column_moments, dense, unit_rows
from viewshift.numerics.neighbours import nearest_centres, refine_centres, squared_distances
from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Floats, Integers, Matrix

MAX_CANDIDATES = 3000
N_DIRECTIONS = 30


def suggest_rows(probabilities: Floats, features: Matrix, n: int, seed: int = 0) -> Integers:
    """The positions of `n` rows worth labelling, those that stand for most rows first.

    The least confident rows are mostly oddities that resemble each other. So the rows are put into
    `n` groups, by their features and probabilities, and each group gives its most typical row.

    Parameters
    ----------
    probabilities : array of shape (n_rows, n_classes)
        Any method's probabilities for the rows.
    features : array or sparse matrix of shape (n_rows, n_columns)
        The rows, at any scale. NaN marks a missing value.
    n : int
        How many rows to pick. With fewer rows than that, all are picked.
    seed : int, default=0
        Settles the grouping.

    Returns
    -------
    ndarray of shape (n,)
        The rows' positions, with no repeats.

    Examples
    --------
    >>> import numpy as np
    >>> from viewshift.suggestions import suggest_rows
    >>> features = np.array([[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]])
    >>> sorted(suggest_rows(np.full((6, 2), 0.5), features, 2).tolist())
    [1, 4]
    """
    if n < 1:
        raise InputError(f"The number of rows to suggest must be at least 1, not {n}.")
    if len(probabilities) != features.shape[0]:
        raise InputError(
            f"There are probabilities for {len(probabilities)} rows, but features for "
            f"{features.shape[0]}."
        )
    order = np.random.default_rng(seed).permutation(len(probabilities))
    if n >= len(order):
        return order
    candidates = order[: max(MAX_CANDIDATES, 2 * n)]
    points = np.hstack([_positions(features[candidates]), probabilities[candidates]])
    centres = refine_centres(points, kmeans_plusplus(points, n, random_state=seed)[0])
    sizes = np.bincount(nearest_centres(points, centres), minlength=n)
    distances, chosen = squared_distances(centres, points), []
    for group in np.argsort(-sizes, kind="stable"):
        chosen.append(distances[group].argmin())
        distances[:, chosen[-1]] = np.inf
    return np.asarray(candidates[chosen])


def _positions(features: Matrix) -> Floats:
    """The rows along their leading directions, with a total variance of 1."""
    if isinstance(features, np.ndarray):
        means, deviations = column_moments(features)
        features = np.arcsinh(np.nan_to_num((features - means) / deviations))
    else:
        features = sparse.csr_array(features, dtype=np.float64, copy=True)
        features.data = np.nan_to_num(features.data)
        features = unit_rows(features)
    points = dense(features @ principal_axes(features, N_DIRECTIONS)[1])
    return np.asarray(points / (np.sqrt(points.var(axis=0).sum()) or 1.0))
