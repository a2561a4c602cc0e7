from functools import cache
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from scipy import sparse

from tests.algorithms.dlrc.literal import literal_layer, moments
from tests.algorithms.dlrc.problems import blob_input, fast_layer, layer_input, relative_error
from tests.synthetic import shifted_blobs
from viewshift.algorithms.dlrc import layer
from viewshift.algorithms.dlrc import linear_algebra as thresholding
from viewshift.algorithms.dlrc.denoiser import fit_denoiser
from viewshift.algorithms.dlrc.estimator import DLRC
from viewshift.algorithms.dlrc.frames import Frame, GrowingFrame
from viewshift.algorithms.dlrc.linear_algebra import WarmThresholder
from viewshift.algorithms.dlrc.stack import structure_matrix
from viewshift.numerics.proximal import shrink_singular_values

WIDTHS = {"d < ns": 12, "d = ns": 45, "ns < d < n": 70, "d > n": 160}
FRAMES = [Frame, GrowingFrame]
VARIANTS = [
    {},
    {"exact_unlabelled": True},
    {"structure_weight": 0},
    {"corruption": 0},
    {"corruption": 0.9, "denoising_weight": 0.001},
    {"penalty": 1, "penalty_growth": 2, "n_passes": 25},
]


def settings_of(**parameters):
    return DLRC(**parameters).layer_settings()


@pytest.fixture
def force(monkeypatch):
    """`force(kind)` makes layers of any shape run in that frame. It lists those made."""
    choose, made = layer._choose_frame, []
    monkeypatch.setattr(layer, "_choose_frame", lambda *a: made.append(choose(*a)) or made[-1])

    def run(kind):
        monkeypatch.setattr(layer, "SOURCE_ROWS_PER_MAP_ROW", 0)
        monkeypatch.setattr(layer, "MIN_GROWING_SOURCE", 0 if kind is GrowingFrame else np.inf)
        return made

    return run


def assert_equal_layers(found, expected):
    assert relative_error(found.Z, expected.Z) < 1e-4
    # H sees W X through distances beside a bandwidth of 1, and a tiny lambda takes W X to 0.
    products, wanted = found.WX.T @ found.WX, expected.WX.T @ expected.WX
    assert np.linalg.norm(products - wanted) < 1e-3 * np.linalg.norm(wanted) + 1e-7
    np.testing.assert_allclose(found.residuals, expected.residuals, rtol=1e-2, atol=1e-4)


@cache
def deep_input():
    """What a third layer is given: short codes, with a few strong directions and many faint."""
    Xs, ys, Xt, _ = shifted_blobs(120, 90, 10)
    model = DLRC(n_layers=2, unit_codes=False).fit(Xs, ys, X_target=Xt)
    rows = np.vstack([model.transform(Xs, "source"), model.transform(Xt)])[:, 120:]
    return rows.T, structure_matrix(rows[:120], ys, 120, 1.0)


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
@pytest.mark.parametrize("shape", WIDTHS)
def test_the_fast_layer_equals_the_literal_one_in_every_frame(force, shape, parameters):
    X, H = blob_input(45, 60, WIDTHS[shape], n_pseudo=20)
    settings = settings_of(**parameters)
    expected = literal_layer(X, H, settings)
    for kind in FRAMES:
        made = force(kind)
        assert_equal_layers(fast_layer(X, H, settings), expected)
        assert type(made[-1]) is kind


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
@pytest.mark.parametrize("n_target", [60, 120])
def test_a_first_layer_on_wide_data_may_repeat_a_sample(n_target, parameters):
    (X, H), settings = blob_input(45, n_target, 70), settings_of(**parameters)
    # With a repeated sample, the source spans fewer directions than it has samples.
    X[:, 1] = X[:, 0]
    assert_equal_layers(fast_layer(X, H, settings), literal_layer(X, H, settings))


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
def test_a_frame_that_grows_finds_the_faint_directions_that_matter(force, parameters):
    (X, H), settings = deep_input(), settings_of(**parameters)
    force(GrowingFrame)
    assert_equal_layers(fast_layer(X, H, settings), literal_layer(X, H, settings))


