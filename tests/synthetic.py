"""Small generated transfer problems."""

from typing import NamedTuple

import numpy as np


class Shifted(NamedTuple):
    Xs: object
    ys: np.ndarray
    Xt: object
    yt: np.ndarray


def shifted_blobs(n_source=60, n_target=50, widths=12, n_classes=3, shift=0.5, noise=0.6, seed=0):
    """Gaussian classes, moved in the target. A tuple of `widths` gives a list of views."""
    rng = np.random.default_rng(seed)
    width = int(np.sum(widths))
    centres = rng.normal(size=(n_classes, width))
    ys = rng.permutation(np.arange(n_source) % n_classes)
    yt = rng.permutation(np.arange(n_target) % n_classes)
    Xs = centres[ys] + noise * rng.normal(size=(n_source, width))
    Xt = centres[yt] + noise * rng.normal(size=(n_target, width)) + shift * rng.normal(size=width)
    if isinstance(widths, tuple):
        Xs, Xt = (np.hsplit(X, np.cumsum(widths)[:-1]) for X in (Xs, Xt))
    return Shifted(Xs, ys, Xt, yt)
