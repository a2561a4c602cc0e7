import numpy as np
from scipy.sparse import csgraph
from sklearn.metrics.pairwise import cosine_similarity

from viewshift.numerics.graphs import cosine_graph, laplacian, normalised_laplacian

X = np.random.default_rng(0).normal(size=(12, 3)) * (np.arange(12) != 4)[:, None]


def test_the_cosine_graph_matches_its_definition():
    cosines = cosine_similarity(X)
    kept = np.where(cosines >= np.sort(cosines, axis=1)[:, [-4]], cosines, 0).clip(min=0)
    assert np.allclose(cosine_graph(X, 3).toarray(), np.maximum(kept, kept.T))


def test_laplacians_match_scipys():
    graph = cosine_graph(X, 3)
    graph.setdiag(0)
    assert np.allclose(laplacian(graph).toarray(), csgraph.laplacian(graph.toarray()))
    expected = csgraph.laplacian(graph.toarray(), normed=True)
    assert np.allclose(normalised_laplacian(graph).toarray(), expected)
