"""Changes of variables in which the consensus SVM takes few steps."""

import numpy as np
from scipy import sparse

from viewshift.numerics.pooling import pooled_moments
from viewshift.numerics.row_span import RowSpan
from viewshift.numerics.subspaces import principal_axes
from viewshift.types import Floats, Matrix


def balanced_basis(source: Matrix, scales: Floats, curvature: float) -> tuple[Matrix, Floats]:
    """A change of variables that brings the Hessian I + curvature X'X near to I, and its penalties.

    A tall dense view is whitened. Other views are only rescaled, which keeps sparse ones sparse.
    """
    n_rows, width = source.shape
    intercept = (curvature * n_rows) ** -0.5
    centre = np.zeros(width) if sparse.issparse(source) else source.mean(axis=0)
    if sparse.issparse(source) or width > n_rows:
        spread = pooled_moments(source, source[:0])[1] * scales
        lengths = np.full(width, (1 + curvature * n_rows * np.mean(spread**2)) ** -0.5)
        weights = sparse.diags_array(scales * lengths)
        blocks = [[weights, None], [-centre[None] @ weights, [[intercept]]]]
        return sparse.block_array(blocks, format="csr"), np.append(lengths**2, 0)
    centred = (source - centre) * scales
    squares, axes = np.linalg.eigh(centred.T @ centred)
    lengths = (1 + curvature * squares.clip(min=0)) ** -0.5
    weights = scales[:, None] * axes * lengths
    return _with_intercept(weights, centre, intercept), np.append(lengths**2, 0)


def spanning_basis(
    source: Floats, target: Floats, scales: Floats, curvature: float
) -> tuple[Floats, Floats, int]:
    """The same for a wide dense view, and how many of its last coordinates the source has.

    The best weights lie in the span of both domains' rows. Its first coordinates span what the
    target has beyond the source, and the rest are the source's principal axes, whitened.
    """
    centre = source.mean(axis=0)
    squares, axes = principal_axes(source * scales)
    beyond = (target - centre) * scales
    span = RowSpan(beyond - beyond @ axes @ axes.T)
    others = span.lift(np.eye(span.coordinates.shape[1]))
    others -= axes @ (axes.T @ others)
    lengths = np.append(np.ones(others.shape[1]), (1 + curvature * squares) ** -0.5)
    weights = scales[:, None] * np.hstack([others, axes]) * lengths
    basis = _with_intercept(weights, centre, (curvature * len(source)) ** -0.5)
    return basis, np.append(lengths**2, 0), len(squares) + 1


def _with_intercept(weights: Floats, centre: Floats, length: float) -> Floats:
    return np.block([[weights, np.zeros((len(weights), 1))], [-centre @ weights, length]])
