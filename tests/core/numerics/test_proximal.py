import numpy as np
import pytest

from viewshift.numerics import proximal


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
@pytest.mark.parametrize("threshold", [0, 2.2, 100])
def test_singular_values_shrink_as_by_the_svd(shape, threshold):
    A = np.random.default_rng(0).normal(size=shape)
    U, s, Vt = np.linalg.svd(A, full_matrices=False)
    expected = U * np.maximum(s - threshold, 0) @ Vt
    assert np.allclose(proximal.shrink_singular_values(A, threshold), expected)


def test_entries_and_rows_shrink_to_no_less_than_zero():
    A = np.array([[3, -4], [0.5, 0], [0, 0]])
    assert np.allclose(proximal.shrink_entries(A, 1), [[2, -3], [0, 0], [0, 0]])
    assert np.allclose(proximal.shrink_rows(A, 1), [[2.4, -3.2], [0, 0], [0, 0]])


def test_no_corner_of_the_simplex_is_a_better_direction():
    A = np.random.default_rng(0).normal(size=(30, 5))
    P = proximal.project_on_simplex(A)
    assert (P >= 0).all()
    assert np.allclose(P.sum(axis=1), 1)
    assert np.allclose((A - P).max(axis=1), ((A - P) * P).sum(axis=1))
