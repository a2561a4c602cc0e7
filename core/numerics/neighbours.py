"""Nearest neighbours and k-means, in blocks of rows so that no n x n matrix is held."""

from collections.abc import Iterator

import numpy as np

from viewshift.numerics.matrices import class_means, dense, one_hot, squared_row_norms
from viewshift.types import Floats, Integers, Matrix

BLOCK_VALUES = 2**21
# Distances this close, relative to the rows' squared lengths, differ by rounding alone.
TIE_TOLERANCE = 1e-11
MAX_PASSES = 100


def squared_distances(A: Matrix, B: Matrix) -> Floats:
    """|a_i - b_j|^2 for all pairs."""
    distances = dense(A @ B.T) * -2.0
    distances += squared_row_norms(A)[:, None]
    distances += squared_row_norms(B)
    return np.asarray(np.maximum(distances, 0, out=distances))


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Slices of rows, each small enough to hold `width` values per row."""
    height = max(64, BLOCK_VALUES // max(width, 1))
    return (slice(start, start + height) for start in range(0, n_rows, height))


def nearest_labels(queries: Matrix, references: Matrix, labels: Integers) -> Integers:
    """Euclidean 1-NN. Ties go to a vote among the tied, then to the lowest class."""
    queries = queries.astype(np.float64, copy=False)
    references = references.astype(np.float64, copy=False)
    lengths = squared_row_norms(queries)
    predictions = np.empty(queries.shape[0], dtype=np.intp)
    for rows in row_blocks(queries.shape[0], references.shape[0]):
        distances = squared_distances(queries[rows], references)
        slack = TIE_TOLERANCE * (distances.min(axis=1) + lengths[rows])
        predictions[rows] = vote_among_nearest(distances, labels, slack)
    return predictions


def nearness(queries: Matrix, references: Matrix, labels: Integers, n_classes: int) -> Floats:
    """n x C: minus each row's distance to the nearest reference of each class."""
    blocks = row_blocks(queries.shape[0], references.shape[0])
    distances = (np.sqrt(squared_distances(queries[rows], references)) for rows in blocks)
    return np.concatenate([-least_by_class(block, labels, n_classes) for block in distances])


def least_by_class(distances: Floats, labels: Integers, n_classes: int) -> Floats:
    """n x C. A class with no column is put at twice the row's greatest distance."""
    far = 2 * distances.max(axis=1, keepdims=True)
    by_class = (np.hstack([distances[:, labels == code], far]) for code in range(n_classes))
    return np.column_stack([columns.min(axis=1) for columns in by_class])


def vote_among_nearest(distances: Floats, labels: Integers, slack: Floats | float = 0) -> Integers:
    """For each row, the commonest label among the columns within `slack` of its least distance."""
    tied = distances <= (distances.min(axis=1) + slack)[:, None]
    return np.asarray((tied @ one_hot(labels, int(labels.max()) + 1)).argmax(axis=1))


def nearest_others(X: Matrix, n_neighbours: int) -> tuple[Integers, Floats]:
    """Each row's nearest other rows, nearest first: positions and squared distances, n x k.

    k is `n_neighbours`, or n - 1 if that is less.
    """
    n_rows = X.shape[0]
    k = min(n_neighbours, n_rows - 1)
    positions, squared = np.empty((n_rows, k), dtype=np.intp), np.empty((n_rows, k))
    for rows in row_blocks(n_rows, n_rows):
        distances = squared_distances(X[rows], X)
        distances[np.arange(len(distances)), np.arange(n_rows)[rows]] = np.inf
        nearest = np.argpartition(distances, k, axis=1)[:, :k]
        kept = np.take_along_axis(distances, nearest, axis=1)
        order = np.argsort(kept, axis=1, kind="stable")
        positions[rows] = np.take_along_axis(nearest, order, axis=1)
        squared[rows] = np.take_along_axis(kept, order, axis=1)
    return positions, squared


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
