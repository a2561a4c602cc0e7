"""The layers' codes: joined for comparison, and extended to rows that the layers never saw."""

from typing import TypedDict

import numpy as np
from scipy import linalg

from viewshift.numerics.fingerprints import Fingerprints, find_rows, row_fingerprints
from viewshift.numerics.matrices import dense, squared_row_norms, unit_rows
from viewshift.sharing import shared_stage
from viewshift.types import Floats, Matrix

RIDGE = 0.3


class JoinedCodes:
    """Inner products add over the layers, so a new layer never compares the earlier ones again.

    With `unit`, each sample's joined code is scaled to length 1, unless it is all zeros.
    """

    def __init__(self, n_source: int, n_target: int, unit: bool) -> None:
        self._n_source, self._unit = n_source, unit
        self._layers: list[Floats] = []
        self._products = np.zeros((n_target, n_source), dtype=np.float32)
        self._squared_lengths = np.zeros(n_source + n_target, dtype=np.float32)

    def add(self, codes: Floats) -> None:
        """Join a layer's codes, which have a row per sample, the source's first."""
        self._layers.append(codes)
        self._products += codes[self._n_source :] @ codes[: self._n_source].T
        self._squared_lengths += squared_row_norms(codes)

    def codes(self) -> Floats:
        joined = np.hstack(self._layers)
        joined *= self._scales()[:, None]
        return joined

    def summed(self) -> Floats:
        """The layers' codes added up, unscaled. In every layer, entry i weighs source sample i."""
        return np.asarray(sum(self._layers))

    def products(self) -> Floats:
        """The target's inner products with the source, nt x ns."""
        source, target = np.split(self._scales(), [self._n_source])
        products: Floats = self._products * source
        products *= target[:, None]
        return products

    def distances(self) -> Floats:
        """Squared, nt x ns."""
        source, target = np.split(self._squared_lengths * self._scales() ** 2, [self._n_source])
        distances = self.products()
        distances *= -2
        distances += source
        distances += target[:, None]
        return distances

    def _scales(self) -> Floats:
        scaled = self._unit & (self._squared_lengths > 0)
        return np.asarray(np.where(scaled, self._squared_lengths, 1) ** -0.5)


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
