import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from tests.synthetic import shifted_blobs
from viewshift.numerics import logistic


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("width", "form"), [(5, np.asarray), (200, np.asarray), (200, sparse.csr_array)]
)
def test_it_stops_where_scikit_learn_does_even_far_from_the_minimum(
    width, form, n_classes, intercept
):
    X, labels, _, _ = shifted_blobs(24, 4, width, n_classes=n_classes, noise=2)
    weights = np.linspace(0, 2, len(X))
    slopes, intercepts = logistic.fit_logistic(form(X), labels, 100, intercept, weights)
    expected = LogisticRegression(C=100, fit_intercept=intercept).fit(X, labels, weights)
    np.testing.assert_allclose(slopes.T, expected.coef_, atol=1e-6)
    np.testing.assert_allclose(intercepts, expected.intercept_, atol=1e-6)


def test_running_out_of_steps_is_reported(monkeypatch):
    monkeypatch.setitem(logistic.OPTIONS, "maxiter", 2)
    X, labels, _, _ = shifted_blobs()
    with pytest.warns(ConvergenceWarning, match="ran out of steps"):
        logistic.fit_logistic(X, labels, 1, True, None)
