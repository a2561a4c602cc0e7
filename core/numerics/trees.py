"""Forests of extra trees, grown by scikit-learn and kept as plain arrays."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypedDict

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier

from viewshift.errors import InputError
from viewshift.numerics.matrices import dense, with_narrow_indices
from viewshift.types import Floats, Integers, Matrix

N_TREES = 200
# Paths (one row in one tree) that descend together: enough to hide NumPy's cost for each call, and
# few enough to stay in the processor's cache.
BATCH_PATHS = 2**14
LEVELS_BETWEEN_DROPS = 4
# The most values of a sparse matrix that are made dense at once.
BLOCK_VALUES = 2**22
_LARGEST = float(np.finfo(np.float32).max)


class Forest(TypedDict):
    """Every tree's nodes in depth-first order, so that a node's left child is the next node."""

    sizes: Integers
    """The number of nodes in each tree."""
    columns: Integers
    """The column that a node splits on; -1 at a leaf."""
    thresholds: Floats
    """A row goes left if its value is at most this."""
    links: Integers
    """A node's right child, counted from its tree's root; at a leaf, its row of `shares`."""
    shares: Floats
    """Class probabilities. The first C rows serve all the leaves that hold a single class."""


def fit_forest(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    *,
    weights: Floats | None = None,
    n_trees: int = N_TREES,
    min_leaf_rows: int = 1,
    column_share: float | None = None,
    seed: int | None = 0,
) -> Forest:
    """Grow each tree on all the rows. A class with no rows gets probability 0.

    A split is the best among `column_share` of the columns; by default, their number's square root.
    """
    tried = "sqrt" if column_share is None else float(column_share)
    model = ExtraTreesClassifier(
        n_trees, min_samples_leaf=min_leaf_rows, max_features=tried, random_state=seed
    )
    return _as_arrays(model.fit(_single(X, "F"), labels, sample_weight=weights), n_classes)


def fit_bagged_forest(
    X: Matrix,
    labels: Integers,
    n_classes: int,
    *,
    weights: Floats | None = None,
    n_trees: int = N_TREES,
    min_leaf_rows: int = 1,
    seed: int | None = 0,
) -> tuple[Forest, Floats]:
    """Grow each tree on a bootstrap sample, and give the rows' out-of-bag probabilities too.

    Those come from the trees that did not see the row. They are uniform if every tree saw it.
    """
    model = ExtraTreesClassifier(
        n_trees, min_samples_leaf=min_leaf_rows, bootstrap=True, random_state=seed
    )
    forest = _as_arrays(model.fit(_single(X, "F"), labels, sample_weight=weights), n_classes)
    votes = np.zeros((len(labels), n_classes))
    is_unseen = [
        np.bincount(seen, minlength=len(labels)) == 0 for seen in model.estimators_samples_
    ]
    for tree, rows, shares in _each_tree(forest, X):
        votes[rows] += shares * is_unseen[tree][rows, None]
    votes[~votes.any(axis=1)] = 1
    return forest, votes / votes.sum(axis=1, keepdims=True)


def forest_probabilities(forest: Forest, X: Matrix) -> Floats:
    """n x C: what scikit-learn's `predict_proba` gives."""
    _require_sound(_is_well_formed(forest))
    votes = np.zeros((X.shape[0], forest["shares"].shape[1]))
    for _, rows, shares in _each_tree(forest, X):
        votes[rows] += shares
    return votes / len(forest["sizes"])


def _single(X: Matrix, order: Any) -> Matrix:
    """As the trees take it: single precision, and 32-bit indices if sparse."""
    if not sparse.issparse(X):
        return np.clip(X, -_LARGEST, _LARGEST).astype(np.float32, order=order)
    X = with_narrow_indices(X)
    X.data = _single(X.data, "C")
    return X


def _as_arrays(model: ExtraTreesClassifier, n_classes: int) -> Forest:
    columns, thresholds, links, shares = [], [], [], [np.eye(n_classes)]
    n_shares = n_classes
    for tree in (estimator.tree_ for estimator in model.estimators_):
        is_leaf, values = tree.children_left < 0, tree.value[:, 0]
        is_mixed = is_leaf & (np.count_nonzero(values, axis=1) != 1)
        link = np.where(is_leaf, model.classes_[values.argmax(axis=1)], tree.children_right)
        mixed = np.zeros((is_mixed.sum(), n_classes))
        mixed[:, model.classes_] = values[is_mixed]
        link[is_mixed] = n_shares + np.arange(len(mixed))
        n_shares += len(mixed)
        columns.append(np.where(is_leaf, -1, tree.feature).astype(np.int32))
        thresholds.append(_rounded_down(tree.threshold))
        links.append(link.astype(np.int32))
        shares.append(mixed)
    return Forest(
        sizes=np.array([len(link) for link in links]),
        columns=np.concatenate(columns),
        thresholds=np.concatenate(thresholds),
        links=np.concatenate(links),
        shares=np.vstack(shares),
    )


