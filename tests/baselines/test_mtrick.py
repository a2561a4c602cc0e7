from itertools import islice, pairwise

import numpy as np
import pytest
from scipy import sparse

from viewshift.baselines.mtrick import (
    factorise,
    rows_to_one,
    topics_of_words,
    update_clusters,
    update_memberships,
)


@pytest.fixture
def parts():
    rng = np.random.default_rng(0)
    Xs, Xt = rng.poisson(0.7, (2, 21, 15))
    Gt, F = rows_to_one(rng.random((21, 3))), rows_to_one(rng.random((15, 4)))
    return Xs / Xs.sum(), np.eye(3)[np.arange(21) % 3], Xt / Xt.sum(), Gt, F


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_passes_follow_the_literal_updates_and_keep_rows_on_the_simplex(parts, convert):
    Xs, Gs, Xt, Gt, Fs = parts
    Ft, S, b = Fs, np.full((3, 4), 1 / 3), 1.5
    for found, value in islice(factorise(convert(Xs), Gs, convert(Xt), Gt, Fs, b), 20):
        Fs = rows_to_one(Fs * np.sqrt(Xs.T @ Gs @ S / (Fs @ S.T @ Gs.T @ Gs @ S)))
        Ft = rows_to_one(Ft * np.sqrt(Xt.T @ Gt @ S / (Ft @ S.T @ Gt.T @ Gt @ S)))
        Gt = rows_to_one(Gt * np.sqrt(Xt @ Ft @ S.T / (Gt @ S @ Ft.T @ Ft @ S.T)))
        loss = Gs.T @ Gs @ S @ Fs.T @ Fs + b * Gt.T @ Gt @ S @ Ft.T @ Ft
        S = S * np.sqrt((Gs.T @ Xs @ Fs + b * Gt.T @ Xt @ Ft) / loss)
        np.testing.assert_allclose(found, Gt)
        np.testing.assert_allclose(found.sum(axis=1), 1)
        assert found.min() >= 0
        errors = np.sum((Xs - Gs @ S @ Fs.T) ** 2) + b * np.sum((Xt - Gt @ S @ Ft.T) ** 2)
        assert value == pytest.approx(errors)


def test_updates_never_raise_the_error_before_renormalisation(parts):
    _, _, X, G, F = parts
    S, errors = np.random.default_rng(1).random((3, 4)), []
    for _ in range(15):
        F = update_clusters(F, S, G.T @ X, G.T @ G)
        errors.append(np.linalg.norm(X - G @ S @ F.T))
        G = update_memberships(G, X, F @ S.T)
        errors.append(np.linalg.norm(X - G @ S @ F.T))
    assert all(after < before for before, after in pairwise(errors))


def test_plsa_separates_two_vocabularies_alike_for_sparse_and_dense_rows():
    X = np.kron(np.eye(2), np.random.default_rng(0).poisson(3, (60, 20)))
    dense, stored = (
        topics_of_words(rows, 2, 50, np.random.default_rng(0)) for rows in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(stored, dense, atol=1e-5)
    np.testing.assert_allclose(dense @ dense.T, np.kron(np.eye(2), np.ones((20, 20))), atol=1e-3)
