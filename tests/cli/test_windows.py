"""What Windows does differently, imitated. None of it has been run on Windows."""

import io
import sys
from pathlib import Path

import pytest

from tests.benchmarks.toy import toy_batches
from viewshift.benchmarks.running.execution import run_cell
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store
from viewshift.cli import main


@pytest.fixture
def report(tmp_path):
    (store := Store(tmp_path)).create()
    first, second = toy_batches(seeds=1)
    store.put(run_cell(first.cells[0], first.draw()))
    store.put(Record(second.cells[0], "failed", "北京 is missing"))

    def run():
        with pytest.raises(SystemExit) as ending:
            main(["report", "--out", str(tmp_path)])
        return ending.value.code

    return run


def test_output_redirected_under_cp1252_keeps_every_character(report, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
    assert report() == 0
    assert "北京" in sys.stdout.buffer.getvalue().decode()


def test_a_table_held_by_a_spreadsheet_costs_only_a_warning(report, monkeypatch, capsys, tmp_path):
    replace = Path.replace

    def refuse(path, target):
        if target.name == "results.csv":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse)
    assert report() == 0
    printed = capsys.readouterr()
    assert "Source 1-NN" in printed.out
    assert "results.csv was not refreshed" in printed.err
    assert not list(tmp_path.glob("*.partial"))
