import numpy as np
import pytest
from scipy import sparse

from viewshift.numerics.subspaces import fix_signs, principal_axes


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(40, 16), (16, 40)])
@pytest.mark.parametrize("k", [2, 9])
def test_axes_match_the_svd(form, shape, k):
    X = np.random.default_rng(0).random(shape)
    _, s, Vt = np.linalg.svd(X - X.mean(axis=0))
    values, axes = principal_axes(form(X), k)
    assert np.allclose(values, s[:k] ** 2)
    assert np.allclose(axes, fix_signs(-Vt[:k].T))


@pytest.mark.parametrize("n_rows", [5, 50])
def test_low_rank_gives_fewer_axes_but_never_none(n_rows):
    rng = np.random.default_rng(0)
    axes = principal_axes(rng.random((n_rows, 2)) @ rng.random((2, 30)), 10)[1]
    assert np.allclose(axes.T @ axes, np.eye(2))
    assert np.linalg.norm(principal_axes(np.ones((n_rows, 30)), 10)[1]) == pytest.approx(1)
