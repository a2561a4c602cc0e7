from unittest.mock import Mock

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from tests.algorithms.dlrc.literal import literal_stack
from tests.algorithms.dlrc.problems import relative_error
from tests.synthetic import shifted_blobs
from viewshift.algorithms.dlrc import stack
from viewshift.algorithms.dlrc.codes import RIDGE
from viewshift.algorithms.dlrc.estimator import DLRC
from viewshift.algorithms.dlrc.stack import structure_matrix
from viewshift.errors import InputError, NotApplicableError
from viewshift.sharing import SharedStages

Xs, ys, Xt, yt = shifted_blobs(36, 40, noise=1.0)


@pytest.mark.parametrize(
    ("params", "width"),
    [({}, 12), ({}, 100), ({"structure_distances": "input"}, 12), ({"unit_codes": False}, 12)],
    ids=str,
)
def test_the_stack_equals_the_literal_algorithm(params, width):
    Xs, ys, Xt, _ = shifted_blobs(36, 40, width, noise=1.0)
    model = DLRC(**params).fit(Xs, ys, X_target=Xt)
    found = np.vstack([model.transform(Xs, "source"), model.transform(Xt)])
    expected = literal_stack(model, Xs, ys, Xt)
    # The order of the source rows, and so of the codes' entries, is the estimator's own.
    assert relative_error(found @ found.T, expected @ expected.T) < 1e-4
    nearest = cdist(expected[len(Xs) :], expected[: len(Xs)]).argmin(axis=1)
    np.testing.assert_array_equal(model.predict(Xt), ys[nearest])


def test_a_narrow_kernel_points_at_the_nearest_source_row_of_the_class():
    points = np.array([[0.0], [10], [4], [3]])
    H = structure_matrix(points, np.array([0, 0, 1, 0]), n_source=3, bandwidth=1e-3)
    np.testing.assert_array_equal(H, [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0]])


@pytest.mark.parametrize("width", [12, 60])
def test_an_unseen_row_gets_the_ridge_map_of_the_codes_and_its_nearest_label(width):
    Xs, ys, Xt, _ = shifted_blobs(36, 80, width, noise=2.0)
    seen, unseen = Xt[:40], Xt[40:]
    model = DLRC(n_layers=2).fit(Xs, ys, X_target=seen)
    ridge = Ridge(RIDGE, fit_intercept=False).fit(normalize(seen), model.transform(seen))
    codes = model.transform(unseen)
    assert relative_error(codes, ridge.predict(normalize(unseen))) < 1e-4
    nearest = cdist(codes, model.transform(Xs, "source")).argmin(axis=1)
    np.testing.assert_array_equal(model.predict(unseen), ys[nearest])


def test_a_row_of_zeros_leaves_the_codes_finite():
    blank = np.vstack([np.zeros(Xt.shape[1]), Xt])
    codes = DLRC(n_layers=1).fit(Xs, ys, X_target=blank).transform(blank)
    np.testing.assert_allclose(np.linalg.norm(codes[1:], axis=1), 1, rtol=1e-5)
    assert np.isfinite(codes[0]).all()


def test_history_has_every_pass_and_each_layer_is_reported():
    stages = []
    model = DLRC(n_layers=3, n_passes=4).fit(Xs, ys, X_target=Xt, callback=stages.append)
    places = [(entry["step"], entry["layer"], entry["pass"]) for entry in model.history_]
    assert places == [(step + 1, step // 4 + 1, step % 4 + 1) for step in range(12)]
    assert [stage.step for stage in stages] == [4, 8, 12]
    for depth, stage in enumerate(stages, start=1):
        shallower = DLRC(n_layers=depth, n_passes=4).fit(Xs, ys, X_target=Xt)
        np.testing.assert_array_equal(stage.predictions, shallower.predict(Xt[stage.rows]))


def test_stacks_that_share_their_layers_solve_each_once_and_give_what_they_would_alone(monkeypatch):
    def outcomes():
        changes = [{"n_layers": 2}, {"n_layers": 3}, {"n_layers": 1}, {"bandwidth": 0.5}]
        models = [DLRC(**{"n_layers": 1, **some}).fit(Xs, ys, X_target=Xt) for some in changes]
        return [(model.transform(Xt).tolist(), model.history_) for model in models]

    alone = outcomes()
    monkeypatch.setattr(stack, "solve_layer", solve := Mock(wraps=stack.solve_layer))
    with SharedStages().in_use():
        assert outcomes() == alone
    assert solve.call_count == 4


def test_rows_past_the_cap_are_labelled_nearly_as_well():
    Xs, ys, Xt, yt = shifted_blobs(45, 600)
    capped = DLRC(max_target_rows=60).fit(Xs, ys, X_target=Xt)
    assert len(capped.codes_["target"]) == 60
    assert capped.score(Xt, yt) > DLRC().fit(Xs, ys, X_target=Xt).score(Xt, yt) - 0.03


def test_the_seed_moves_nothing():
    first, second = (DLRC(random_state=seed).fit(Xs, ys, X_target=Xt) for seed in (0, 1))
    np.testing.assert_array_equal(first.transform(Xt), second.transform(Xt))
    assert not first.is_stochastic


def test_an_absent_device_and_too_little_memory_are_refused(monkeypatch):
    with pytest.raises(InputError, match="no device"):
        DLRC(device="cuda:99").fit(Xs, ys, X_target=Xt)
    monkeypatch.setenv("VIEWSHIFT_MEMORY_GB", "1e-5")
    with pytest.raises(NotApplicableError, match="max_target_rows"):
        DLRC().fit(Xs, ys, X_target=Xt)
