import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from tests.synthetic import shifted_blobs
from viewshift.baselines.source_linear import COSTS, SourceLinear
from viewshift.baselines.source_nn import SourceNN

Xs, ys, Xt, _ = shifted_blobs(noise=2)


def test_source_nn_is_the_nearest_neighbour_rule():
    expected = KNeighborsClassifier(1).fit(Xs, ys).predict(Xt)
    assert np.array_equal(SourceNN().fit(Xs, ys, X_target=Xt).predict(Xt), expected)


def test_source_linear_is_logistic_regression_whatever_the_target():
    model = SourceLinear().fit(Xs, ys, X_target=100 * Xt)
    expected = LogisticRegression(C=model.cost_).fit(Xs, ys).predict_proba(Xt)
    assert model.predict_proba(Xt) == pytest.approx(expected, abs=1e-3)


def test_the_cost_is_the_lowest_that_validates_best():
    labels = np.repeat([0, 1], [24, 6])
    X = labels[:, None] + np.linspace(0, 0.01, 30)[:, None]
    assert SourceLinear().fit(1000 * X, labels, X_target=X).cost_ == COSTS[0]
    separating = [
        cost for cost in COSTS if LogisticRegression(C=cost).fit(X, labels).score(X, labels) == 1
    ]
    assert SourceLinear().fit(X, labels, X_target=X).cost_ == separating[0] > COSTS[0]
