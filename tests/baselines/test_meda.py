import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.subspace_oracles import (
    features_of,
    fit,
    flow_kernel,
    mmd_matrix,
    nearest,
    principal,
    regularised_scores,
    unit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.arrls import ARRLS
from viewshift.baselines.meda import MEDA, estimate_balance


@pytest.mark.parametrize("mu", [0.2, 1.0])
def test_equals_the_dense_iteration_on_the_kernels_full_root(mu):
    data = shifted_blobs(noise=1.5)
    values, vectors = np.linalg.eigh(flow_kernel(principal(data.Xs, 4), principal(data.Xt, 4)))
    X = unit(np.vstack([data.Xs, data.Xt]) @ (vectors * np.sqrt(values.clip(min=0))) @ vectors.T)
    pseudo_labels = nearest(X, data.ys)
    for _ in range(10):
        scores = regularised_scores(
            X, data.ys, mmd_matrix(data.ys, pseudo_labels, 3 * (1 - mu), mu)
        )
        pseudo_labels = scores[60:].argmax(axis=1)
    model = fit(MEDA(4, balance=mu), data)
    kernel = np.exp(-cdist(features_of(model, data), model.centres_, "sqeuclidean") / 2)
    np.testing.assert_allclose(kernel @ model.coefficients_, scores, atol=1e-6)


def test_one_balanced_pass_is_arrls_on_the_same_features():
    data = shifted_blobs(noise=1.5)
    model = fit(MEDA(4, n_iterations=1), data)
    mapped = data._replace(Xs=model.transform(data.Xs), Xt=model.transform(data.Xt))
    expected = fit(ARRLS(first_labels="nearest"), mapped).predict(mapped.Xt)
    np.testing.assert_array_equal(model.predict(data.Xt), expected)


def test_the_balance_follows_where_the_domains_differ():
    Xs, ys, Xt, yt = shifted_blobs(300, 300, n_classes=2, shift=0)
    assert estimate_balance(Xs, ys, Xt, 1 - yt) > 0.8
    assert estimate_balance(Xs, ys, Xt + 10, yt) == pytest.approx(0.5)
    assert 0 < fit(MEDA(4, balance=None), shifted_blobs()).balance_ < 1
