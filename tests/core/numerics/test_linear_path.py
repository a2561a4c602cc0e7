import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax

from tests.synthetic import shifted_blobs
from viewshift.numerics import linear_path
from viewshift.numerics.folds import stratified_folds
from viewshift.numerics.linear_models import fit_linear, linear_scores
from viewshift.numerics.linear_path import scores_along_path, weights_at

LOSSES = ["logistic", "one-vs-rest logistic", "squared hinge"]
COSTS = (0.01, 0.1)


def assert_as_fitted_alone(X, labels, n_classes, loss, used, given=None, costs=COSTS):
    path = scores_along_path(X if given is None else given, labels, n_classes, loss, costs, used)
    for cost, tables in zip(COSTS, path, strict=True):
        for rows, scores in zip(used, tables, strict=True):
            expected = linear_scores(fit_linear(X[rows], labels[rows], n_classes, loss, cost), X)
            assert np.array_equal(np.isinf(scores.T), np.isinf(expected))
            np.testing.assert_allclose(softmax(scores.T, 1), softmax(expected, 1), atol=5e-3)


def problem(n_classes=3, width=5):
    X, labels, _, _ = shifted_blobs(30, 3, width, n_classes=n_classes, noise=2)
    return X, labels, ~np.array(list(stratified_folds(labels, 2)))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("n_classes", "width", "form"),
    [(2, 5, np.asarray), (3, 50, np.asarray), (3, 5, sparse.csr_array)],
)
def test_each_subset_gets_the_model_that_scikit_learn_fits_to_it(loss, n_classes, width, form):
    X, labels, used = problem(n_classes, width)
    assert_as_fitted_alone(form(X), labels, n_classes, loss, used)


@pytest.mark.parametrize("loss", LOSSES)
def test_subsets_may_lack_classes(loss):
    X, labels, _ = problem()
    assert_as_fitted_alone(X, labels, 4, loss, np.array([labels > 0, labels == 1]))


def test_rows_too_many_to_rotate_get_the_same_models(monkeypatch):
    monkeypatch.setattr(linear_path, "MOST_AXES", 2)
    X, labels, used = problem()
    assert_as_fitted_alone(X, labels, 3, "logistic", used)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_beyond_single_precision_change_nothing(unit):
    X, labels, used = problem()
    costs = [cost / unit**2 for cost in COSTS]
    assert_as_fitted_alone(X, labels, 3, "logistic", used, given=unit * (X + 1e6), costs=costs)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_weights_on_all_rows_are_scikit_learns(loss, n_classes):
    X, labels, _ = problem(n_classes)
    X -= X.mean(axis=0)
    model = fit_linear(X, labels, n_classes, loss, 0.1)
    expected = np.vstack([model["weights"], model["intercepts"]])
    np.testing.assert_allclose(weights_at(X, labels, n_classes, loss, 0.1), expected, atol=3e-3)
