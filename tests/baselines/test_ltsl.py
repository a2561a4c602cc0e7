from itertools import islice

import numpy as np
import pytest

from tests.baselines.low_rank import nuclear_norm, svt
from tests.synthetic import shifted_blobs
from viewshift.baselines.ltsl import LTSL, improve_projection, scatter_cost, solve
from viewshift.numerics.proximal import shrink_rows


def literal_passes(Xs, Xt, U, k, l1, l2, trace=True):
    """With the whole nt x ns Z. Yields P, the residual, and the Lagrangian around each step."""
    P, mu = np.linalg.eigh(U)[1][:, :k], 0.01
    Z, J, Y2 = np.zeros((3, len(Xt), len(Xs)))
    E, Y1 = np.zeros((2, len(Xt), k))

    def lagrangian():
        if not trace:
            return None
        gaps = np.sum(((Xt - Z @ Xs) @ P - E + Y1 / mu) ** 2) + np.sum((Z - J + Y2 / mu) ** 2)
        norms = l1 * nuclear_norm(J) + l2 * np.linalg.norm(E, axis=1).sum()
        return np.trace(P.T @ U @ P) + norms + mu / 2 * gaps

    while True:
        values = [lagrangian()]
        J = svt(Z + Y2 / mu, l1 / mu)
        values.append(lagrangian())
        S = Xs @ P
        Z = ((Xt @ P - E + Y1 / mu) @ S.T + J - Y2 / mu) @ np.linalg.inv(np.eye(len(S)) + S @ S.T)
        values.append(lagrangian())
        R = Xt - Z @ Xs
        E = shrink_rows(R @ P + Y1 / mu, l2 / mu)
        values.append(lagrangian())
        P = improve_projection(P, U + mu / 2 * R.T @ R, mu / 2 * R.T @ (E - Y1 / mu))
        values.append(lagrangian())
        Y1, Y2, mu = Y1 + mu * (R @ P - E), Y2 + mu * (Z - J), min(1.2 * mu, 1e6)
        yield P, max(np.abs(R @ P - E).max(), np.abs(Z - J).max()), values


@pytest.mark.parametrize("n_source", [6, 30])
def test_factors_follow_the_literal_form_whose_steps_lower_the_lagrangian(n_source):
    Xs, ys, Xt, _ = shifted_blobs(n_source, 25, 8)
    Xs, Xt = Xs / 5, Xt / 5
    arguments = Xs, Xt, scatter_cost(Xs, ys, 3, True), 2, 0.1, 0.02
    pairs = zip(solve(*arguments), literal_passes(*arguments), strict=True)
    for (P, bound), (expected, residual, values) in islice(pairs, 50):
        np.testing.assert_allclose(P, expected, atol=1e-7)
        assert bound >= residual - 1e-9
        assert np.diff(values).max() < 1e-8


def test_the_projection_is_orthonormal_and_the_residuals_vanish():
    Xs, ys, Xt, _ = shifted_blobs()
    model = LTSL().fit(Xs, ys, X_target=Xt)
    np.testing.assert_allclose(model.components_.T @ model.components_, np.eye(2), atol=1e-10)
    assert model.history_[-1]["residual"] < 1e-6 < model.history_[-2]["residual"]


def test_the_cost_holds_the_total_and_between_class_scatter():
    Xs, ys, _, _ = shifted_blobs()
    total = len(Xs) * np.cov(Xs.T, bias=True)
    within = sum(20 * np.cov(Xs[ys == label].T, bias=True) for label in range(3))
    np.testing.assert_allclose(scatter_cost(Xs, ys, 3, False), -total)
    np.testing.assert_allclose(scatter_cost(Xs, ys, 3, True), -total - 2 * (total - within))
