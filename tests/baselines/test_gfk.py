import numpy as np
import pytest
from scipy import linalg, sparse
from sklearn.cross_decomposition import PLSRegression

from tests.subspace_oracles import (
    fit,
    flow_kernel,
    principal,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.gfk import GFK


def kernel_of(model):
    return model.projection_ @ model.projection_.T


def test_the_kernel_is_the_integral_along_the_path():
    data = shifted_blobs()
    G = kernel_of(fit(GFK(4), data))
    expected = flow_kernel(principal(data.Xs, 4), principal(data.Xt, 4))
    np.testing.assert_allclose(G, expected, atol=1e-10)
    assert np.trace(G) == pytest.approx(4)


def test_swapping_the_domains_changes_nothing():
    data = shifted_blobs()
    swapped = GFK(4).fit(data.Xt, data.yt, X_target=data.Xs)
    np.testing.assert_allclose(kernel_of(swapped), kernel_of(fit(GFK(4), data)), atol=1e-10)


def test_equal_domains_give_the_projector():
    data = shifted_blobs()
    P = principal(data.Xs, 4)
    G = kernel_of(fit(GFK(4), data._replace(Xt=data.Xs)))
    np.testing.assert_allclose(G, P @ P.T, atol=1e-10)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_pls_subspace_is_scikit_learns(form):
    data = shifted_blobs()
    pls = PLSRegression(4, scale=False, tol=1e-20, max_iter=5000).fit(data.Xs, np.eye(3)[data.ys])
    G = kernel_of(GFK(4, "pls").fit(form(data.Xs), data.ys, X_target=form(data.Xt)))
    np.testing.assert_allclose(G, flow_kernel(pls.x_weights_, principal(data.Xt, 4)), atol=1e-6)


def test_the_chosen_dimension_is_the_first_that_disagrees_fully():
    data = shifted_blobs(widths=60)
    pooled = np.vstack([data.Xs, data.Xt])

    def disagreement(k):
        pairs = [(principal(X, k), principal(pooled, k)) for X in (data.Xs, data.Xt)]
        return np.mean([np.sin(linalg.subspace_angles(*pair).max()) for pair in pairs])

    expected = next(k for k in range(1, 30) if round(disagreement(k), 2) == 1)
    assert fit(GFK(None), data).n_components_ == expected
