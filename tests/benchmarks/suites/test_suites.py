import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from viewshift.baselines.source_nn import SourceNN
from viewshift.benchmarks.registry import BUILT_IN
from viewshift.benchmarks.suites import SUITES, domain_tables
from viewshift.errors import InputError


def nearest_neighbour_percent(suite, view=None):
    percents = []
    for name in SUITES[suite].info.tasks:
        task = SUITES[suite].draw(name, 0)
        Xs, Xt = (d.views[view] if view else d.views for d in (task.source, task.target))
        predicted = SourceNN().fit(Xs, task.source.labels, X_target=Xt).predict(Xt)
        percents.append(100 * np.mean(predicted == task.target.labels))
    return percents


@pytest.mark.parametrize(
    ("suite", "expected", "tolerance"),
    [
        ("usps-mnist", [44.70, 65.94], 0.005),
        ("msrc-voc", [31.96, 41.06], 0.005),
        ("reuters", [72.9, 67.5, 52.7, 72.0, 61.1, 53.4], 0.8),
    ],
)
def test_nearest_neighbour_gives_the_known_figures(data_folder, suite, expected, tolerance):
    assert nearest_neighbour_percent(suite) == pytest.approx(expected, abs=tolerance)


def test_nearest_neighbour_on_surf_gives_the_published_figures(data_folder):
    percents = nearest_neighbour_percent("office-caltech-full")
    assert [percents[0], np.mean(percents)] == pytest.approx([23.70, 31.37], abs=0.005)


def test_the_deep_view_is_aligned_with_surfs_labels(data_folder, monkeypatch):
    every_row = {"rows_per_class": 999, "dslr_rows_per_class": 999}
    name = "office-caltech-views"
    monkeypatch.setitem(SUITES, name, SUITES[name].with_options(every_row))
    percents = nearest_neighbour_percent(name, "inception-resnet")
    assert np.mean(percents) == pytest.approx(94.40, abs=0.005)


def test_the_offline_digits_are_framed_alike():
    assert nearest_neighbour_percent("digits-offline") == pytest.approx([71, 61], abs=4)


def test_a_seed_fixes_the_draw_and_not_the_data_version():
    first, again, other = (SUITES["digits-offline"].draw("MNIST->OptDigits", s) for s in (0, 0, 1))
    assert first.digest == again.digest != other.digest
    assert first.data_version == other.data_version
    assert (len(set(first.source.units)), len(set(first.target.units))) == (500, 1000)


@pytest.mark.parametrize(
    ("suite", "task", "counts"),
    [
        ("office-caltech", "W->A", [20] * 10),
        ("office-caltech-views", "D->A", [8] * 10),
        ("corel", "D3->D1", [120, 80, 120]),
    ],
)
def test_source_classes_are_drawn_to_quota_and_shuffled(data_folder, suite, task, counts):
    drawn = SUITES[suite].draw(task, 0)
    assert np.unique(drawn.source.labels, return_counts=True)[1].tolist() == counts
    for labels in (drawn.source.labels, drawn.target.labels):
        assert np.mean(labels[1:] != labels[:-1]) > 0.5


def test_reuters_stays_sparse_and_is_the_same_for_every_seed(data_folder):
    first, second = (SUITES["reuters"].draw("people->orgs", seed) for seed in (0, 1))
    assert sparse.issparse(first.source.views["words"])
    assert first.digest == second.digest


@pytest.mark.parametrize("value", [0, 2.5, "many", True])
def test_a_bad_option_is_named(value):
    with pytest.raises(InputError, match="source_rows"):
        SUITES["digits-offline"].with_options({"source_rows": value}).draw("MNIST->OptDigits", 0)


def test_a_nearby_city_cannot_be_had_under_a_papers_name():
    with pytest.raises(InputError, match="has no task"):
        SUITES["urban-nearby"].draw("Shenzhen->Beijing@1h", 0)


def test_settings_and_paper_methods_name_what_exists():
    for info in (suite.info for suite in SUITES.values()):
        assert {*info.paper_methods, *(s.method for s in info.settings)} <= set(BUILT_IN)
        assert {task for s in info.settings for task in s.tasks or ()} <= set(info.tasks)


def test_corels_domains_have_the_papers_sizes():
    rows = domain_tables()["corel"]
    assert [row["observations"] for row in rows] == [600, 400, 400]
    assert [rows[2][name] for name in ("human", "animal", "transport")] == [100, 150, 150]


def test_listing_the_suites_imports_no_heavy_library():
    script = "import sys, viewshift.benchmarks.suites; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "mlflow", "sklearn", "pandas", "scipy"} & set(loaded)
