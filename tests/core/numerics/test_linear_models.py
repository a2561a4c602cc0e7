import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.svm import LinearSVC

from tests.synthetic import shifted_blobs
from viewshift.numerics.linear_models import (
    fit_linear,
    held_out_scores,
    linear_scores,
    stratified_folds,
)
from viewshift.numerics.linear_path import scores_along_path


@pytest.mark.parametrize("n_classes", [2, 3])
def test_arrays_answer_as_scikit_learn_does_and_never_give_an_absent_class(n_classes):
    X, y, new, _ = shifted_blobs(n_classes=n_classes, noise=2)
    scores = linear_scores(fit_linear(X, y + 1, n_classes + 1), new)
    assert np.allclose(softmax(scores, 1)[:, 1:], LogisticRegression().fit(X, y).predict_proba(new))
    scores = linear_scores(fit_linear(sparse.csr_array(X), y + 1, 4, "squared hinge"), new)
    assert np.array_equal(scores.argmax(axis=1) - 1, LinearSVC(dual=False).fit(X, y).predict(new))


def test_folds_hold_out_each_row_once_and_spread_each_class():
    labels = np.array([0, 1, 0, 2, 1, 0, 0, 1, 0, 0])
    folds = np.array(list(stratified_folds(labels, 3)))
    assert (folds.sum(axis=0) == 1).all()
    assert [np.bincount(labels[fold])[:2].tolist() for fold in folds] == [[2, 1]] * 3


@pytest.mark.parametrize("loss", ["logistic", "one-vs-rest logistic", "squared hinge"])
def test_a_weight_counts_as_copies_of_the_row(loss):
    rng = np.random.default_rng(0)
    X, labels, copies = rng.normal(size=(30, 3)), np.arange(30) % 3, rng.integers(1, 4, 30)
    weighted = fit_linear(X, labels, 3, loss, weights=copies.astype(float))
    repeated = fit_linear(X.repeat(copies, axis=0), labels.repeat(copies), 3, loss)
    np.testing.assert_allclose(weighted["weights"], repeated["weights"], atol=1e-3)


@pytest.mark.parametrize("solver", [{}, {"solver": scores_along_path}], ids=["fits", "path"])
def test_either_solver_scores_a_row_by_the_model_of_the_other_folds(solver):
    X, y, _, _ = shifted_blobs(n_classes=3, noise=2)
    folds = [(np.flatnonzero(~out), np.flatnonzero(out)) for out in stratified_folds(y, 3)]
    costs = (0.01, 0.1)
    path = held_out_scores(X, y, 3, "logistic", costs, 3, **solver)
    for cost, scores in zip(costs, path, strict=True):
        model = LogisticRegression(C=cost)
        expected = cross_val_predict(model, X, y, cv=folds, method="predict_proba")
        np.testing.assert_allclose(softmax(scores, 1), expected, atol=5e-3)
