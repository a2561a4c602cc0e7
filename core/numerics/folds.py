"""Stratified folds for cross-validation."""

from collections.abc import Iterator

import numpy as np

from viewshift.types import Booleans, Integers


def stratified_folds(labels: Integers, n_folds: int) -> Iterator[Booleans]:
    """The held-out rows of each fold. Classes are dealt in turn, so any class size works."""
    fold = np.empty(len(labels), dtype=np.intp)
    fold[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % n_folds
    return (fold == index for index in range(min(n_folds, len(labels))))
