"""Naming the columns of a user's source that give its labels away."""

import numpy as np

from viewshift.datasets.indicators import gathered
from viewshift.datasets.user.pairs import Pair
from viewshift.datasets.user.schema import sizes
from viewshift.types import Booleans, Floats, Integers
from viewshift.wording import first_few

_MOST_ROWS = 2000
_FEWEST_REPEATS = 20
"""With fewer rows that repeat a value, agreement with the labels could be chance."""


def giveaway_notes(pair: Pair) -> list[str]:
    """A note on the columns in which each value occurs with one class only. They stay in use."""
    assert pair.source.labels is not None
    rows = np.random.default_rng(0).permutation(len(pair.source))[:_MOST_ROWS]
    labels = np.unique(pair.source.labels[rows], return_inverse=True)[1]
    names = []
    for view, features in pair.schema["views"].items():
        values = gathered(pair.source.views[view][rows], sizes(features))
        names += [features[i]["name"] for i in np.flatnonzero(_decide_labels(values, labels))]
    label = pair.schema["naming"]["label"]
    notes = [
        f"The label is a column of {matrix!r}, whose others are features; if that matrix is "
        f"one-hot, they give the label away: use --label {matrix}."
        for matrix in pair.schema["matrix_widths"]
        if label.startswith(f"{matrix}[")
    ]
    if names:
        notes.append(
            f"Each value of {first_few(map(repr, names))} occurs with one class only, which gives "
            "the label away; if it was derived from the label, leave it out with --ignore."
        )
    return notes


def _decide_labels(values: Floats, labels: Integers) -> Booleans:
    """For each column: whether most rows repeat a value, and always with the same label."""
    order = np.argsort(values, axis=0)
    repeats = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    differs = np.diff(labels[order], axis=0) != 0
    # Beside one dominant class, a column could agree with the labels by repeating only in it.
    beyond_commonest = (repeats & (labels[order][1:] != np.bincount(labels).argmax())).any(axis=0)
    is_repeated = repeats.sum(axis=0) >= max(_FEWEST_REPEATS, len(labels) / 2)
    return np.asarray(is_repeated & beyond_commonest & ~(repeats & differs).any(axis=0))
