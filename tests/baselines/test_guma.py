import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests.synthetic import shifted_blobs
from viewshift.baselines.guma import (
    GUMA,
    Structure,
    assign,
    fit_projections,
    geodesics,
    improve_matching,
    sample_alike,
)
from viewshift.numerics.graphs import binary_graph


def distances_within(X):
    return geodesics(X, binary_graph(X, 4))


def relaxed(Ka, Kb, F):
    c, Q = F.sum(axis=0), Kb**2
    return np.sum((Ka @ F - F @ Kb) ** 2) + c @ Q @ c - c @ Q.sum(axis=1)


@pytest.fixture
def sets():
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(14, 3)), rng.normal(size=(22, 3))
    return distances_within(A), distances_within(B), 0.02 * cdist(A, B), rng.permutation(22)[:14]


def test_both_forms_of_the_structure_term_agree_on_a_matching(sets):
    Ka, Kb, distances, match = sets
    F = np.eye(22)[match]
    exact = np.sum((Ka - F @ Kb @ F.T) ** 2)
    assert relaxed(Ka, Kb, F) == pytest.approx(exact)
    _, values = improve_matching(Structure(Ka, Kb), distances, match, 0)
    assert values == [pytest.approx(exact / 14 + np.vdot(distances, F))]


def test_frank_wolfe_follows_the_literal_form_and_never_rises(sets):
    Ka, Kb, distances, match = sets
    found, values = improve_matching(Structure(Ka, Kb), distances, match, 8)
    assert len(values) == 9
    assert np.diff(values).max() < 0

    def value(F):
        return relaxed(Ka, Kb, F) / 14 + np.vdot(distances, F)

    F, Q = np.eye(22)[match], Kb**2
    for expected in values[1:]:
        R = Ka @ F - F @ Kb
        gradient = (2 * (Ka @ R - R @ Kb) + 2 * Q @ F.sum(axis=0) - Q.sum(axis=1)) / 14 + distances
        direction = np.eye(22)[assign(gradient)] - F
        a, b, _ = np.polyfit([0, 0.5, 1], [value(F + t * direction) for t in (0, 0.5, 1)], 2)
        F = F + (min(-b / (2 * a), 1) if a > 0 else 1) * direction
        assert value(F) == pytest.approx(expected)
    np.testing.assert_array_equal(found, assign(-F))


def test_a_permuted_copy_is_matched_exactly_from_a_wrong_start():
    rng = np.random.default_rng(1)
    A, order = rng.normal(size=(30, 3)), rng.permutation(30)
    B = A[order]
    start = assign(cdist(A + 0.5 * rng.normal(size=A.shape), B))
    assert (order[start] != np.arange(30)).any()
    structure = Structure(distances_within(A), distances_within(B))
    match, _ = improve_matching(structure, np.zeros((30, 30)), start, 50)
    np.testing.assert_array_equal(order[match], np.arange(30))


def test_projections_undo_a_linear_map():
    rng = np.random.default_rng(0)
    A = rng.normal(size=(40, 5))
    B = A @ rng.normal(size=(5, 5))
    Pa, Pb = fit_projections(A, B, np.zeros((5, 5)), np.zeros((5, 5)), 3)
    np.testing.assert_allclose(A @ Pa, B @ Pb, atol=1e-5)
    np.testing.assert_allclose(2 * (A @ Pa).T @ (A @ Pa), np.eye(3), atol=1e-4)


def test_geodesics_follow_edges_and_join_repeated_rows():
    X = np.array([[0.0], [0.0], [1.0], [3.0], [50.0], [51.0]])
    K = geodesics(X, binary_graph(X, 1))
    np.testing.assert_allclose(K[0], [0, 0, 1 / 3, 1, 1, 1], atol=1e-9)
    assert K[4, 5] == pytest.approx(1 / 3)


@pytest.mark.parametrize("sizes", [(90, 150), (150, 90)])
def test_a_capped_alignment_labels_every_row(sizes):
    Xs, ys, Xt, yt = shifted_blobs(*sizes, noise=0.3)
    model = GUMA(n_components=2, max_matches=40, max_candidates=70).fit(Xs, ys, X_target=Xt)
    assert np.mean(model.predict(Xt) == yt) > 0.95


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [((400, 480), (300, 360)), ((200, 958), (200, 958)), ((500, 60000), (200, 1200))],
)
def test_sampling_keeps_the_ratio_of_the_sets_while_enough_rows_remain(sizes, expected):
    A, B = sample_alike(*(np.zeros((n, 1)) for n in sizes), 300, 1200)
    assert (len(A), len(B)) == expected
