"""A 64-bit hash of each row, taken from its values alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from viewshift.types import Floats, Integers, Matrix

Fingerprints = NDArray[np.uint64]


def row_fingerprints(blocks: Sequence[Matrix]) -> Fingerprints:
    """Equal rows get equal fingerprints, whether dense or sparse, float32 or float64."""
    total = np.zeros(blocks[0].shape[0], dtype=np.uint64)
    first_column = 0
    for block in blocks:
        if sparse.issparse(block):
            running = np.zeros(block.nnz + 1, dtype=np.uint64)
            np.cumsum(_scramble(block.data, first_column + block.indices), out=running[1:])
            total += np.diff(running[block.indptr])
        else:
            columns = first_column + np.arange(block.shape[1])
            height = max(1, 2**16 // block.shape[1])
            for start in range(0, len(block), height):
                rows = slice(start, start + height)
                total[rows] += _scramble(block[rows], columns).sum(axis=1)
        first_column += block.shape[1]
    return total


def find_rows(fingerprints: Fingerprints, known: Fingerprints) -> Integers:
    """The position of each fingerprint in `known` (the first, if it repeats), or -1."""
    order = np.argsort(known, kind="stable")
    nearest = order[np.searchsorted(known[order], fingerprints).clip(max=len(known) - 1)]
    return np.where(known[nearest] == fingerprints, nearest, -1)


def _scramble(values: Floats, columns: Integers) -> Fingerprints:
    """Mix each value with its column. Zero gives zero, so absent entries need no visit."""
    # Single precision hides last-digit differences between machines; adding 0 turns -0 into 0.
    with np.errstate(over="ignore"):
        mixed = (values.astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    mixed *= (2 * columns.astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed ^= mixed >> np.uint64(31)
        mixed *= np.uint64(multiplier)
    return mixed
