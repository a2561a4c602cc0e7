"""The default method, against the control that a user would otherwise reach for."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier

from viewshift.algorithms import Auto

pytestmark = pytest.mark.speed


def test_auto_takes_at_most_three_times_as_long_as_200_extra_trees(compare):
    X, y = make_classification(100_000, 50, n_informative=15, n_classes=3, random_state=0)
    X_source, y_source, X_target, y_target = X[:20_000], y[:20_000], X[20_000:] + 0.2, y[20_000:]
    ours, theirs = compare(
        lambda: Auto().fit(X_source, y_source, X_target=X_target).predict(X_target),
        lambda: ExtraTreesClassifier(200, random_state=0).fit(X_source, y_source).predict(X_target),
        measured=1 / 3,
        slack=0,
        rounds=2,
    )
    assert np.mean(ours == y_target) > np.mean(theirs == y_target) - 0.02
