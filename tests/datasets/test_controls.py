"""The loaders' sizes, and plain scikit-learn on their rows against figures measured elsewhere."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from viewshift.benchmarks.suites import SUITES
from viewshift.datasets.uci import load_bank
from viewshift.numerics.matrices import side_by_side

slow = pytest.mark.slow


def whole_task(suite, task, **options):
    options |= {"source_rows": "all", "target_rows": "all"}
    return SUITES[suite].with_options(options).draw_unscaled(task, 0)


def logistic_percent(task, *steps, view=None, **solver):
    Xs, Xt = (
        d.views[view] if view else side_by_side(list(d.views.values()))
        for d in (task.source, task.target)
    )
    model = make_pipeline(*steps, LogisticRegression(max_iter=2000, **solver))
    return 100 * model.fit(Xs, task.source.labels).score(Xt, task.target.labels)


@pytest.mark.parametrize(
    ("suite", "task", "rows", "widths", "logistic", "majority"),
    [
        ("amazon-reviews", "electronics->kitchen", (1998, 1999), [400], 80.5, 50.0),
        ("mushroom", "enlarging->tapering", (3516, 4608), [117], 72.8, 56.2),
        ("phishing", "named->ip", (7262, 3793), [12, 6, 5, 7], 91.7, 50.8),
        ("adult", "men->women", (21790, 10771), [63], 91.6, 89.1),
        ("adult", "US->abroad", (29170, 2808), [63], 87.1, 81.3),
        ("wine", "white->red", (4898, 1599), [11], 62.4, 53.5),
        ("heart", "Cleveland->Hungary", (303, 294), [10], 83.0, 63.9),
        ("heart", "Cleveland->VA", (303, 200), [10], 74.5, 74.5),
        ("heart", "Cleveland->Switzerland", (303, 123), [10], 73.2, 93.5),
        ("gas-drift", "batch1->batch9", (445, 470), [32, 48, 48], 34.3, 21.5),
        pytest.param(
            "weight-lifting", "rest->pedro", (17011, 2610), [13] * 4, 21.9, 24.5, marks=slow
        ),
        pytest.param("office31", "dslr->amazon", (498, 2817), [2048], 71.6, 3.5, marks=slow),
    ],
)
def test_standardised_logistic_regression_gives_the_known_figure(
    data_folder, suite, task, rows, widths, logistic, majority
):
    drawn = whole_task(suite, task)
    assert (len(drawn.source), len(drawn.target)) == rows
    assert [view.shape[1] for view in drawn.source.views.values()] == widths
    largest = np.unique(drawn.target.labels, return_counts=True)[1].max()
    assert 100 * largest / rows[1] == pytest.approx(majority, abs=0.06)
    # Here the default solver stops short, at a point that depends on the processor's rounding.
    solver = {"solver": "newton-cholesky", "tol": 1e-10} if suite == "weight-lifting" else {}
    found = logistic_percent(drawn, SimpleImputer(strategy="median"), StandardScaler(), **solver)
    assert found == pytest.approx(logistic, abs=0.3)


def test_newsgroups_stay_sparse_and_give_the_known_figure(data_folder):
    name = "comp12+rec12->comp34+rec34"
    task = whole_task("newsgroups", name)
    assert task.source.views["words"].shape == (970 + 963 + 987 + 993, 25804)
    assert sparse.issparse(SUITES["newsgroups"].draw(name, 0).target.views["words"])
    found = logistic_percent(task, Normalizer(), StandardScaler(with_mean=False))
    assert found == pytest.approx(79.6, abs=0.3)


@slow
def test_both_views_of_the_reviews_give_the_known_figures(data_folder):
    task = whole_task("amazon-text", "books->kitchen")
    assert sparse.issparse(task.source.views["words"])
    assert task.target.views["words"].shape == (2000, 5000)
    words = logistic_percent(task, StandardScaler(with_mean=False), view="words")
    assert words == pytest.approx(63.1, abs=1)
    assert logistic_percent(task, view="sentences") == pytest.approx(93.2, abs=1)


@pytest.mark.usefixtures("data_folder")
def test_the_banks_buyers_are_rare_and_no_column_gives_them_away():
    early, late = map(load_bank, ("early", "late"))
    assert [(len(d), (d.labels == "yes").sum()) for d in (early, late)] == [
        (2776, 134),
        (1342, 317),
    ]
    # With `duration`, the best single column would reach 0.95 here.
    columns = np.nan_to_num(early.views["calls"]).T
    assert max(abs(roc_auc_score(early.labels, column) - 0.5) for column in columns) < 0.15
