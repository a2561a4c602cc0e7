from dataclasses import replace

import pandas as pd
import pytest

from tests.benchmarks.toy import TOY, toy_batches, toy_suite
from viewshift.benchmarks.running.execution import run_cell
from viewshift.benchmarks.storage.record import Record
from viewshift.benchmarks.storage.store import Store
from viewshift.errors import InputError
from viewshift.reports.results import Results

# A record as format 1 wrote it. Every later release must open it.
FORMAT_1 = """{"cell":{"assigned":{},"code":"c0","data_note":"","data_version":"v1","device":"cpu",
"draw":"d0","lost_views":{},"method":"source-nn","modules":["viewshift.baselines.source_nn"],
"once":false,"params":{},"recipe":null,"seed":0,"selection":"","setting":{},"study":"",
"suite":"toy","suite_options":{},"task":"a->b","variant":"source-nn"},"classes":["cat","dog"],
"curve":{},"environment":{"viewshift":"0.1.0"},"finished":2.0,"fitted":{},"format":1,
"metrics":{"accuracy":0.5},"outcomes":"eNpjYGQAAwAADwAC","predictions":"eNpjYGQAAwAADwAC","reason":"",
"requested":1.0,"status":"ok","traceback":"","units":"eNpjYGQAAwAADwAC"}"""


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.create()
    return store


def fill(store, when, code=None, **request):
    """Store a sweep's records as if it began at `when`, and return their keys."""
    records = [run_cell(c, batch.draw()) for batch in toy_batches(**request) for c in batch.cells]
    cells = [replace(record.cell, code=code or record.cell.code) for record in records]
    for record, cell in zip(records, cells, strict=True):
        store.put(replace(record, cell=cell, requested=when))
    return {cell.key for cell in cells}


def shown(store):
    return set(Store(store.folder).results().cells["key"])


def test_format_1_opens_whole_and_keeps_its_key():
    record = Record.from_json(FORMAT_1)
    assert record.predicted_labels() == ["cat", "dog"]
    assert record.row()["accuracy"] == 0.5
    assert record.cell.key == "f46df4cb174b508a84fb085a"


def test_a_later_format_is_refused_rather_than_overwritten(store):
    (store.folder / "cells" / "k.json").write_text(FORMAT_1.replace('"format":1', '"format":4'))
    with pytest.raises(InputError, match="later viewshift"):
        store.records()


def test_a_damaged_record_counts_as_missing(store):
    key, *others = fill(store, 1)
    path = store.folder / "cells" / f"{key}.json"
    path.write_bytes(path.read_bytes()[:100])
    assert Store(store.folder).get(key) is None
    assert shown(store) == set(others)


def test_a_stray_copy_of_a_record_doubles_no_row(store):
    keys = fill(store, 1)
    path = store.folder / "cells" / f"{min(keys)}.json"
    path.with_stem(f"{path.stem} (copy)").write_bytes(path.read_bytes())
    assert sorted(Store(store.folder).results().cells["key"]) == sorted(keys)


def test_a_stored_error_that_is_not_utf_8_is_reported(store):
    store.put(Record(toy_batches()[0].cells[0], "failed", "caf\udce9"))
    assert Store(store.folder).write_results().cells["reason"].item() == r"caf\udce9"


def test_a_finished_cell_is_never_replaced_but_a_failed_one_is(store):
    cell = toy_batches()[0].cells[0]
    statuses = [store.put(Record(cell, status)).status for status in ("failed", "ok", "failed")]
    assert statuses == ["failed", "ok", "ok"]


def test_more_seeds_and_other_variants_add_to_the_table(store):
    fill(store, 1, seeds=1)
    expected = fill(store, 2, seeds=3) | fill(store, 3, overrides={"toy": {"rows": 20}})
    assert shown(store) == expected


@pytest.mark.parametrize(
    "change",
    [
        {"code": "edited", "tasks": ("a->b",)},
        {"suite": toy_suite(version="v2")},
        {"suite": toy_suite(noise=1.0)},
        {"suite": toy_suite(version="v2"), "methods": (TOY,)},
    ],
    ids=["code", "data", "draw", "a rival's data"],
)
def test_a_mean_never_mixes_old_and_new_and_a_change_can_be_undone(store, change):
    old = fill(store, 1, seeds=3)
    new = fill(store, 2, seeds=1, **change)
    assert shown(store) == new
    store.bring_forward(old, 3)
    assert shown(store) == old


def test_the_table_survives_csv_and_holds_no_formula(store):
    fill(store, 1)
    store.put(Record(toy_batches(methods=(TOY,))[0].cells[0], "failed", '=cmd("x"),\n\'a'))
    written = store.write_results()
    read = Results.read(store.folder)
    pd.testing.assert_frame_equal(read.cells, written.cells)
    pd.testing.assert_frame_equal(read.draws, written.draws)
    assert "'=cmd" in (store.folder / "results.csv").read_text()


def test_a_store_of_1050_cells_is_reported_whole(store):
    record = Record.from_json(FORMAT_1)
    for seed in range(1050):
        copy = replace(record, cell=replace(record.cell, seed=seed))
        (store.folder / "cells" / f"{copy.cell.key}.json").write_text(copy.to_json())
    assert store.results().cells["seed"].tolist() == list(range(1050))
