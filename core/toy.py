"""A small generated problem, for examples and first trials."""

from collections.abc import Sequence

import numpy as np

from viewshift.types import Integers, ViewsLike


def make_shifted_blobs(
    n_source: int = 60,
    n_target: int = 50,
    n_features: int | Sequence[int] = 12,
    n_classes: int = 3,
    shift: float = 1.5,
    noise: float = 0.6,
    random_state: int | None = 0,
) -> tuple[ViewsLike, Integers, ViewsLike, Integers]:
    """Generate a source and a target whose classes are Gaussian clouds of rows.

    The target's clouds are the source's, all moved by one random offset. Classes are as nearly
    equal in size as they can be, and the rows are shuffled.

    Parameters
    ----------
    n_source : int, default=60
        The number of source rows.
    n_target : int, default=50
        The number of target rows.
    n_features : int or list of int, default=12
        The number of columns. A list gives one view of each width.
    n_classes : int, default=3
        The number of classes. Their centres are drawn from a standard normal distribution.
    shift : float, default=1.5
        The standard deviation of the target's offset in each column. 0 means no shift.
    noise : float, default=0.6
        The standard deviation of the rows around their class's centre.
    random_state : int or None, default=0
        The seed of every draw.

    Returns
    -------
    X : ndarray of shape (n_source, n_features), or a list of views
        The rows of the source.
    y : ndarray of shape (n_source,)
        Their classes, counted from 0.
    X_target : ndarray of shape (n_target, n_features), or a list of views
        The rows of the target.
    y_target : ndarray of shape (n_target,)
        Their classes, with which to score a method.

    Examples
    --------
    The shift misleads a classifier that knows only the source.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from viewshift import make_shifted_blobs
    >>> X, y, X_target, y_target = make_shifted_blobs()
    >>> KNeighborsClassifier(1).fit(X, y).score(X_target, y_target)
    0.48
    >>> X, *_ = make_shifted_blobs(n_features=[8, 4])
    >>> [view.shape for view in X]
    [(60, 8), (60, 4)]
    """
    rng = np.random.default_rng(random_state)
    width = int(np.sum(n_features))
    centres = rng.normal(size=(n_classes, width))
    y = rng.permutation(np.arange(n_source) % n_classes)
    y_target = rng.permutation(np.arange(n_target) % n_classes)
    X = centres[y] + noise * rng.normal(size=(n_source, width))
    X_target = centres[y_target] + noise * rng.normal(size=(n_target, width))
    X_target += shift * rng.normal(size=width)
    if np.ndim(n_features) == 0:
        return X, y, X_target, y_target
    edges = np.cumsum(n_features)[:-1]
    return np.hsplit(X, edges), y, np.hsplit(X_target, edges), y_target
