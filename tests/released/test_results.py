"""A results folder that version 0.1.0 stored opens whole."""

import json
import re

import pandas as pd
import pytest

from tests.benchmarks.tracked import assert_mlflow_shows_the_tables, runs_of
from tests.manual import tables
from tests.released.mlflow_queries import assert_queries_find_what_they_found
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.storage.tracking import Tracker
from viewshift.cli import main
from viewshift.reports.results import Results

KEPT = ["suite", "task", "method", "seed", "status", "accuracy", "balanced_accuracy", "reason"]
N_RECORDS, N_SUPERSEDED = 42, 2


def report(folder, capsys):
    with pytest.raises(SystemExit) as ending:
        main(["report", "--out", str(folder)])
    assert ending.value.code == 0
    return capsys.readouterr().out


def test_every_record_opens_with_its_key_and_its_numbers(out):
    records = {record.cell.key: record for record in Store(out).records()}
    assert len(records) == N_RECORDS
    for path in out.glob("cells/*.json"):
        saved, record = json.loads(path.read_text()), records[path.stem]
        assert saved["metrics"].items() <= record.metrics.items()
        assert (record.status, record.predictions) == (saved["status"], saved["predictions"])


def test_the_table_holds_the_cells_that_it_held(stored, out):
    released = pd.read_csv(stored / "results/results.csv").set_index("key").sort_index()
    assert len(released) == N_RECORDS - N_SUPERSEDED
    Store(out).write_results()
    today = pd.read_csv(out / "results.csv").set_index("key").sort_index()
    assert set(released.columns) <= set(today.columns)
    pd.testing.assert_frame_equal(today[KEPT], released[KEPT])
    assert sorted(Results.read(stored / "export").cells["key"]) == list(released.index)


@pytest.mark.parametrize("folder", ["results", "export"])
def test_a_report_prints_the_figures_that_it_printed(stored, out, folder, capsys):
    printed = report(out if folder == "results" else stored / folder, capsys)
    by_task = [t for t in tables((stored / "tables.md").read_text()) if "->" in t[0][1]]
    figures = re.findall(r"(?<![(\d])\d+\.\d(?: ± \d+\.\d)?", str(by_task))
    assert len(figures) == 20
    assert not [figure for figure in figures if figure not in printed]
    assert "unexpected keyword argument" in printed
    assert "VIEWSHIFT_MEMORY_GB" in printed


def test_mlflow_keeps_its_runs_and_its_queries_find_what_they_found(stored, out):
    Tracker(out).update()
    assert_mlflow_shows_the_tables(out)
    assert_queries_find_what_they_found(stored, out)
    assert len(runs_of(out, "tags.kind = 'cell' and tags.current = 'false'")) == N_SUPERSEDED
