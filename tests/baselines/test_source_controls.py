import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from tests.synthetic import shifted_blobs
from viewshift.baselines.source_linear import COSTS, SourceLinear
from viewshift.baselines.source_nn import SourceNN
from viewshift.numerics.folds import stratified_folds

Xs, ys, Xt, _ = shifted_blobs(noise=2)


def test_source_nn_is_the_nearest_neighbour_rule():
    expected = KNeighborsClassifier(1).fit(Xs, ys).predict(Xt)
    assert np.array_equal(SourceNN().fit(Xs, ys, X_target=Xt).predict(Xt), expected)


def test_source_linear_is_logistic_regression_whatever_the_target():
    model = SourceLinear().fit(Xs, ys, X_target=100 * Xt)
    expected = LogisticRegression(C=model.cost_).fit(Xs, ys).predict_proba(Xt)
    assert model.predict_proba(Xt) == pytest.approx(expected, abs=1e-3)


def test_the_cost_is_the_lowest_within_a_standard_error_of_the_best_log_loss():
    problem = SourceLinear()._prepare(Xs, ys, Xt, None)
    X, labels = problem.source.matrix, problem.labels
    folds = [(np.flatnonzero(~out), np.flatnonzero(out)) for out in stratified_folds(labels, 3)]
    held_out = (
        cross_val_predict(
            LogisticRegression(C=cost, max_iter=999), X, labels, cv=folds, method="predict_proba"
        )
        for cost in COSTS
    )
    losses = np.array([-np.log(table[np.arange(len(X)), labels]) for table in held_out])
    means = losses.mean(axis=1)
    limit = means.min() + losses[means.argmin()].std() / np.sqrt(len(X))
    chosen = np.flatnonzero(means <= limit)[0]
    assert 0 < chosen < means.argmin()
    assert SourceLinear().fit(Xs, ys, X_target=Xt).cost_ == COSTS[chosen]


def test_source_linear_is_sure_of_well_separated_classes():
    X, y, target, _ = shifted_blobs(noise=0.3, shift=0)
    assert SourceLinear().fit(X, y, X_target=target).predict_proba(target).max(axis=1).mean() > 0.95
