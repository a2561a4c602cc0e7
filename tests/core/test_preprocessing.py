import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from viewshift.errors import InputError
from viewshift.preprocessing import ViewScaler

SOURCE = {"a": np.array([[1, 0.1], [3, 0.1], [np.nan, np.nan]])}
TARGET = {"a": np.array([[10, 0.1], [20, np.nan], [np.nan, 2.1]])}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("source", [[8, 0], [18, np.nan], [np.nan, 2]]),
        ("per-domain", [[-1, -1], [1, np.nan], [np.nan, 1]]),
        ("none", TARGET["a"]),
    ],
)
def test_the_target_is_scaled_by_the_statistics_that_the_mode_names(mode, expected):
    assert_allclose(ViewScaler(mode).fit(SOURCE, TARGET).transform(TARGET)["a"], expected)


def test_a_missing_view_stays_missing_and_a_constant_column_becomes_zero():
    scaler = ViewScaler("per-domain", unit_rows=True).fit(SOURCE, TARGET)
    assert_allclose(scaler.transform(SOURCE, "source")["a"], [[-1, 0], [1, 0], [np.nan, np.nan]])


def test_unit_rows_measure_a_row_with_gaps_by_what_it_has():
    X = {"a": np.array([[3, 4, np.nan], [0, 0, 0], [0, 0, 2]])}
    scaled = ViewScaler("none", unit_rows=True).fit(X, X).transform(X)["a"]
    assert_allclose(scaled, [[0.6, 0.8, np.nan], [0, 0, 0], [0, 0, 1]])


def test_so_they_do_a_sparse_row_with_gaps():
    X = {"v": sparse.csr_array([[3.0, np.nan, 4.0], [0.0, 0.0, 0.0], [0.0, 2.0, 0.0]])}
    scaled = ViewScaler("none", unit_rows=True).fit(X, X).transform(X, "source")["v"]
    assert_allclose(scaled.toarray(), [[0.6, np.nan, 0.8], [0, 0, 0], [0, 1, 0]])


def test_a_sparse_view_is_divided_but_not_centred():
    X = {"a": sparse.csr_array([[0.0, 5], [4, 5]])}
    assert_allclose(ViewScaler().fit(X, X).transform(X)["a"].toarray(), [[0, 5], [2, 5]])


def test_bad_input_is_named():
    with pytest.raises(InputError, match="Did you mean 'per-domain'"):
        ViewScaler("per_domain").fit(SOURCE, TARGET)
    with pytest.raises(InputError, match="column counts"):
        ViewScaler().fit(SOURCE, TARGET).transform({"a": np.ones((2, 1))})
