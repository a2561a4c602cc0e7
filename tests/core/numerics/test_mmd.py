import numpy as np

from viewshift.numerics.mmd import joint_mmd_factor, marginal_mmd_factor

OVERALL = np.array([1 / 3, 1 / 3, 1 / 3, -1 / 2, -1 / 2])


def test_the_marginal_factor_gives_the_normalised_matrix():
    factor, M = marginal_mmd_factor(3, 2), np.outer(OVERALL, OVERALL)
    assert np.allclose(factor @ factor.T, M / np.linalg.norm(M))


def test_the_joint_factor_copes_with_a_class_that_the_target_lacks():
    gaps = np.array([[1 / 2, 1 / 2, 0, -1 / 2, -1 / 2], [0, 0, 1, 0, 0]])
    M = 0.3 * np.outer(OVERALL, OVERALL) + 2 * gaps.T @ gaps
    factor = joint_mmd_factor(np.array([0, 0, 1]), np.array([0, 0]), 2, 0.3, 2)
    assert np.allclose(factor @ factor.T, M / np.linalg.norm(M))
