"""The task on which methods are timed against skada's."""

import numpy as np

from tests.synthetic import shifted_blobs
from viewshift.benchmarks.suites import SUITES
from viewshift.errors import DataUnavailableError


def caltech_to_amazon(noise=4):
    """The source's rows and labels and the target's rows, or z-scored blobs of that size."""
    try:
        task = SUITES["office-caltech-full"].draw("C->A", 0)
    except DataUnavailableError:
        Xs, ys, Xt, _ = shifted_blobs(1123, 958, widths=800, n_classes=10, noise=noise)
        return (Xs - Xs.mean(0)) / Xs.std(0), ys, (Xt - Xt.mean(0)) / Xt.std(0)
    (source,), (target,) = task.source.views.values(), task.target.views.values()
    return source, np.unique(task.source.labels, return_inverse=True)[1], target
