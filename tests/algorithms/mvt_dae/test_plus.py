import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import expit

from tests.synthetic import shifted_blobs
from viewshift.algorithms.mvt_dae.estimator import MVTDAE
from viewshift.algorithms.mvt_dae.ordinal import fit_ordinal, likeliest_share, ordinal_probabilities
from viewshift.algorithms.mvt_dae.plus import MVTDAEPlus
from viewshift.algorithms.mvt_dae.self_training import (
    hide_views,
    neighbourhoods,
    smoothed,
    walk_across_views,
    with_neighbours,
    with_views_hidden,
)
from viewshift.numerics.networks import Network
from viewshift.sharing import SharedStages
from viewshift.views import Views, pooled

BLOBS = shifted_blobs(90, 150, widths=(10, 14, 8), n_classes=5, shift=0.8)


def levels(n_rows, seed):
    """Four levels, cut at -3, 0 and 3 from twice the first column plus logistic noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 12))
    return X, np.digitize(2 * X[:, 0] + rng.logistic(size=n_rows), [-3, 0, 3])


def fit(Xs, ys, Xt, method=MVTDAEPlus, **changes):
    settings = {"n_steps": 100, "batch_size": 32, "learning_rate": 5e-3, "random_state": 0}
    return method(**settings | changes).fit(Xs, ys, X_target=Xt)


def test_ordinal_model_recovers_the_law_of_its_data_in_any_units():
    X, y = levels(4000, seed=0)
    model = fit_ordinal(10 * X + 5, y, 4)
    np.testing.assert_allclose(10 * model["weights"], [2] + [0] * 11, atol=0.08)
    expected = -np.diff([1, *expit(2 - np.array([-3, 0, 3])), 0])
    found = ordinal_probabilities(model, 10 * np.eye(1, 12) + 5)
    np.testing.assert_allclose(found[0], expected, atol=0.03)


def test_ordinal_model_takes_sparse_rows_and_constant_columns():
    X, y = levels(200, seed=0)
    X[:, 3] = 7
    model = fit_ordinal(sparse.csr_array(X), y, 4)
    assert model["weights"][3] == 0
    np.testing.assert_allclose(model["weights"], fit_ordinal(X, y, 4)["weights"], atol=1e-2)


def test_likeliest_share_is_how_often_the_first_is_right():
    first, second = np.tile([1.0, 0], (10, 1)), np.tile([0, 1.0], (10, 1))
    assert likeliest_share(first, second, np.repeat([0, 1], [7, 3])) == pytest.approx(0.7)


def test_the_ordinal_model_is_used_on_levels_and_not_on_unordered_classes():
    (Xs, ys), (Xt, yt) = levels(300, seed=0), levels(500, seed=1)
    ordered = fit(Xs, ys, Xt)
    assert ordered.ordinal_share_ == 1
    assert ordered.score(Xt, yt) > fit(Xs, ys, Xt, ordinal=False).score(Xt, yt)
    assert fit(*BLOBS[:3]).ordinal_share_ == 0


def test_words_are_levels_only_if_the_user_says_so():
    (Xs, ys), (Xt, _) = levels(300, seed=0), levels(100, seed=1)
    words = np.array(["a", "b", "c", "d"])[ys]
    assert fit(Xs, words, Xt).ordinal_share_ == 0
    assert fit(Xs, words, Xt, ordered_classes=True).ordinal_share_ == 1
    assert fit(Xs, 5 * (ys + 1), Xt).ordinal_share_ == 1
    assert fit(Xs, ys, Xt, ordered_classes=False).ordinal_share_ == 0


def test_without_its_additions_it_is_mvt_dae():
    bare, plain = fit(*BLOBS[:3], linear_share=0, n_neighbours=0), fit(*BLOBS[:3], MVTDAE)
    np.testing.assert_array_equal(bare.predict_proba(BLOBS.Xt), plain.predict_proba(BLOBS.Xt))


def test_in_the_harness_it_takes_mvt_daes_network_and_predicts_the_same(monkeypatch):
    alone = fit(*BLOBS[:3], n_atoms=8, n_steps=10)
    with SharedStages().in_use():
        fit(*BLOBS[:3], MVTDAE, n_atoms=8, n_steps=10)
        monkeypatch.delattr(Network, "update")
        second = fit(*BLOBS[:3], n_atoms=8, n_steps=10)
    assert second.history_ == alone.history_
    np.testing.assert_array_equal(second.predict_proba(BLOBS.Xt), alone.predict_proba(BLOBS.Xt))


def test_neighbours_overrule_a_lone_doubter_through_the_views_that_it_has():
    side = np.arange(80) % 2
    rows = np.eye(2)[side] + 0.05 * np.random.default_rng(0).random((80, 2))
    present = np.ones((80, 2), bool)
    present[0, 1] = present[1] = False
    # Rows 0 and 1 doubt their class. Where row 0 lacks a view, the filling resembles the other one.
    views = Views((rows, np.vstack([rows[1], rows[1:]])), present)
    own = np.eye(2)[side]
    own[:2] = [[0.3, 0.7], [0.7, 0.3]]
    found = with_neighbours(views, own, neighbourhoods(views, own, 10))
    assert found[0, 0] > 0.55
    np.testing.assert_array_equal(found[1], own[1])
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_it_makes_under_half_of_mvt_daes_errors_on_shifted_clusters():
    def errors(method):
        models = (fit(*BLOBS[:3], method, n_atoms=14, random_state=seed) for seed in range(5))
        return sum(1 - model.score(BLOBS.Xt, BLOBS.yt) for model in models)

    assert errors(MVTDAEPlus) < errors(MVTDAE) / 2


def test_self_training_beats_mvt_dae_on_clusters_with_one_view_a_row_and_uneven_classes():
    rows = np.flatnonzero((BLOBS.yt < 2) | (np.arange(150) % 2 == 0))
    kept = np.arange(len(rows))[:, None] % 3
    Xt = [np.where(kept == v, X[rows], np.nan) for v, X in enumerate(BLOBS.Xt)]
    for_clusters = {"joint_dictionaries": True, "view_dropout": 0.5, "self_training_weight": 1.0}
    self_trained, plain = (
        fit(BLOBS.Xs, BLOBS.ys, Xt, n_atoms=14, **changes).score(Xt, BLOBS.yt[rows])
        for changes in (for_clusters, {"method": MVTDAE})
    )
    assert self_trained > plain + 0.05


def test_the_walk_links_only_rows_that_share_a_view():
    present = np.repeat([[True, False], [False, True], [False, False]], [8, 8, 1], axis=0)
    rows = np.random.default_rng(0).random((17, 3))
    walk = walk_across_views(Views((rows, rows), present), 3, n_classes=1).toarray()
    np.testing.assert_allclose(walk.sum(axis=1), 1)
    assert (walk.diagonal()[:16] < 1).all()
    assert not walk[:8, 8:].any()
    assert not walk[8:16, :8].any()
    assert walk[16, 16] == 1


def test_smoothing_nears_the_closed_form_of_label_propagation():
    rng = np.random.default_rng(0)
    walk = walk_across_views(Views((rng.random((30, 4)),), np.ones((30, 1), dtype=bool)), 5, 1)
    probabilities = rng.dirichlet(np.ones(3), size=30)
    expected = np.linalg.solve(np.eye(30) - 0.9 * walk, 0.1 * probabilities)
    np.testing.assert_allclose(smoothed(probabilities, walk), expected, atol=0.01)


def test_hiding_keeps_one_view_and_invents_none():
    rng = np.random.default_rng(0)
    present = torch.tensor(rng.random((4000, 3)) < 0.7).float()
    shown = hide_views(present, 0.5, rng)[:, :, 0]
    assert (shown <= present).all()
    assert torch.equal(shown.any(dim=1), present.any(dim=1))
    # Each of three is kept half of the time, and one more in the eighth of rows that keep none.
    assert shown[present.all(dim=1)].sum(dim=1).mean() == pytest.approx(1.5 + 1 / 8, abs=0.06)
    assert torch.equal(hide_views(present, 0, rng)[:, :, 0], present)


def test_a_hidden_view_has_no_part_in_the_pooled_codes():
    rng = np.random.default_rng(0)
    codes = torch.tensor(rng.normal(size=(50, 3, 4))).float()
    rows = (codes, torch.tensor(rng.random((50, 3)) < 0.6).float(), None)
    (batch,) = with_views_hidden([rows], [rows], 0.5, rng)
    expected = pooled(codes.numpy(), batch.present.numpy() == 1)
    np.testing.assert_array_equal(batch.pooled_source, expected)
    assert batch.pooled_target.min() < 0
