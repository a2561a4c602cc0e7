import numpy as np
from scipy import sparse

from viewshift.numerics.graphs import cosine_graph, propagate, random_walk


def test_propagation_reaches_the_closed_form_and_keeps_the_row_sums():
    rng = np.random.default_rng(0)
    walk = random_walk(cosine_graph(rng.normal(size=(30, 4)), 3))
    scores = rng.dirichlet(np.ones(3), size=30)
    spread = propagate(scores, walk, 0.7, 100)
    np.testing.assert_allclose(spread, np.linalg.solve(np.eye(30) - 0.7 * walk, 0.3 * scores))
    np.testing.assert_allclose(spread.sum(axis=1), 1)


def test_a_row_with_no_edges_keeps_its_scores():
    walk = random_walk(sparse.csr_array([[0.0, 2, 0], [2, 0, 0], [0, 0, 0]]))
    spread = propagate(np.eye(3), walk, 0.5, 1)
    np.testing.assert_allclose(spread, [[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]])
