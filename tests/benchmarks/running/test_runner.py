import os
import pickle

import psutil
import pytest

from tests.benchmarks.toy import TOY, toy_batches
from tests.processes import is_alive
from viewshift.benchmarks.planning.request import Options
from viewshift.benchmarks.running import execution
from viewshift.benchmarks.running.execution import run_cell
from viewshift.benchmarks.running.inside_worker import (
    THREAD_VARIABLES,
    RowsNotHereError,
    run_on_draw,
)
from viewshift.benchmarks.running.runner import compute, run_sweep


def one_cell(**parameters):
    return toy_batches(methods=(TOY,), tasks=("a->b",), seeds=1, overrides={TOY: parameters})


def test_workers_have_one_thread_and_give_this_process_s_numbers(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    batches = toy_batches(methods=(TOY,))
    records = {record.cell.key: record for record in compute(batches, Options(jobs=2))}
    assert len(records) == 4
    for batch in batches:
        (cell,) = batch.cells
        assert records[cell.key].predictions == run_cell(cell, batch.draw()).predictions
        assert records[cell.key].curve["threads"] == [1, 1]


NOTE_THREADS_AT_NUMPY_S_IMPORT = """
import os, pathlib, sys

def note(event, arguments):
    if event == "import" and arguments[0] == "numpy" and not path.exists():
        path.write_text(" ".join(os.environ[name] for name in {names}))

path = pathlib.Path(__file__).with_name("threads")
sys.addaudithook(note)
"""


def test_a_worker_limits_its_threads_before_it_imports_numpy(monkeypatch, tmp_path):
    assert "VECLIB_MAXIMUM_THREADS" in THREAD_VARIABLES
    for name in THREAD_VARIABLES:
        monkeypatch.setenv(name, "2")
    hook = NOTE_THREADS_AT_NUMPY_S_IMPORT.format(names=THREAD_VARIABLES)
    (tmp_path / "sitecustomize.py").write_text(hook)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    (record,) = compute(one_cell(), Options(jobs=1))
    assert record.status == "ok"
    assert (tmp_path / "threads").read_text() == "1 1 1 1"


def test_a_failure_stops_nothing_and_only_it_is_computed_again(tmp_path):
    batches = one_cell(fault="raise", once=str(tmp_path / "struck"))
    batches += one_cell(fault="refuse") + toy_batches()
    options = Options(tmp_path / "out", jobs=1)
    first, second, third = (run_sweep(batches, options) for _ in range(3))
    assert first.summary() == "6 cells: 6 computed, 0 reused; 1 failed, 1 skipped."
    assert second.summary() == "6 cells: 1 computed, 5 reused; 0 failed, 1 skipped."
    assert third.n_computed == 0
    assert len(third.results.cells) == 6


@pytest.mark.slow
def test_dead_workers_and_late_cells_cost_only_their_own_cells(tmp_path):
    batches = one_cell(fault="die", once=str(tmp_path / "struck")) + one_cell(fault="die")
    batches += one_cell(seconds=600) + toy_batches()
    unlucky, deadly, late, *rest = run_sweep(batches, Options(tmp_path, 2, timeout=3)).records
    assert unlucky.status == "ok"
    assert (deadly.status, late.status) == ("failed", "failed")
    assert "worker died" in deadly.reason
    assert late.reason == "It ran past the timeout of 3 s."
    assert [record.status for record in rest] == ["ok"] * 4


def test_a_method_that_cancels_or_interrupts_itself_fails_its_own_cell():
    batches = one_cell(fault="cancel") + one_cell(fault="interrupt") + one_cell()
    ends = [(record.status, record.reason) for record in compute(batches, Options(jobs=1))]
    assert sorted(ends) == [
        ("failed", "CancelledError"), ("failed", "KeyboardInterrupt"), ("ok", ""),
    ]  # fmt: skip


@pytest.mark.slow
def test_the_timeout_ends_what_a_method_has_started(tmp_path):
    batches = one_cell(fault="spawn", once=str(tmp_path / "pid"))
    (record,) = compute(batches, Options(jobs=1, timeout=2))
    assert "timeout" in record.reason
    pid = int((tmp_path / "pid").read_text())
    assert not (psutil.pid_exists(pid) and is_alive(psutil.Process(pid)))


def test_an_error_that_is_not_utf_8_is_stored_and_shown(inline, tmp_path):
    sweep = run_sweep(one_cell(fault="garble"), Options(tmp_path))
    assert sweep.failed[0].reason == r"OSError: caf\udce9.csv is absent"
    assert sweep.failed[0].reason in (tmp_path / "results.csv").read_text()


def test_a_cell_that_is_asked_for_twice_is_computed_once(inline, tmp_path):
    sweep = run_sweep(one_cell(fault="raise") + one_cell(fault="raise"), Options(tmp_path))
    assert sweep.summary() == "1 cells: 1 computed, 0 reused; 1 failed, 0 skipped."


def test_a_worker_keeps_the_latest_rows_and_gives_each_cell_its_own_copy(monkeypatch):
    monkeypatch.setattr(execution, "run_cell", lambda cell, rows: rows.pop())
    assert run_on_draw(None, 1, pickle.dumps(["a", "b"])) == run_on_draw(None, 1, None) == "b"
    run_on_draw(None, 2, pickle.dumps(["c"]))
    with pytest.raises(RowsNotHereError):
        run_on_draw(None, 1, None)
