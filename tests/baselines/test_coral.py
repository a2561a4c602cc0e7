import numpy as np
import pytest
from scipy import linalg, sparse

from tests.subspace_oracles import (
    fit,
)
from tests.synthetic import shifted_blobs
from viewshift.baselines.coral import CORAL, covariance_power
from viewshift.errors import NotApplicableError
from viewshift.numerics.cost_search import fit_scaled_linear


@pytest.mark.parametrize("width", [12, 80])
def test_the_map_carries_one_covariance_to_the_other(width):
    data = shifted_blobs(widths=width)
    A = fit(CORAL(0.5), data).transform(np.eye(width), "source")
    Cs, Ct = (np.cov(X.T) + 0.5 * np.eye(width) for X in (data.Xs, data.Xt))
    np.testing.assert_allclose(A.T @ Cs @ A, Ct, atol=1e-8)
    np.testing.assert_allclose(A, np.linalg.solve(linalg.sqrtm(Cs), linalg.sqrtm(Ct)), atol=1e-8)


def test_equal_domains_are_left_alone():
    data = shifted_blobs()
    model = fit(CORAL(), data._replace(Xt=data.Xs))
    np.testing.assert_allclose(model.transform(data.Xs, "source"), data.Xs, atol=1e-10)


def test_the_svm_learns_wide_data_far_from_the_origin():
    data = shifted_blobs(widths=80, shift=0)
    model = CORAL(1e6).fit(data.Xs + 20, data.ys, X_target=data.Xt + 20)
    assert model.score(data.Xt + 20, data.yt) == 1


def test_wide_sparse_data_that_would_not_fit_once_dense_is_refused(monkeypatch):
    X = sparse.random_array((60, 20_000), density=0.001, rng=0, format="csr")
    monkeypatch.setenv("VIEWSHIFT_MEMORY_GB", "0.03")
    with pytest.raises(NotApplicableError, match="CORAL"):
        CORAL().fit(X, np.arange(60) % 2, X_target=X)


@pytest.mark.parametrize(("ridge", "precision"), [(0.5, np.float32), (1e-6, np.float64)])
def test_large_data_takes_single_precision_only_where_the_ridge_allows(ridge, precision):
    X = np.random.default_rng(0).normal(size=(200, 220))
    axes, gains = covariance_power(X, ridge, -0.5)
    root = np.eye(220) + (axes * gains) @ axes.T
    assert axes.dtype == precision
    whitened = root @ (np.cov(X.T) / ridge + np.eye(220)) @ root
    np.testing.assert_allclose(whitened, np.eye(220), atol=1e-4)


@pytest.mark.parametrize(("height", "width"), [(60, 12), (60, 80), (210, 200)])
def test_the_svm_is_that_of_the_transformed_source(height, width):
    data = shifted_blobs(height, height, widths=width)
    model = fit(CORAL(cost=0.01), data)
    aligned = model.transform(data.Xs, "source")
    expected = fit_scaled_linear(aligned, data.ys, len(model.classes_), "squared hinge", 0.01)
    # The solver stops within 1e-6 of the least objective, so its weights agree to about the root.
    error = linalg.norm(model.model_["weights"] - expected["weights"])
    assert error < 5e-3 * linalg.norm(expected["weights"])
