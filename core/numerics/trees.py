"""Decision trees, grown by scikit-learn and kept as plain arrays."""

from typing import TypedDict

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from viewshift.types import Floats, Integers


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
