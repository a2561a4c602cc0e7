import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import expit, softmax
from sklearn.svm import LinearSVC

from tests.synthetic import shifted_blobs
from viewshift.baselines.consensus_svm import (
    Anchor,
    ConsensusSVM,
    consensus,
    objective,
    vote_shares,
)
from viewshift.benchmarks.suites import SUITES

PLAIN = {"standardise": True, "balance_weight": 0}


def with_gaps():
    data = shifted_blobs(widths=(4, 3), noise=1.5)
    data.Xs[0][:7] = data.Xt[1][:9] = np.nan
    return data


def test_gradient_matches_finite_differences():
    Xs, ys, Xt, _ = with_gaps()
    model = ConsensusSVM()
    problem = model._prepare(Xs, ys, Xt, None)
    terms = [model._terms(problem, view) for view in range(2)]
    anchor = Anchor(np.array([0.2, 0.3, 0.5]), 2.0)
    fixed = terms, vote_shares(problem.target.present, np.ones(2, dtype=bool)), 0.7, 0.4, anchor
    point = np.random.default_rng(0).normal(size=27)
    numeric = optimize.approx_fprime(point, lambda x: objective(x, *fixed)[0], 1e-7)
    np.testing.assert_allclose(objective(point, *fixed)[1], numeric, atol=1e-4)


@pytest.mark.parametrize(
    ("width", "convert"), [(5, np.array), (90, np.array), (5, sparse.csr_array)]
)
def test_no_consensus_gives_independent_svms(width, convert):
    Xs, ys, Xt, _ = shifted_blobs(widths=(width, 3), noise=2.0)
    model = ConsensusSVM(**PLAIN, consensus_weight=0, tolerance=1e-13, max_iter=2000)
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
    model = ConsensusSVM(**PLAIN).fit(Xs, ys, X_target=Xt)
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


def moved_sideways():
    """Overlapping classes, and a target that has moved in a column which the source hardly uses."""
    Xs, ys, Xt, yt = shifted_blobs(60, 600, 6, shift=0, noise=1.2)
    return np.c_[Xs, np.zeros(60)], ys, np.c_[Xt, np.full(600, 8.0)], yt


def test_the_papers_reward_gives_a_moved_target_one_class_and_the_balance_term_stops_it():
    Xs, ys, Xt, yt = moved_sideways()
    papers, ours, independent = (
        ConsensusSVM(**params).fit(Xs, ys, X_target=Xt)
        for params in ({"balance_weight": 0}, {}, {"consensus_weight": 0})
    )
    assert papers.class_counts_.max() > 0.95 * len(Xt)
    assert ours.score(Xt, yt) > independent.score(Xt, yt) - 0.03 > 0.6


def test_with_a_view_variance_the_units_of_a_view_do_not_matter():
    Xs, ys, Xt, _ = shifted_blobs(widths=(4, 3), noise=1.5)
    expected = ConsensusSVM(view_variance=3).fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    Xs, Xt = ([1000 * X[0], X[1] / 50] for X in (Xs, Xt))
    found = ConsensusSVM(view_variance=3).fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("task", ["MNIST->OptDigits", "OptDigits->MNIST"])
def test_errors_of_the_size_of_rounding_change_no_label(task):
    drawn, rng = SUITES["digits-offline"].draw(task, 0), np.random.default_rng(0)

    def fitted():
        source, target = (
            [view * (1 + 1e-15 * rng.normal(size=view.shape)) for view in domain.views.values()]
            for domain in (drawn.source, drawn.target)
        )
        model = ConsensusSVM().fit(source, drawn.source.labels, X_target=target)
        return model.predict_proba(target)

    first, second = fitted(), fitted()
    np.testing.assert_allclose(first, second, atol=1e-5)
    np.testing.assert_array_equal(first.argmax(axis=1), second.argmax(axis=1))


@pytest.mark.parametrize("n_target", [15, 60])
def test_a_wide_view_reaches_in_its_span_what_it_does_in_its_columns(n_target):
    Xs, ys, Xt, _ = shifted_blobs(18, n_target, 40, noise=2.0)
    # The rescaled view has a penalty strong enough for both forms to find the same minimum.
    model = ConsensusSVM(tolerance=1e-13, view_variance=3)
    spanned, plain = (
        model.fit(form(Xs), ys, X_target=form(Xt)).weights_[0]
        for form in (np.array, sparse.csr_array)
    )
    np.testing.assert_allclose(spanned, plain, atol=1e-4)
