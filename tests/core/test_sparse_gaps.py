"""A sparse view stays sparse, and gives what its dense copy gives."""

import numpy as np
import pytest
from scipy import sparse

from viewshift.catalogue import Scaling
from viewshift.predictor.confidence import grow_witness, witnessed
from viewshift.preprocessing import scale_rows, unscaled_task
from viewshift.tasks import Domain
from viewshift.views import Views, column_means, count_gaps

NAN = np.nan
WITH_GAPS = np.array([[NAN, 0, 3, NAN], [NAN] * 4, [4, 0, 0, NAN], [0, 0, NAN, NAN]])


def numbers_and_indicators(seed, offset=0.0):
    rng = np.random.default_rng(seed)
    X = np.eye(8)[rng.integers(8, size=40)]
    X[:, [1, 5]] = rng.normal(10 + offset, 3, size=(40, 2))
    X[3, 1] = NAN
    return X


def test_gaps_are_counted_and_filled_in_place():
    block = sparse.csr_array(WITH_GAPS)
    assert count_gaps(block, axis=0).tolist() == [2, 1, 2, 4]
    assert count_gaps(block, axis=1).tolist() == [2, 4, 1, 2]
    np.testing.assert_array_equal(column_means(block), [2, 0, 1.5, NAN])
    views = Views.filled([block], [np.array([2, 0, 1.5, 7])])
    assert sparse.issparse(views.matrix)
    assert views.array.tolist() == [[2, 0, 3, 7], [2, 0, 1.5, 7], [4, 0, 0, 7], [0, 0, 1.5, 7]]
    assert views.present.ravel().tolist() == [True, False, True, True]
    np.testing.assert_array_equal(block.toarray(), WITH_GAPS)


@pytest.mark.parametrize("numbers", [[1, 5], []])
@pytest.mark.parametrize("mode", ["source", "per-domain", "none"])
def test_numbers_among_indicators_are_centred(mode, numbers):
    def scaled(form):
        source = Domain("a", {"all": form(numbers_and_indicators(0))}, np.arange(40) % 2)
        target = Domain("b", {"all": form(numbers_and_indicators(1, 5))}, None)
        whole = unscaled_task(source, target)
        task = scale_rows(whole, Scaling(mode, numbers=numbers), whole)
        return task.source.views["all"], task.target.views["all"]

    for found, expected in zip(scaled(sparse.csr_array), scaled(np.asarray), strict=True):
        np.testing.assert_allclose(found.toarray(), expected, atol=1e-12)


def test_the_witness_rescales_numbers_among_indicators():
    source, target = numbers_and_indicators(0), numbers_and_indicators(1, 50)
    labels = (source[:, 5] > 10).astype(int)
    expected = grow_witness([source], labels, [target], 2, 0).witness
    found = grow_witness([sparse.csr_array(source)], labels, [sparse.csr_array(target)], 2, 0)
    for line in ("slopes", "intercepts"):
        np.testing.assert_allclose(found.witness[line], expected[line])
    np.testing.assert_allclose(
        witnessed(expected, [sparse.csr_array(target)]), witnessed(expected, [target])
    )
