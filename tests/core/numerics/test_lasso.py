import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import ElasticNet, Lasso

from viewshift.numerics.lasso import sparse_codes
from viewshift.numerics.matrices import unit_rows


def problem(n_atoms, width, n_rows=12):
    rng = np.random.default_rng(0)
    return (unit_rows(rng.normal(size=(height, width))) for height in (n_rows, n_atoms))


def objective(X, dictionary, codes, sparsity):
    return ((X - codes @ dictionary) ** 2).sum(axis=1) + sparsity * np.abs(codes).sum(axis=1)


@pytest.mark.parametrize("non_negative", [True, False])
@pytest.mark.parametrize(("n_atoms", "width"), [(8, 30), (25, 25), (40, 10)])
def test_objective_equals_coordinate_descent(n_atoms, width, non_negative):
    X, dictionary = problem(n_atoms, width)
    oracle = Lasso(0.1 / (2 * width), fit_intercept=False, positive=non_negative, tol=1e-12)
    expected = oracle.set_params(max_iter=100_000).fit(dictionary.T, X.T).coef_
    codes = sparse_codes(X, dictionary, 0.1, non_negative, tolerance=1e-7)
    assert (codes.min() >= 0) == non_negative
    np.testing.assert_allclose(
        objective(X, dictionary, codes, 0.1), objective(X, dictionary, expected, 0.1), rtol=1e-8
    )


def test_orthonormal_atoms_give_soft_thresholding():
    codes = sparse_codes(np.array([[1.0, -2.0, 0.1]]), np.eye(3), 0.4, False, tolerance=1e-10)
    np.testing.assert_allclose(codes, [[0.8, -1.8, 0]], atol=1e-9)


def test_default_tolerance_bounds_the_optimality_conditions():
    X, dictionary = problem(40, 10)
    codes = sparse_codes(X, dictionary, 0.1)
    grad = (X - codes @ dictionary) @ dictionary.T - 0.05
    assert grad.max() <= 1e-4
    assert np.abs(grad[codes > 1e-3]).max() <= 1e-4


def test_a_code_does_not_depend_on_other_rows():
    X, dictionary = problem(300, 12, n_rows=230)
    X[::2] *= 5
    together = sparse_codes(X, dictionary, 0.3, tolerance=1e-2)
    for row in (0, 1, 229):
        alone = sparse_codes(X[[row]], dictionary, 0.3, tolerance=1e-2)
        np.testing.assert_allclose(alone[0], together[row], atol=1e-10)


def test_sparse_rows_get_the_same_codes():
    X, dictionary = problem(8, 30)
    codes = sparse_codes(sparse.csr_array(X), dictionary, 0.1)
    np.testing.assert_allclose(codes, sparse_codes(X, dictionary, 0.1), atol=1e-12)


def test_empty_rows_and_atoms_get_no_weight():
    X, dictionary = problem(8, 30)
    X[0], dictionary[3] = 0, 0
    codes = sparse_codes(X, dictionary, 0.1)
    assert codes.any()
    assert not codes[0].any()
    assert not codes[:, 3].any()
    assert not sparse_codes(X, 0 * dictionary, 0.1).any()


@pytest.mark.parametrize("non_negative", [True, False])
@pytest.mark.parametrize(("n_atoms", "width"), [(8, 30), (20, 10), (200, 2)])
def test_with_a_ridge_the_codes_are_the_elastic_nets(n_atoms, width, non_negative):
    X, dictionary = problem(n_atoms, width)
    dictionary[1] = dictionary[0]
    dictionary *= 3
    l1, l2 = 0.1 / (2 * width), 0.05 * 3**2 / width
    oracle = ElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), fit_intercept=False, tol=1e-12)
    expected = oracle.set_params(positive=non_negative, max_iter=100_000).fit(dictionary.T, X.T)
    codes = sparse_codes(X, dictionary, 0.1, non_negative, tolerance=1e-9, ridge=0.05)
    np.testing.assert_allclose(codes, expected.coef_, atol=1e-6)


@pytest.mark.parametrize("ridge", [0, 0.05])
@pytest.mark.parametrize("non_negative", [True, False])
def test_thin_products_take_the_same_steps(non_negative, ridge):
    X, dictionary = problem(60, 5)
    short, general = (
        sparse_codes(
            X, dictionary, 0.3, non_negative, max_steps=50, ridge=ridge, thin_products=thin
        )
        for thin in (True, False)
    )
    assert general.any()
    np.testing.assert_allclose(short, general, atol=1e-10)
