"""Small generated transfer problems."""

from typing import NamedTuple

import numpy as np

from viewshift import make_shifted_blobs


class Shifted(NamedTuple):
    Xs: object
    ys: np.ndarray
    Xt: object
    yt: np.ndarray


def shifted_blobs(n_source=60, n_target=50, widths=12, n_classes=3, shift=0.5, noise=0.6, seed=0):
    """Gaussian classes, moved in the target. A tuple of `widths` gives a list of views."""
    return Shifted(*make_shifted_blobs(n_source, n_target, widths, n_classes, shift, noise, seed))
