"""A view of many categories is sparse from the file to the method, and means what it meant."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.user_files import orders, pair_of
from viewshift.benchmarks.suites.from_arrays import own_suite
from viewshift.datasets.tables import one_hot
from viewshift.datasets.tables import table as tables
from viewshift.datasets.tables.encoding import encode
from viewshift.datasets.tables.one_hot import gathered, spread
from viewshift.datasets.tables.pairs import describe
from viewshift.datasets.tables.reading import read_table
from viewshift.predictor.fitting import fit_predictor
from viewshift.predictor.model import Predictor

NAN = np.nan
SOURCE, TARGET = orders(600, [250], seed=0), orders(80, [250], seed=1)


@pytest.mark.parametrize("as_sparse", [False, True])
def test_spreading_and_gathering_are_inverse(as_sparse):
    values = np.array([[2, -1.5, 1], [0, 0, NAN], [NAN, NAN, 3], [NAN, NAN, NAN]])
    view = spread(values, [2, 0, 3], as_sparse)
    assert sparse.issparse(view) == as_sparse
    expected = [[0, 1, -1.5, 1, 0, 0], [0, 0, 0, NAN, NAN, NAN], [NAN] * 3 + [0, 0, 1], [NAN] * 6]
    np.testing.assert_array_equal(view.toarray() if as_sparse else view, expected)
    np.testing.assert_array_equal(gathered(view, [2, 0, 3]), values)


def test_a_gap_fills_a_sparse_row_only_if_it_has_no_value():
    view = spread(np.array([[1, NAN], [NAN, NAN]]), [0, 1000], as_sparse=True)
    assert np.diff(view.indptr).tolist() == [21, 1001]


def test_it_is_read_as_a_dense_view_would_be(monkeypatch):
    target = TARGET.copy()
    target.loc[3, "shop0"], target.loc[4, "x0"], target.loc[5] = "unheard of", NAN, NAN
    found = pair_of(SOURCE, target, "label")
    monkeypatch.setattr(one_hot, "_WIDEST_DENSE", 1000)
    expected = pair_of(SOURCE, target, "label")
    assert describe(found) == describe(expected)
    for ours, theirs in ((found.source, expected.source), (found.target, expected.target)):
        np.testing.assert_array_equal(ours.views["all"].toarray(), theirs.views["all"])


def test_its_zeros_do_not_count_against_the_limit_but_an_older_model_s_stay_dense(monkeypatch):
    schema = pair_of(SOURCE, TARGET, "label").schema
    older = schema | {"sparse_views": []}
    assert isinstance(encode(read_table(TARGET), older).views["all"], np.ndarray)
    monkeypatch.setattr(tables, "MAX_CELLS", TARGET.size)
    assert encode(read_table(TARGET), schema).views["all"].shape[1] > 200


def test_a_saved_model_predicts_and_warns_as_a_dense_one_does(monkeypatch, tmp_path, caplog):
    fit_predictor(SOURCE, TARGET, method="source-nn").save(tmp_path / "m")
    found = Predictor.load(tmp_path / "m")
    monkeypatch.setattr(one_hot, "_WIDEST_DENSE", 1000)
    expected = fit_predictor(SOURCE, TARGET, method="source-nn")
    assert (found.schema["sparse_views"], expected.schema["sparse_views"]) == (["all"], [])
    assert found.seen == expected.seen
    later = TARGET.assign(x1=TARGET["x1"].mask(TARGET.index % 7 == 0))
    labels = [model.predict(later)["prediction"] for model in (found, expected)]
    pd.testing.assert_series_equal(*labels)
    assert len(found.suggest(later, 5)) == 5
    found.predict(TARGET.assign(shop0="new"))
    assert "'shop0': 100% of rows have a new category" in caplog.text


def test_a_suite_centres_its_numbers():
    domains = {
        name: ({"orders": frame.drop(columns="label")}, frame["label"])
        for name, frame in (("a", SOURCE), ("b", TARGET))
    }
    view = own_suite(domains, tasks=["a->b"]).draw("a->b", 0).source.views["orders"].toarray()
    np.testing.assert_allclose(view[:, -10:].mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(view[:, -10:].std(axis=0), 1)
    assert np.isin(view[:, :-10], (0, 1)).all()
