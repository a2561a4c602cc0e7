"""The source rows that are given to steps that cannot afford them all."""

import numpy as np

from viewshift.types import Integers


def sample_of_each_class(labels: Integers, n_rows: int) -> Integers:
    """The first rows of each class, about `n_rows` in all, in proportion and rounded up."""
    classes = (np.flatnonzero(labels == label) for label in np.unique(labels))
    kept = [rows[: -(-len(rows) * n_rows // len(labels))] for rows in classes]
    return np.sort(np.concatenate(kept))
