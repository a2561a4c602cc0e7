import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from tests.synthetic import shifted_blobs
from viewshift.numerics.linear_models import fit_linear, linear_scores


@pytest.mark.parametrize("n_classes", [2, 3])
def test_arrays_answer_as_scikit_learn_does_and_never_give_an_absent_class(n_classes):
    X, y, new, _ = shifted_blobs(n_classes=n_classes, noise=2)
    scores = linear_scores(fit_linear(X, y + 1, n_classes + 1), new)
    assert np.allclose(softmax(scores, 1)[:, 1:], LogisticRegression().fit(X, y).predict_proba(new))
    scores = linear_scores(fit_linear(sparse.csr_array(X), y + 1, 4, "squared hinge"), new)
    assert np.array_equal(scores.argmax(axis=1) - 1, LinearSVC(dual=False).fit(X, y).predict(new))


@pytest.mark.parametrize("loss", ["logistic", "one-vs-rest logistic", "squared hinge"])
def test_a_weight_counts_as_copies_of_the_row(loss):
    rng = np.random.default_rng(0)
    X, labels, copies = rng.normal(size=(30, 3)), np.arange(30) % 3, rng.integers(1, 4, 30)
    weighted = fit_linear(X, labels, 3, loss, weights=copies.astype(float))
    repeated = fit_linear(X.repeat(copies, axis=0), labels.repeat(copies), 3, loss)
    np.testing.assert_allclose(weighted["weights"], repeated["weights"], atol=1e-3)
