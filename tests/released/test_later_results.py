"""The results folder, exports and floors of `make_later.py` open whole."""

import json
import re
from collections import Counter

import pandas as pd
import pytest

from tests.benchmarks.tracked import assert_mlflow_shows_the_tables, runs_of
from tests.manual import tables
from tests.released.mlflow_queries import assert_queries_find_what_they_found
from tests.released.test_results import report
from viewshift.benchmarks.floors.checking import check_floor
from viewshift.benchmarks.floors.floors import read_floors, write_floors
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store
from viewshift.benchmarks.storage.tracking import Tracker
from viewshift.reports.results import FORMAT_VERSION, Results

STATUSES, N_SUPERSEDED = Counter(ok=50, failed=2, skipped=2), 2
FIGURE = r"[+−-]?\d+\.\d+(?: ± \d+\.\d)?"


@pytest.fixture
def stored(unpacked):
    return unpacked("format-3")


def test_every_record_opens_whole_and_again_once_saved(out):
    records = {record.cell.key: record for record in Store(out).records()}
    assert Counter(record.status for record in records.values()) == STATUSES
    for path in out.glob("cells/*.json"):
        saved, record = json.loads(path.read_text()), records[path.stem]
        again = json.loads(record.to_json())
        assert saved.pop("format") == 2
        assert saved.pop("cell").items() <= again["cell"].items()
        assert saved.items() <= again.items()
        assert Record.from_json(record.to_json()) == record
    cells = [record.cell for record in records.values()]
    assert {cell.study for cell in cells} == {"", "depth", "convergence"}
    assert {cell.selection for cell in cells} == {"", "circular"}
    assert {"held_out": 0.3} in [cell.protocol for cell in cells]


@pytest.mark.parametrize("file", ["results.csv", "details.csv.gz", "draws.csv.gz", "left_out.csv"])
def test_the_tables_hold_what_they_held(stored, out, file, tmp_path):
    Store(out).write_results()
    (tmp_path / "again").mkdir()
    Results.read(stored / "export").write(tmp_path / "again")
    released = pd.read_csv(stored / "results" / file)
    assert len(released)
    if "format" in released:
        released["format"] = FORMAT_VERSION
    for folder in (out, tmp_path / "again"):
        pd.testing.assert_frame_equal(pd.read_csv(folder / file)[released.columns], released)


def test_the_exports_are_of_their_formats_and_hold_the_current_cells(stored):
    full, compact = (
        pd.read_csv(stored / file) for file in ("export/results.csv", "compact/results.csv.gz")
    )
    assert ({*full["format"]}, {*compact["format"]}) == ({2}, {3})
    assert len(full) == STATUSES.total() - N_SUPERSEDED
    found = Results.read(stored / "compact")
    pd.testing.assert_series_equal(found.cells["accuracy"], full["accuracy"])
    assert len(found.intervals) == len(pd.read_csv(stored / "compact/intervals.csv.gz")) > 0


@pytest.mark.parametrize("folder", ["results", "export", "compact"])
def test_a_report_prints_the_rows_that_it_printed(stored, out, folder, capsys):
    def rows(text):
        found = (tuple(re.findall(FIGURE, str(row))) for table in tables(text) for row in table)
        return set(filter(None, found))

    printed = report(out if folder == "results" else stored / folder, capsys)
    released = rows((stored / "tables.md").read_text())
    assert len(released) > 10
    assert released <= rows(printed)
    assert "Negative values in data" in printed
    assert "VIEWSHIFT_MEMORY_GB" in printed


def test_mlflow_keeps_its_runs_and_its_queries_find_what_they_found(stored, out):
    Tracker(out).update()
    assert_mlflow_shows_the_tables(out)
    assert_queries_find_what_they_found(stored, out)
    assert len(runs_of(out, "tags.kind = 'cell' and tags.current = 'false'")) == N_SUPERSEDED


def test_the_floors_open_whole_and_hold(stored, tmp_path):
    assert {*pd.read_csv(stored / "floors.csv")["format"]} == {1}
    floors = read_floors(stored / "floors.csv")
    write_floors(tmp_path / "again.csv", floors)
    assert (tmp_path / "again.csv").read_text() == (stored / "floors.csv").read_text()
    # New fits of FLORAL have other defaults, and another processor may grow other trees.
    steady = [floor for floor in floors if floor.method not in ("floral", "source-trees")]
    assert len(floors) == 8
    assert [check_floor(floor, stored).status for floor in steady] == ["passed"] * 6
