from itertools import product

import numpy as np
from scipy import sparse

from viewshift.numerics.fingerprints import find_rows, row_fingerprints

ROWS = np.array(list(product([0, 1, -1, 2, 0.5], repeat=6)))


def test_different_rows_differ():
    assert len(set(row_fingerprints([ROWS]))) == len(ROWS)


def test_the_form_does_not_matter():
    forms = ([sparse.csr_array(ROWS)], [ROWS[:, :2], ROWS[:, 2:].astype("f4")], [-(0 - ROWS)])
    for blocks in forms:
        assert np.array_equal(row_fingerprints(blocks), row_fingerprints([ROWS]))


def test_rows_are_found_at_their_first_position():
    assert find_rows(np.array([5, 9, 1, 3]), np.array([5, 3, 5])).tolist() == [0, -1, -1, 1]
