"""One-hot encoding that keeps missing values: `spread` encodes, and `gathered` decodes.

Decoded, a row has one value for each feature: a number, or a category's position counted from 1.
A category that has no column is 0, and a missing value is NaN. `sizes` gives each feature's number
of categories, which is 0 for a feature of numbers.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from viewshift.numerics.matrices import dense
from viewshift.types import Floats, Matrix

_WIDEST_DENSE, _MOST_DENSE_GROWTH = 200, 4
_MOST_NAN_COLUMNS = 20


def is_mostly_zeros(sizes: Sequence[int]) -> bool:
    """Whether these features, once spread, are better kept in a sparse matrix."""
    return bool(np.maximum(sizes, 1).sum() > max(_WIDEST_DENSE, _MOST_DENSE_GROWTH * len(sizes)))


def spread(values: Floats, sizes: Sequence[int], as_sparse: bool) -> Matrix:
    """A column for each number and each category. A missing value is NaN in all of its columns.

    That would fill a sparse matrix. So there it is NaN in the first few of them and 0 in the
    others, unless the row has no value at all.
    """
    if not any(sizes):
        return np.ascontiguousarray(values)
    positions, missing = _positions(sizes), np.isnan(values)
    rows, features = np.nonzero((values != 0) & ~missing)
    found, is_category = values[rows, features], np.greater(sizes, 0)[features]
    columns = positions.indptr[features] + np.where(is_category, found - 1, 0).astype(np.intp)
    shape = len(values), positions.shape[1]
    filled = sparse.csr_array((np.where(is_category, 1.0, found), (rows, columns)), shape)

    whole_missing = missing & missing.all(axis=1, keepdims=True) if as_sparse else missing
    first_few = positions - positions * (positions > _MOST_NAN_COLUMNS)
    marks = sparse.csr_array(missing) @ first_few + sparse.csr_array(whole_missing) @ positions
    view = filled + marks * np.nan
    return view.sorted_indices() if as_sparse else dense(view)


def gathered(view: Matrix, sizes: Sequence[int]) -> Floats:
    """The values that `spread` was given."""
    return dense(view @ _positions(sizes).T) if any(sizes) else view


def _positions(sizes: Sequence[int]) -> Matrix:
    """Features x columns: 1, 2, 3 and so on in each feature's own columns."""
    widths = np.maximum(sizes, 1)
    starts, columns = np.cumsum([0, *widths]), np.arange(widths.sum())
    return sparse.csr_array((columns - starts[:-1].repeat(widths) + 1.0, columns, starts))
