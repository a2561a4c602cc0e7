import numpy as np
import pytest
from scipy import sparse

from viewshift.errors import InputError
from viewshift.suggestions import suggest_rows


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_suggestions_cover_every_group_and_start_with_the_largest(form):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(4), [200, 40, 30, 20])
    features = 20 * np.eye(4)[groups] + rng.normal(size=(290, 4))
    features[3, 1] = np.nan
    rows = suggest_rows(np.full((290, 2), 0.5), form(features), 4, seed=0)
    assert groups[rows].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("n", [5, 12, 50])
def test_no_row_is_suggested_twice_even_among_copies(n):
    rows = suggest_rows(np.full((12, 2), 0.5), np.ones((12, 3)), n)
    assert len(set(rows.tolist())) == len(rows) == min(n, 12)


def test_suggesting_no_rows_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        suggest_rows(np.full((4, 2), 0.5), np.eye(4), 0)
