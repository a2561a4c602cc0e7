"""Codes for rows that the layers never saw."""

from typing import TypedDict

import numpy as np
from scipy import linalg

from viewshift.numerics.fingerprints import Fingerprints, find_rows, row_fingerprints
from viewshift.numerics.matrices import dense, unit_rows
from viewshift.sharing import shared_stage
from viewshift.types import Floats, Matrix

RIDGE = 0.3


class Encoder(TypedDict):
    """Extends anything known for a domain's fitted rows to its other rows."""

    fingerprints: Fingerprints
    weights: Floats
    """(X'X + ridge I)^-1 X' for the fitted rows X at unit length, d x n."""


@shared_stage
def fit_encoder(rows: Matrix) -> Encoder:
    weights = ridge_weights(unit_rows(rows), RIDGE)
    return Encoder(fingerprints=row_fingerprints([rows]), weights=weights)


def extend(encoder: Encoder, values: Floats, rows: Matrix) -> Floats:
    """A fitted row's own `values`, and for any other row their ridge regression on the input."""
    positions = find_rows(row_fingerprints([rows]), encoder["fingerprints"])
    extended, unseen = values[positions].astype(np.float64), positions < 0
    if unseen.any():
        chain = [dense(unit_rows(rows[unseen])), encoder["weights"], values]
        extended[unseen] = np.linalg.multi_dot([part.astype(np.float64) for part in chain])
    return extended


def ridge_weights(X: Matrix, ridge: float) -> Floats:
    """(X'X + ridge I)^-1 X', d x n, through the smaller Gram matrix."""
    X = X.astype(np.float32)
    wide = X.shape[1] > X.shape[0]
    short = X if wide else X.T
    gram = dense(short @ short.T) + np.float32(ridge) * np.eye(short.shape[0], dtype=np.float32)
    solved = linalg.cho_solve(linalg.cho_factor(gram), dense(short), check_finite=False)
    return np.asarray(solved.T if wide else solved)
