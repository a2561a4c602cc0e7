import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from viewshift.numerics import neighbours
from viewshift.numerics.neighbours import nearest_labels, nearest_others


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_blocks_agree_with_all_pairs(form, monkeypatch):
    monkeypatch.setattr(neighbours, "BLOCK_VALUES", 1)
    A, B = np.random.default_rng(0).normal(size=(2, 150, 4))
    labels = np.arange(150) % 7
    assert np.array_equal(nearest_labels(form(A), form(B), labels), labels[cdist(A, B).argmin(1)])
    positions, squared = nearest_others(form(A), 3)
    assert np.array_equal(positions, cdist(A, A).argsort(axis=1)[:, 1:4])
    assert np.allclose(squared, np.sort(cdist(A, A) ** 2, axis=1)[:, 1:4])


@pytest.mark.parametrize(("labels", "winner"), [([0, 2, 2, 1], 2), ([2, 1, 3, 0], 1)])
def test_ties_go_to_a_vote_and_then_to_the_lowest_class(labels, winner):
    references, query = np.array([[0.1], [0.5], [0.5], [9]]), np.array([[0.3]])
    assert nearest_labels(query, references, np.array(labels)) == winner
    assert nearest_labels(query, references[::-1], np.array(labels[::-1])) == winner


def test_there_are_no_more_neighbours_than_other_rows():
    assert nearest_others(np.array([[0.0], [1]]), 5)[0].tolist() == [[1], [0]]
