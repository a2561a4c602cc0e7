import numpy as np
import pytest
from scipy import sparse

from tests.synthetic import shifted_blobs
from viewshift.algorithms.mvt_dae import dictionaries
from viewshift.algorithms.mvt_dae.dictionaries import (
    learn_dictionaries,
    starting_mixtures,
    view_codes,
)
from viewshift.numerics.matrices import unit_rows
from viewshift.views import Views, pooled

CODING = {"non_negative": False, "ridge": 0.01, "thin_products": True}


def source(n_rows=30, share_missing=0.2):
    blocks = shifted_blobs(n_source=n_rows, widths=(9, 50, 12)).Xs
    present = np.random.default_rng(0).random((n_rows, 3)) >= share_missing
    return Views(tuple(map(unit_rows, blocks)), present)


def learn(views, n_atoms=6, rank_weights=(10, 0.3, 0.3), n_passes=5):
    return learn_dictionaries(views, n_atoms, rank_weights, n_passes, np.random.default_rng(0))


def shrink_by_svd(tensor, mode, threshold):
    moved = np.moveaxis(tensor, mode, 0)
    U, values, Vt = np.linalg.svd(moved.reshape(len(moved), -1), full_matrices=False)
    shrunk = (U * np.maximum(values - threshold, 0)) @ Vt
    return np.moveaxis(shrunk.reshape(moved.shape), 0, mode)


def literal_dictionaries(views, n_atoms, rank_weights, n_passes):
    mixtures = starting_mixtures(views.present, n_atoms, np.random.default_rng(0))
    rows = list(zip(views.blocks, views.present.T, strict=True))
    D = [unit_rows(mixtures[:, has] @ X[has]) for X, has in rows]
    T, A = np.zeros((2, 3, len(rows), len(views), n_atoms))
    identity = np.eye(n_atoms)
    for _ in range(n_passes):
        S = (T - A).mean(axis=0)
        for v, (X, has) in enumerate(rows):
            right = X[has] @ D[v].T + (T - A)[:, v, has].sum(axis=0)
            codes = S[v, has] = right @ np.linalg.inv(D[v] @ D[v].T + 3 * identity)
            delta = dictionaries.DAMPING * (codes**2).sum() / n_atoms
            system = codes.T @ codes + delta * identity
            D[v] = np.linalg.solve(system, codes.T @ X[has] + delta * D[v])
        for m, weight in enumerate(rank_weights):
            T[m] = shrink_by_svd(S + A[m], m, weight * np.sqrt(len(views) / 500) / 2)
            A[m] += S - T[m]
    return D


# The views have fewer columns than rows, and more; 11 atoms outnumber the columns of one.
@pytest.mark.parametrize("n_atoms", [6, 11])
@pytest.mark.parametrize("rank_weights", [(10, 0.3, 0.3), (1, 0.5, 2), (0, 0, 0)])
def test_equals_the_literal_updates(rank_weights, n_atoms):
    found, _ = learn(source(), n_atoms, rank_weights)
    expected = literal_dictionaries(source(), n_atoms, rank_weights, 5)
    np.testing.assert_allclose(np.hstack(found), np.hstack(expected), atol=1e-3)


def test_without_the_rank_terms_it_converges_to_the_truncated_svd():
    views = source(share_missing=0)
    _, history = learn(views, n_atoms=3, rank_weights=(0, 0, 0), n_passes=500)
    best = sum((np.linalg.svd(X, compute_uv=False)[3:] ** 2).sum() for X in views.blocks)
    assert len(history) < 500
    assert history[-1]["error"] == pytest.approx(best / len(views), rel=1e-2)


def test_the_view_modes_weight_makes_the_views_codes_agree():
    def agreement(weight):
        views = source(60, share_missing=0)
        atoms, _ = learn(views, rank_weights=(weight, 0, 0), n_passes=20)
        codes = view_codes(views, atoms, 0.05, CODING)
        return np.corrcoef(codes[:, 0].ravel(), codes[:, 2].ravel())[0, 1]

    assert agreement(10) > agreement(0) + 0.05


def test_what_fills_a_missing_view_is_never_read():
    views = source()
    pairs = zip(views.blocks, views.present.T, strict=True)
    spoilt = Views(tuple(np.where(has[:, None], X, 99) for X, has in pairs), views.present)
    atoms, _ = learn(views)
    np.testing.assert_array_equal(np.hstack(learn(spoilt)[0]), np.hstack(atoms))
    codes = view_codes(spoilt, atoms, 0.05, CODING)
    assert not codes[~views.present].any()
    largest = np.array(
        [row[has].max(axis=0) for row, has in zip(codes, views.present, strict=True) if has.any()]
    )
    assert largest.min() < 0
    np.testing.assert_array_equal(pooled(codes, views.present)[views.present.any(axis=1)], largest)
    assert not pooled(codes, np.zeros_like(views.present)).any()


@pytest.mark.parametrize("n_atoms", [6, 11])
def test_sparse_views_give_the_same_atoms(n_atoms):
    views = source()
    found, _ = learn(Views(tuple(map(sparse.csr_array, views.blocks)), views.present), n_atoms)
    np.testing.assert_allclose(np.hstack(found), np.hstack(learn(views, n_atoms)[0]), atol=1e-4)


def test_atoms_may_outnumber_the_rows():
    found, _ = learn(source(8), n_atoms=20)
    expected = literal_dictionaries(source(8), 20, (10, 0.3, 0.3), 5)
    np.testing.assert_allclose(np.hstack(found), np.hstack(expected), atol=1e-3)
