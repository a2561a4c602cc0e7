import numpy as np
import pytest
from sklearn.decomposition import sparse_encode

from tests.synthetic import shifted_blobs
from viewshift.baselines.tsc import TSC, Coder
from viewshift.numerics.graphs import binary_graph, laplacian
from viewshift.numerics.matrices import unit_rows
from viewshift.numerics.mmd import mean_gap


@pytest.fixture
def parts():
    Xs, _, Xt, _ = shifted_blobs(20, 30)
    X = unit_rows(np.vstack([Xs, Xt]))
    atoms = unit_rows(np.random.default_rng(0).normal(size=(8, 12)))
    return X, atoms, laplacian(binary_graph(X, 3)), mean_gap(20, 30)


def test_without_mmd_and_graph_the_code_step_is_the_lasso(parts):
    X, atoms, L, gap = parts
    found = Coder(X, 0 * L, gap, 0.0, 0.1, 8).improve(np.zeros((50, 8)), atoms, 500)
    np.testing.assert_allclose(found, sparse_encode(X, atoms, alpha=0.05), atol=1e-4)


@pytest.mark.parametrize("mmd", [10.0, 1e5])
def test_the_code_step_reaches_the_optimum_of_plain_fista(parts, mmd):
    X, atoms, L, gap = parts
    M = mmd * np.outer(gap, gap) + L.toarray()
    step = 1 / (2 * (np.linalg.norm(atoms, 2) ** 2 + np.linalg.norm(M, 2)))
    S = ahead = np.zeros((50, 8))
    for count in range(5000):
        moved = ahead - 2 * step * ((ahead @ atoms - X) @ atoms.T + M @ ahead)
        previous, S = S, np.sign(moved) * np.maximum(np.abs(moved) - 0.1 * step, 0)
        ahead = S + count / (count + 3) * (S - previous)
    expected = np.sum((X - S @ atoms) ** 2) + np.trace(S.T @ M @ S) + 0.1 * np.abs(S).sum()
    coder = Coder(X, L, gap, mmd, 0.1, 8)
    found = coder.improve(np.zeros((50, 8)), atoms, 150)
    assert coder.objective(found, atoms) == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(found, S, atol=5e-3)


def test_the_objective_falls_every_round_and_atoms_stay_in_the_ball():
    Xs, ys, Xt, _ = shifted_blobs()
    model = TSC(n_atoms=16, max_iter=100, cost=1.0, random_state=0).fit(Xs, ys, X_target=Xt)
    values = [entry["objective"] for entry in model.history_]
    assert 3 < len(values) < 100
    assert np.diff(values).max() < 0
    assert np.linalg.norm(model.atoms_, axis=1).max() <= 1 + 1e-6


def test_mmd_closes_the_gap_and_an_unseen_row_takes_its_neighbours_code():
    Xs, ys, Xt, _ = shifted_blobs(shift=1.0)
    gaps = []
    for weight in (0, 1e5):
        model = TSC(n_atoms=16, mmd_weight=weight, cost=1.0, random_state=0).fit(
            Xs, ys, X_target=Xt
        )
        gap = model.transform(Xs, "source").mean(axis=0) - model.transform(Xt).mean(axis=0)
        gaps.append(np.linalg.norm(gap))
    assert gaps[1] < gaps[0] / 100
    np.testing.assert_array_equal(model.transform(Xt + 1e-3), model.transform(Xt))
