from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from scipy.special import expit

from tests.synthetic import shifted_blobs
from viewshift.baselines import car_objective
from viewshift.baselines.car import CAR
from viewshift.baselines.car_objective import Objective
from viewshift.baselines.consensus_svm import Anchor

RNG = np.random.default_rng(0)
VIEWS = [RNG.random((9, width)) for width in (4, 3)]
WEIGHTS = [[RNG.normal(size=s) for s in ((d, 2), 2, (2, d), d, (2, 2))] for d in (4, 3)]
LABELS = np.array([0, 1, 1, 0, 1])
ORIGINS = [np.zeros(X.shape[1]) for X in VIEWS]
PLAIN = Objective(VIEWS, np.ones((9, 2), dtype=bool), np.eye(2)[LABELS], 0, 0, 0, ORIGINS)
CODES = [expit(X @ view[0] + view[1]) for X, view in zip(VIEWS, WEIGHTS, strict=True)]


def test_the_gradient_matches_finite_differences():
    present = np.arange(18).reshape(9, 2) % 5 > 0
    centres, anchor = [X.mean(axis=0) for X in VIEWS], Anchor(np.array([0.3, 0.7]), 2.0)
    objective = Objective(VIEWS, present, PLAIN.members, 1.3, 0.7, 0.1, centres, anchor)
    weights = [[part.copy() for part in view] for view in WEIGHTS]
    for view, grads in zip(weights, objective(weights)[1], strict=True):
        for part, grad in zip(view, grads, strict=True):
            for index in np.ndindex(part.shape):
                part[index] += 1e-6
                above = objective(weights)[0]
                part[index] -= 2e-6
                assert grad[index] == pytest.approx(
                    (above - objective(weights)[0]) / 2e-6, abs=1e-6
                )
                part[index] += 1e-6


def test_without_labels_or_consensus_it_is_a_plain_auto_encoder():
    parts = zip(VIEWS, CODES, WEIGHTS, strict=True)
    expected = sum(((X - expit(h @ view[2] + view[3])) ** 2).sum() for X, h, view in parts)
    assert PLAIN(WEIGHTS)[0] == pytest.approx(expected)


def test_blocks_of_rows_give_the_same_loss_and_gradient(monkeypatch):
    views, present = [np.tile(X, (9, 1)) for X in VIEWS], np.arange(162).reshape(81, 2) % 5 > 0
    objective = replace(PLAIN, views=views, present=present)
    loss, gradient = objective(WEIGHTS)
    monkeypatch.setattr(car_objective, "BLOCK_VALUES", 1)
    found, grads = objective(WEIGHTS)
    assert found == pytest.approx(loss)
    for ours, whole in zip(chain(*grads), chain(*gradient), strict=True):
        np.testing.assert_allclose(ours, whole)


def test_with_two_classes_the_terms_are_the_papers_binary_ones():
    scores = np.array([h @ view[4] @ [-1, 1] for h, view in zip(CODES, WEIGHTS, strict=True)])
    mean, plain = expit(scores[:, 5:]).mean(axis=0), PLAIN(WEIGHTS)[0]
    consensus = plain - replace(PLAIN, consensus_weight=1)(WEIGHTS)[0]
    assert consensus == pytest.approx((mean**2 + (1 - mean) ** 2).sum())
    logistic = np.log1p(np.exp(-(2 * LABELS - 1) * scores[:, :5])).sum()
    assert replace(PLAIN, label_weight=1)(WEIGHTS)[0] - plain == pytest.approx(logistic)


@pytest.mark.parametrize(("params", "width"), [({"n_starts": 2}, 40), ({"concatenate": True}, 10)])
def test_variants_learn(params, width):
    Xs, ys, Xt, yt = shifted_blobs(widths=(8, 8))
    model = CAR(n_iterations=20, random_state=0, **params).fit(Xs, ys, X_target=Xt)
    assert model.score(Xt, yt) > 0.9
    assert model.transform(Xt).shape == (50, width)
    assert model.history_[-1]["loss"] < model.history_[0]["loss"]


def test_the_codes_of_a_wide_view_do_not_saturate():
    Xs, ys, Xt, yt = shifted_blobs(50, 100, 1000, n_classes=10, noise=1.0)
    Xs, Xt = np.exp(Xs), np.exp(Xt)
    model = CAR(n_iterations=30, random_state=0).fit(Xs, ys, X_target=Xt)
    assert model.transform(Xt).std(axis=0).min() > 0.05
    assert model.score(Xt, yt) > 0.8


def test_the_balance_term_keeps_a_moved_target_from_taking_one_class():
    Xs, ys, Xt, _ = shifted_blobs(60, 600, 6, shift=0, noise=1.2)
    Xs, Xt = np.c_[Xs, np.zeros(60)], np.c_[Xt, np.ones(600)]
    papers, ours = (
        np.bincount(CAR(random_state=0, **params).fit(Xs, ys, X_target=Xt).predict(Xt)).max()
        for params in ({"balance_weight": 0}, {})
    )
    assert papers > 0.9 * len(Xt) > 1.5 * ours
