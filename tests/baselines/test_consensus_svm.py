import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import expit, softmax
from sklearn.svm import LinearSVC

from tests.synthetic import shifted_blobs
from viewshift.baselines.consensus_svm import ConsensusSVM, consensus, objective, vote_shares


def with_gaps():
    data = shifted_blobs(widths=(4, 3), noise=1.5)
    data.Xs[0][:7] = data.Xt[1][:9] = np.nan
    return data


def test_gradient_matches_finite_differences():
    Xs, ys, Xt, _ = with_gaps()
    model = ConsensusSVM()
    problem = model._prepare(Xs, ys, Xt, None)
    terms = [model._terms(problem, view) for view in range(2)]
    fixed = terms, vote_shares(problem.target.present, np.ones(2, dtype=bool)), 0.7, 0.4
    point = np.random.default_rng(0).normal(size=27)
    numeric = optimize.approx_fprime(point, lambda x: objective(x, *fixed)[0], 1e-7)
    np.testing.assert_allclose(objective(point, *fixed)[1], numeric, atol=1e-4)


@pytest.mark.parametrize(
    ("width", "convert"), [(5, np.array), (90, np.array), (5, sparse.csr_array)]
)
def test_no_consensus_gives_independent_svms(width, convert):
    Xs, ys, Xt, _ = shifted_blobs(widths=(width, 3), noise=2.0)
    model = ConsensusSVM(consensus_weight=0, tolerance=1e-13, max_iter=2000)
    model.fit([convert(X) for X in Xs], ys, X_target=[convert(X) for X in Xt])
    for source, target, W in zip(Xs, Xt, model.weights_, strict=True):
        scale = np.vstack([source, target]).std(axis=0)
        # A large constant column leaves liblinear's intercept all but unpenalised.
        svm = LinearSVC(dual=False, tol=1e-12, intercept_scaling=100).fit(source / scale, ys)
        expected = svm.decision_function(target / scale)
        np.testing.assert_allclose(target @ W[:-1] + W[-1], expected, atol=0.01)


def test_consensus_lies_between_0_and_1_and_is_the_binary_term_for_two_classes():
    scores = 5 * np.random.default_rng(0).normal(size=(3, 4, 200))
    shares = np.full((3, 200), 1 / 3)
    values, _ = consensus(scores, shares)
    assert 0 <= values.min() < values.max() <= 1
    mean = expit(scores[:, 1] - scores[:, 0]).mean(axis=0)
    np.testing.assert_allclose(consensus(scores[:, :2], shares)[0], (2 * mean - 1) ** 2)


def test_the_objective_falls_and_is_the_stated_one():
    Xs, ys, Xt, _ = shifted_blobs(widths=(4, 3), noise=1.5)
    model = ConsensusSVM().fit(Xs, ys, X_target=Xt)
    expected = -0.25 * np.sum((3 * (model.predict_proba(Xt) ** 2).sum(axis=1) - 1) / 2)
    for source, target, W in zip(Xs, Xt, model.weights_, strict=True):
        margins = (2 * np.eye(3)[ys] - 1) * (source @ W[:-1] + W[-1])
        expected += np.sum((W[:-1].T * np.vstack([source, target]).std(axis=0)) ** 2) / 2
        expected += np.sum(np.maximum(1 - margins, 0) ** 2)
    assert model.history_[-1]["objective"] == pytest.approx(expected)
    assert expected < model.history_[0]["objective"]
    np.testing.assert_array_equal(model.class_counts_, np.bincount(model.predict(Xt)))


def test_a_missing_view_has_no_vote():
    Xs, ys, Xt, _ = with_gaps()
    model = ConsensusSVM().fit(Xs, ys, X_target=Xt)
    W = model.weights_[0]
    expected = softmax(Xt[0][:9] @ W[:-1] + W[-1], axis=1)
    np.testing.assert_allclose(model.predict_proba(Xt)[:9], expected)