def _rounded_down(thresholds: Floats) -> Floats:
    """In single precision, yet splitting single-precision values exactly as before."""
    rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)


def _each_tree(forest: Forest, X: Matrix) -> Iterator[tuple[int, slice, Floats]]:
    """A tree's number, a block of rows, and the probabilities that the tree gives those rows."""
    roots = np.cumsum(forest["sizes"]) - forest["sizes"]
    splits = _splits(forest, roots, X.shape[1])
    X = _single(X, "C")
    height = max(1, min(BATCH_PATHS, BLOCK_VALUES // X.shape[1]))
    for start in range(0, X.shape[0], height):
        rows = slice(start, start + height)
        block = dense(X[rows])
        n_trees = BATCH_PATHS // len(block)
        for first in range(0, len(roots), n_trees):
            batch = _leaves(splits, roots[first : first + n_trees], block)
            for tree, leaves in enumerate(batch, first):
                yield tree, rows, forest["shares"].take(forest["links"].take(leaves), axis=0)


class _Splits(NamedTuple):
    """A forest's nodes, ready for descent. No value is at most NaN, so a leaf keeps its rows."""

    columns: Integers
    thresholds: Floats
    """NaN at a leaf."""
    jumps: Integers
    """How far the right child is from the next node; -1 at a leaf."""


def _splits(forest: Forest, roots: Integers, n_columns: int) -> _Splits:
    columns, links, is_leaf = forest["columns"], forest["links"], forest["columns"] < 0
    jumps, sizes = np.empty_like(links), forest["sizes"]
    for root, size in zip(roots, sizes, strict=True):
        nodes = slice(root, root + size)
        jumps[nodes] = links[nodes] - np.arange(1, size + 1, dtype=links.dtype)
        _require_sound((is_leaf[nodes] | (links[nodes] < size)).all())
    # Links that only lead forwards make every descent end.
    is_sound = (is_leaf & (links < len(forest["shares"]))) | (~is_leaf & (jumps > 0))
    _require_sound(is_sound.all() and links.min() >= 0 and columns.max() < n_columns)
    return _Splits(
        np.maximum(columns, 0),
        np.where(is_leaf, np.nan, forest["thresholds"]),
        np.where(is_leaf, -1, jumps),
    )


def _leaves(splits: _Splits, roots: Integers, X: Floats) -> Integers:
    """The leaf that each row reaches from each root (trees x rows). A missing value goes right."""
    values, nodes = X.ravel(), np.repeat(roots, len(X))
    row_starts = np.tile(np.arange(0, X.size, X.shape[1]), len(roots))
    leaves, paths = np.empty_like(nodes), np.arange(len(nodes))
    while len(paths):
        for _ in range(LEVELS_BETWEEN_DROPS):
            value = values.take(row_starts + splits.columns.take(nodes))
            goes_right = ~(value <= splits.thresholds.take(nodes))
            jumps = splits.jumps.take(nodes)
            nodes += 1 + goes_right * jumps
        leaves[paths] = nodes
        unfinished = np.flatnonzero(jumps > 0)
        paths, nodes, row_starts = paths[unfinished], nodes[unfinished], row_starts[unfinished]
    return leaves.reshape(len(roots), len(X))


def _is_well_formed(forest: Any) -> bool:
    layout = {
        "sizes": ("i", 1),
        "columns": ("i", 1),
        "thresholds": ("f", 1),
        "links": ("i", 1),
        "shares": ("f", 2),
    }
    parts = forest.items() if isinstance(forest, dict) else ()
    if {name: (a.dtype.kind, a.ndim) for name, a in parts if isinstance(a, np.ndarray)} != layout:
        return False
    sizes = forest["sizes"].tolist()
    lengths = {len(forest[name]) for name in ("columns", "thresholds", "links")}
    return min(sizes, default=0) > 0 and lengths == {sum(sizes)}


def _require_sound(holds: Any) -> None:
    if not holds:
        raise InputError(
            "The model's trees are damaged. Copy its file again, or fit the model again."
        )
