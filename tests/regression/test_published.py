"""Figures that others have published, and the levels that the papers' own methods must reach."""

from importlib.resources import files
from statistics import mean

import pandas as pd
import pytest

from viewshift.reports.results import unpack

EVERY_TASK = pytest.param("*", marks=pytest.mark.every_floor)


def percent(records):
    return mean(100 * record.metrics["accuracy"] for record in records)


@pytest.mark.parametrize("tasks", ["D->W", EVERY_TASK])
@pytest.mark.parametrize("method", ["source-nn", "tca", "tjm"])
def test_long_2014_table_3_within_one_target_sample(measure, method, tasks):
    published = pd.read_csv(files("viewshift.reports.tables") / "published.csv").query(
        "source == 'Long et al., CVPR 2014, Table 3' and suite == 'office-caltech-full'"
    )
    figures = published.set_index(["method", "task"])["accuracy_percent"]
    for record in measure("office-caltech-full", method, [tasks]):
        n_rows = len(unpack(record.outcomes))
        theirs = round(figures[method, record.cell.task] / 100 * n_rows)
        assert abs(round(record.metrics["accuracy"] * n_rows) - theirs) <= 1, record.cell.task


def test_gfk_on_caltech_to_amazon(measure):
    assert round(percent(measure("office-caltech-full", "gfk", ["C->A"])), 1) == 41.0


@pytest.mark.every_floor
@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("jda", 46.31),
        ("meda", 52.7),
        # These four come from independent implementations of the same specifications.
        ("cmms", 54.26),
        ("spl", 52.09),
        ("arrls", 47.95),
        ("dasa", 45.11),
    ],
)
def test_means_on_office_caltech_full(measure, method, expected):
    assert percent(measure("office-caltech-full", method)) == pytest.approx(expected, abs=0.5)


@pytest.mark.every_floor
def test_jda_on_digits(measure):
    found = [percent([record]) for record in measure("usps-mnist", "jda")]
    assert found == pytest.approx([59.65, 67.28], abs=1)


@pytest.mark.every_floor
def test_mvt_dae_on_corel(measure):
    ours, control = (percent(measure("corel", m, seeds=5)) for m in ("mvt-dae", "source-linear"))
    assert ours >= max(95, control + 5)


@pytest.mark.every_floor
def test_dlrc_on_office_caltech(measure):
    assert percent(measure("office-caltech", "dlrc", seeds=5)) >= 42
