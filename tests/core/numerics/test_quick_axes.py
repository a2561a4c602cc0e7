import numpy as np
import pytest

from viewshift.numerics.subspaces import principal_axes, quick_principal_axes

X = np.random.default_rng(0).normal(size=(210, 200)) * 0.9 ** np.arange(200)


@pytest.mark.parametrize(
    "rows",
    [X, X.T, 1e30 * (X + 1e6), X * np.r_[1e5, np.ones(199)], X[:, :3] @ X[:3], 0 * X],
    ids=["tall", "wide", "huge", "one large column", "low rank", "constant"],
)
def test_the_axes_are_those_of_double_precision(rows):
    np.testing.assert_allclose(quick_principal_axes(rows, 8), principal_axes(rows, 8)[1], atol=1e-4)