def test_a_frame_grows_on_both_sides_yet_stays_small(force):
    X, H = deep_input()
    made = force(GrowingFrame)
    fast_layer(X, H, settings_of())
    n_outputs, n_inputs = fit_denoiser(X, 0.5).P.shape
    assert n_outputs < len(made[-1].X) < n_inputs
    assert len(made[-1].X) < len(made[-1].H) < len(H)


@pytest.mark.parametrize("bandwidth", [0.01, 0.2])
def test_a_frame_that_grows_holds_a_structure_of_high_rank(force, bandwidth):
    X, _ = blob_input(90, 60, 6)
    H = structure_matrix(X.T[:90], shifted_blobs(90, 60, 6).ys, 90, bandwidth)
    force(GrowingFrame)
    assert_equal_layers(fast_layer(X, H, settings_of()), literal_layer(X, H, settings_of()))


def test_sparse_input_gives_the_literal_codes():
    Xs, ys, Xt, _ = shifted_blobs(30, 30, 150)
    Xt[:5] = Xs[:5]
    X, H = layer_input(sparse.csr_array(Xs * (Xs > 1)), ys, sparse.csr_array(Xt * (Xt > 1)))
    expected = literal_layer(X.toarray(), H, settings_of()).Z
    assert relative_error(fast_layer(X, H, settings_of()).Z, expected) < 1e-4


def test_dropping_directions_of_a_deep_layer_leaves_its_codes():
    X, H = deep_input()
    assert max(fit_denoiser(X, 0.5).P.shape) < 100
    expected = literal_layer(X, H, settings_of()).Z
    assert relative_error(fast_layer(X, H, settings_of()).Z, expected) < 1e-4


def test_the_moments_are_those_of_explicit_corruption():
    X, _ = blob_input(10, 10, 5)
    copies = np.tile(X, 20_000)
    corrupted = copies * (np.random.default_rng(0).random(copies.shape) > 0.3)
    P, Q = moments(X, 0.3)
    assert relative_error(copies @ corrupted.T / 20_000, P) < 0.01
    assert relative_error(corrupted @ corrupted.T / 20_000, Q) < 0.01


def test_given_passes_enough_the_layer_meets_its_constraints_and_stops():
    X, H = blob_input(30, 30, 8)
    residuals = fast_layer(X, H, settings_of(n_passes=200, tolerance=1e-5)).residuals
    assert 10 < len(residuals) < 200
    assert max(residuals[-1]) < 1e-5 <= max(residuals[-2])


@pytest.mark.parametrize("widest_block", [0, 0.5, 1])
def test_the_thresholder_follows_a_rank_that_jumps(monkeypatch, widest_block):
    monkeypatch.setattr(thresholding, "WIDEST_BLOCK", widest_block)
    rng = np.random.default_rng(0)
    A = rng.normal(size=(60, 60)) * 0.9 ** np.arange(60) @ rng.normal(size=(60, 90)) / 60
    tensor = torch.as_tensor(A, dtype=torch.float32)
    threshold = WarmThresholder(tensor, 1e-5)
    for level in (100, 0.9 * np.linalg.norm(A), 0.5, 0.01, 0.3, 1e-5):
        left, right = threshold(tensor, level)
        error = (left @ right).numpy() - shrink_singular_values(A, level)
        assert np.linalg.norm(error) < 1e-4 * np.linalg.norm(A)


def test_the_thresholder_stops_soon_on_a_matrix_of_very_low_rank(monkeypatch):
    labels = torch.arange(400) % 3
    blocks = (labels[:200, None] == labels) / 66.0
    sweep = Mock(wraps=thresholding._ritz_triplets)
    monkeypatch.setattr(thresholding, "_ritz_triplets", sweep)
    left, _ = WarmThresholder(blocks, 1e-3)(blocks, 0.2)
    assert left.shape[1] == 3
    assert sweep.call_count <= 4


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize("shape", [*WIDTHS, "deep"])
def test_cuda_agrees_with_the_cpu(force, shape, kind):
    X, H = blob_input(45, 60, WIDTHS[shape], 20) if shape in WIDTHS else deep_input()
    force(kind)
    on_cpu, on_cuda = (fast_layer(X, H, settings_of(), device).Z for device in ("cpu", "cuda"))
    assert relative_error(on_cuda, on_cpu) < 1e-4
