"""Texts and images as a column of categories: groups of like items, named after typical ones."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import kmeans_plusplus

from viewshift.numerics.fingerprints import row_fingerprints
from viewshift.numerics.matrices import dense, unit_rows
from viewshift.numerics.neighbours import refine_centres, squared_distances
from viewshift.numerics.subspaces import principal_axes
from viewshift.shift.columns import ColumnPair
from viewshift.types import Matrix

_GROUPS, _DIRECTIONS, _SAMPLE_ROWS, _NAME_LETTERS = 8, 20, 3000, 50


def grouped(
    name: str, features: Matrix, cells: Sequence[str], n_source: int
) -> tuple[ColumnPair, ColumnPair]:
    """Each row's group, and a number that only equal items share.

    `features` and `cells` hold the source's rows and then the target's; a row of NaN is a gap.
    The groups are found without a look at which table a row is in, so tests on them stay valid.
    """
    marks = row_fingerprints([features])
    filled = np.flatnonzero(~np.isnan(np.ravel(features.sum(axis=1))))
    groups, names = np.full(len(marks), np.nan), []
    if len(filled):
        rows = unit_rows(features[filled])
        sample = np.unique(marks[filled], return_index=True)[1][:_SAMPLE_ROWS]
        points = dense(rows @ principal_axes(rows[sample], _DIRECTIONS)[1])
        start = kmeans_plusplus(points[sample], min(_GROUPS, len(sample)), random_state=0)[0]
        distances = squared_distances(points, refine_centres(points[sample], start))
        groups[filled] = distances.argmin(axis=1)
        names = [f"like: {cells[row][:_NAME_LETTERS]}" for row in filled[distances.argmin(axis=0)]]
    return (
        ColumnPair(name, groups[:n_source], groups[n_source:], tuple(names)),
        ColumnPair(name, marks[:n_source].astype(float), marks[n_source:].astype(float)),
    )
