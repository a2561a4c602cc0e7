import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier

from tests.subspace_oracles import (
    fit,
    mmd_matrix,
    regularised_scores,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.arrls import ARRLS


def scores_of(model, X):
    if model.kernel == "linear":
        return X @ model.coefficients_
    return np.exp(-cdist(X, model.centres_, "sqeuclidean") / 2) @ model.coefficients_


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("kernel", "width"), [("rbf", 12), ("linear", 12), ("linear", 200)])
def test_solves_the_dense_system(form, kernel, width):
    data = shifted_blobs(widths=width, noise=1.5)
    X = unit(np.vstack([data.Xs, data.Xt]))
    first = OneVsRestClassifier(LogisticRegression(fit_intercept=False)).fit(X[:60], data.ys)
    expected = regularised_scores(
        X, data.ys, mmd_matrix(data.ys, first.predict(X[60:]), 3, 1), kernel
    )
    model = ARRLS(kernel).fit(form(data.Xs), data.ys, X_target=form(data.Xt))
    if sparse.issparse(model.centres_):
        model.centres_ = model.centres_.toarray()
    np.testing.assert_allclose(scores_of(model, X), expected, atol=1e-8)
    np.testing.assert_array_equal(model.predict(form(data.Xt)), expected[60:].argmax(axis=1))


def test_without_its_penalties_it_is_kernel_ridge_on_the_source():
    data = shifted_blobs()
    model = fit(ARRLS(mmd_weight=0, graph_weight=0), data)
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5).fit(unit(data.Xs), np.eye(3)[data.ys])
    np.testing.assert_allclose(
        scores_of(model, unit(data.Xt)), ridge.predict(unit(data.Xt)), atol=1e-9
    )
    np.testing.assert_allclose(model.coefficients_[60:], 0, atol=1e-10)
