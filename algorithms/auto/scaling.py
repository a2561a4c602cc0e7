"""The ways in which `Auto` scales rows before it measures distances between them."""

from typing import Literal, TypedDict

import numpy as np
from scipy import sparse

from viewshift.numerics.matrices import unit_rows
from viewshift.types import Floats, Matrix

# Beyond about this many deviations, a value grows as its logarithm.
TAIL = 3.0


class SharedScaling(TypedDict):
    """One scaling for both domains."""

    kind: Literal["standard", "unit rows"]
    centres: Floats
    deviations: Floats


def standard_scaling(source: Floats, target: Floats) -> SharedScaling:
    """Deviations pool both domains, so a column that barely varies in one cannot blow up.

    Columns are centred on the median, which keeps a sparse matrix sparse. One with two values is
    scaled by their distance, or a rare category would outweigh every other column.
    """
    rows = np.vstack([source, target])
    low, high = rows.min(axis=0), rows.max(axis=0)
    has_two_values = ((rows == low) | (rows == high)).all(axis=0)
    pooled = np.sqrt((source.var(axis=0) + target.var(axis=0)) / 2)
    deviations = np.where(has_two_values, (high - low) / 2, pooled)
    varies = deviations > 1e-12 * np.maximum(np.abs(low), np.abs(high))
    return SharedScaling(
        kind="standard",
        centres=np.median(source, axis=0),
        deviations=np.where(varies, deviations, np.inf),
    )


def unit_row_scaling() -> SharedScaling:
    """For columns that share a unit, such as pixels or counts: only the rows' lengths change."""
    return SharedScaling(kind="unit rows", centres=np.zeros(0), deviations=np.zeros(0))


def rescale(scaling: SharedScaling, X: Matrix) -> Matrix:
    if scaling["kind"] == "unit rows":
        return unit_rows(X)
    factors = 1 / (TAIL * scaling["deviations"])
    if not sparse.issparse(X):
        rows = (X - scaling["centres"]) * factors
        return np.multiply(TAIL, np.arcsinh(rows, out=rows), out=rows)
    centres = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array([scaling["centres"]])
    return TAIL * sparse.csr_array((X - centres) @ sparse.diags_array(factors)).arcsinh()
