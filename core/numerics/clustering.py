"""k-means from given centres."""

import numpy as np

from viewshift.numerics.matrices import class_means
from viewshift.numerics.neighbours import squared_distances
from viewshift.types import Floats, Integers

MAX_PASSES = 100


def nearest_centres(X: Floats, centres: Floats) -> Integers:
    return np.asarray(squared_distances(X, centres).argmin(axis=1))


def refine_centres(X: Floats, centres: Floats) -> Floats:
    """Lloyd's iteration. A centre with no rows stays put, so that it still stands for its class."""
    clusters = nearest_centres(X, centres)
    for _ in range(MAX_PASSES):
        occupied = np.bincount(clusters, minlength=len(centres)) > 0
        centres = np.where(occupied[:, None], class_means(X, clusters, len(centres)), centres)
        previous, clusters = clusters, nearest_centres(X, centres)
        if np.array_equal(previous, clusters):
            break
    return centres
