"""Decision trees, grown by scikit-learn and kept as plain arrays."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.tree._tree import NODE_DTYPE, TREE_LEAF
from sklearn.tree._tree import Tree as SklearnTree

from viewshift.errors import InputError
from viewshift.numerics.matrices import with_narrow_indices
from viewshift.types import Floats, Integers, Matrix


class Tree(TypedDict):
    """One entry per node. Node 0 is the root, and a leaf's children are -1."""

    left: Integers
    right: Integers
    column: Integers
    threshold: Floats
    label: Integers


def fit_tree(X: Floats, labels: Integers, weights: Floats, depth: int) -> Tree:
    # The seed only settles equally good splits.
    model = DecisionTreeClassifier(max_depth=depth, random_state=0)
    with config_context(skip_parameter_validation=True):
        nodes = model.fit(X.astype(np.float32), labels, weights, check_input=False).tree_
    return Tree(
        left=nodes.children_left.copy(),
        right=nodes.children_right.copy(),
        column=np.maximum(nodes.feature, 0),
        threshold=nodes.threshold.copy(),
        label=model.classes_[nodes.value[:, 0].argmax(axis=1)],
    )


def tree_labels(tree: Tree, X: Floats) -> Integers:
    rows, node = np.arange(len(X)), np.zeros(len(X), dtype=np.intp)
    while (inner := tree["left"][node] >= 0).any():
        # The tree was grown on single-precision values.
        goes_left = X[rows, tree["column"][node]].astype(np.float32) <= tree["threshold"][node]
        node = np.where(inner, np.where(goes_left, tree["left"][node], tree["right"][node]), node)
    return tree["label"][node]


N_TREES = 200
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
    for shares, seen in zip(_each_tree(forest, X), model.estimators_samples_, strict=True):
        shares[seen] = 0
        votes += shares
    votes[~votes.any(axis=1)] = 1
    return forest, votes / votes.sum(axis=1, keepdims=True)


def forest_probabilities(forest: Forest, X: Matrix) -> Floats:
    """n x C: what scikit-learn's `predict_proba` gives."""
    return np.asarray(sum(_each_tree(forest, X)) / len(forest["sizes"]))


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
        is_leaf, values = tree.children_left == TREE_LEAF, tree.value[:, 0]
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


def _each_tree(forest: Forest, X: Matrix) -> Iterator[Floats]:
    """Each tree's probabilities, n x C. One tree at a time is held in scikit-learn's bulky form."""
    _require_sound(_is_well_formed(forest))
    rows, ends = _single(X, "C"), np.cumsum(forest["sizes"])
    for start, end in zip(ends - forest["sizes"], ends, strict=True):
        nodes = slice(start, end)
        columns, links = forest["columns"][nodes], forest["links"][nodes]
        is_leaf, left = columns < 0, np.arange(1, len(links) + 1)
        # The compiled walk checks no index. Links that only lead forwards also make it end.
        lowest = np.where(is_leaf, 0, left + 1)
        limit = np.where(is_leaf, len(forest["shares"]), len(links))
        _require_sound(((lowest <= links) & (links < limit) & (columns < X.shape[1])).all())

        table = np.zeros(len(links), NODE_DTYPE)
        table["left_child"] = np.where(is_leaf, TREE_LEAF, left)
        table["right_child"], table["feature"] = links, columns
        table["threshold"] = forest["thresholds"][nodes]
        tree, values = SklearnTree(X.shape[1], np.ones(1, np.intp), 1), np.zeros((len(table), 1, 1))
        tree.__setstate__(
            {"max_depth": 0, "node_count": len(table), "nodes": table, "values": values}
        )
        yield forest["shares"][links[tree.apply(rows)]]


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
