import numpy as np
import pytest
from sklearn.datasets import make_moons

from tests.subspace_oracles import fit
from tests.synthetic import shifted_blobs
from viewshift.algorithms.auto import first
from viewshift.algorithms.auto.evidence import directions, kappa, principal_frame
from viewshift.algorithms.auto.first import FirstAuto
from viewshift.algorithms.auto.sampling import sample_of_each_class
from viewshift.algorithms.auto.vote import merit, neighbour_walk, smooth
from viewshift.baselines.source_linear import SourceLinear
from viewshift.numerics.graphs import neighbour_average


def far_clusters(n_target=200):
    return shifted_blobs(120, n_target, widths=30, n_classes=4, shift=2.5, noise=1.0)


def test_beats_the_source_alone_on_shifted_clusters():
    data = far_clusters()
    model = fit(FirstAuto(), data)
    assert model.evidence_["objection"] is None
    assert model.score(data.Xt, data.yt) > fit(SourceLinear(), data).score(data.Xt, data.yt) + 0.05


def test_keeps_the_targets_own_class_shares():
    data = shifted_blobs(120, 600, widths=30, n_classes=4, shift=0.5, noise=1.0)
    kept = np.random.default_rng(0).random(600) < np.array([1, 0.3, 0.1, 0])[data.yt]
    data = data._replace(Xt=data.Xt[kept], yt=data.yt[kept])
    model = fit(FirstAuto(), data)
    assert model.evidence_["objection"] is None
    assert model.score(data.Xt, data.yt) > 0.95


def test_a_label_cut_from_one_column_is_left_to_the_source():
    rng = np.random.default_rng(0)
    Xs, Xt = rng.normal(size=(2, 200, 20))
    Xt[:, 0] += 1
    ys = np.digitize(Xs[:, 0], [-0.5, 0.5])
    Xs[::3, 5] = np.nan
    model = FirstAuto().fit(Xs, ys, X_target=Xt)
    assert model.weights_ == {"source-only": 1.0}
    expected = (
        SourceLinear(model.control_["linear"]["cost"]).fit(Xs, ys, X_target=Xt).predict_proba(Xt)
    )
    np.testing.assert_allclose(model.predict_proba(Xt), expected)


def test_curved_classes_in_few_columns_go_to_neighbours():
    X, y = make_moons(400, noise=0.1, random_state=0)
    model = FirstAuto().fit(X[:200], y[:200], X_target=X[200:])
    assert "too few columns" in model.evidence_["objection"]
    assert model.score(X[200:], y[200:]) > 0.97


def test_a_handful_of_target_rows_is_not_clustered():
    assert "too few rows" in fit(FirstAuto(), far_clusters(8)).evidence_["objection"]


def test_rows_past_the_cap_follow_their_neighbours(monkeypatch):
    monkeypatch.setattr(first, "MAX_ROWS", 100)
    data = far_clusters(1000)
    model = fit(FirstAuto(), data)
    assert len(model.shares_) == 100
    assert model.score(data.Xt, data.yt) > 0.95
    np.testing.assert_allclose(model.predict_proba(data.Xt).sum(axis=1), 1)


def test_the_source_sample_keeps_a_rare_class():
    labels = np.r_[np.zeros(999, dtype=int), 1]
    assert np.bincount(labels[sample_of_each_class(labels, 100)]).tolist() == [100, 1]


def test_merit_prefers_the_truth_to_noise_misnamed_clusters_and_one_class():
    Xs, ys, Xt, yt = shifted_blobs(90, 90)
    frame = principal_frame(Xt)
    source, target = directions(Xs, *frame), directions(Xt, *frame)
    noisy = np.where(np.arange(90) % 4, yt, (yt + 1) % 3)
    truth, *others = (
        merit(np.eye(3)[guess], neighbour_walk(target), target, source, ys)
        for guess in (yt, noisy, (yt + 1) % 3, 0 * yt)
    )
    assert truth > max(others) + 0.1


def test_smoothing_solves_its_equation():
    _, _, Xt, yt = shifted_blobs(noise=2)
    walk, votes = neighbour_walk(Xt), np.eye(3)[yt]
    expected = np.linalg.solve(2 * np.eye(50) - walk.toarray(), votes)
    np.testing.assert_allclose(smooth(votes, walk), expected, atol=1e-5)


def test_kappa_discounts_chance():
    first, second = np.eye(2)[[0, 0, 0, 1]], np.eye(2)[[0, 0, 1, 1]]
    assert kappa(first, second) == pytest.approx(0.5)


def test_tied_neighbours_share_the_vote():
    shares = neighbour_average(np.ones((1, 2)), np.zeros((30, 2)), np.eye(2)[[0] * 20 + [1] * 10])
    np.testing.assert_allclose(shares, [[2 / 3, 1 / 3]])
